// Softmax, one workgroup a row. Each thread keeps a running maximum and sum, so the row is read only twice.
#pragma once

#include "common/reduce.h"

namespace kernels::softmax {

inline constexpr int kMostThreads = 256;

/// The parts that a faulty twin swaps.
struct Pieces : ReducePieces {
  /// Finite, so that a thread which has seen only -inf rescales by exp(0) and not by exp(NaN).
  static constexpr float kFirstMaximum = -3.4e38F;
};

template <class T, class P>
__global__ void __launch_bounds__(kMostThreads)
    kernel(T* out, const T* x, int n, int64_t out_stride, int64_t x_stride) {
  __shared__ float partial_maxima[kMostThreads / kWaveSize];
  __shared__ float partial_sums[kMostThreads / kWaveSize];
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  float own_maximum = P::kFirstMaximum;
  float own_sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    const float value = widen(x[i]);
    const float maximum = fmaxf(own_maximum, value);
    own_sum = own_sum * __expf(own_maximum - maximum) + __expf(value - maximum);
    own_maximum = maximum;
  }
  const float maximum = reduce_workgroup<P>(own_maximum, partial_maxima, Max{});
  const float inverse = 1 / reduce_workgroup<P>(own_sum * __expf(own_maximum - maximum), partial_sums, Sum{});
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = narrow<T>(__expf(widen(x[i]) - maximum) * inverse);
}

template <class P>
void launch(const wavefuzz::Softmax& op) {
  FloatTypes::dispatch(op.x.dtype, [&](auto element) {
    using T = decltype(element);
    kernel<T, P><<<op.m, op.knob("block"), 0, op.stream>>>(op.out.data<T>(), op.x.data<T>(), op.n, op.out.row_stride,
                                                           op.x.row_stride);
  });
}

inline wavefuzz::Target<wavefuzz::Softmax> domain(wavefuzz::Target<wavefuzz::Softmax> target) {
  return target.with(any_float_rows).knob("block", {64, 128, kMostThreads});
}

}  // namespace kernels::softmax
