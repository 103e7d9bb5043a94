// Rotary position embedding, one workgroup a token and one thread a pair.
#pragma once

#include "common/numbers.h"

namespace kernels::rope {

/// The parts that a faulty twin swaps.
struct Pieces {
  /// From an element to its partner, where the pairs are not neighbours.
  __device__ static int distance(int /*n*/, int rotary) { return rotary / 2; }
};

struct Shape {
  int heads;
  int n;
  int rotary;
  bool interleaved;
};

template <class T, class P>
__global__ void kernel(T* out, const T* x, const T* cosines, const T* sines, const int64_t* positions, Shape shape,
                       int64_t out_stride, int64_t x_stride) {
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  const int pairs = shape.rotary / 2;
  const int64_t table_row = positions[blockIdx.x] * pairs;
  for (int i = threadIdx.x; i < shape.heads * pairs; i += blockDim.x) {
    const int pair = i % pairs;
    const int first = i / pairs * shape.n + (shape.interleaved ? 2 * pair : pair);
    const int second = first + (shape.interleaved ? 1 : P::distance(shape.n, shape.rotary));
    const float cosine = widen(cosines[table_row + pair]);
    const float sine = widen(sines[table_row + pair]);
    const float a = widen(x[first]);
    const float b = widen(x[second]);
    out[first] = narrow<T>(a * cosine - b * sine);
    out[second] = narrow<T>(b * cosine + a * sine);
  }
  const int kept = out != x ? shape.n - shape.rotary : 0;
  for (int i = threadIdx.x; i < shape.heads * kept; i += blockDim.x) {
    const int column = i / kept * shape.n + shape.rotary + i % kept;
    out[column] = x[column];
  }
}

template <class P>
void launch(const wavefuzz::Rope& op) {
  FloatTypes::dispatch(op.x.dtype, [&](auto element) {
    using T = decltype(element);
    kernel<T, P><<<op.m, op.knob("block"), 0, op.stream>>>(
        op.out.data<T>(), op.x.data<T>(), op.cos.data<T>(), op.sin.data<T>(), op.positions.data<int64_t>(),
        {op.heads, op.n, op.rotary, op.interleaved}, op.out.row_stride, op.x.row_stride);
  });
}

inline wavefuzz::Target<wavefuzz::Rope> domain(wavefuzz::Target<wavefuzz::Rope> target) {
  return target.with(any_float_rows)
      .index_dtypes({"int64"})
      .partial()
      .interleaved()
      .in_place()
      .knob("block", {64, 256});
}

}  // namespace kernels::rope
