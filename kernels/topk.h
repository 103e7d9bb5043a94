// Top-k by selection, one wave a row. Each round finds the best element that ranks below the last round's.
#pragma once

#include "common/reduce.h"

namespace kernels::topk {

struct Candidate {
  float value;
  int column;
};

/// The parts that a faulty twin swaps.
struct Pieces {
  __device__ static bool ranks_below(Candidate a, Candidate b) {
    return a.value < b.value || (a.value == b.value && a.column > b.column);
  }
};

inline constexpr int kLanes = 32;

template <class T, class P>
__global__ void kernel(T* values, int* indices, const T* x, int n, int k, int64_t values_stride, int64_t indices_stride,
                       int64_t x_stride) {
  x += blockIdx.x * x_stride;
  Candidate last{INFINITY, -1};
  for (int round = 0; round < k; ++round) {
    Candidate best{-INFINITY, n};
    for (int i = threadIdx.x; i < n; i += kLanes) {
      const Candidate candidate{widen(x[i]), i};
      if (P::ranks_below(candidate, last) && Pieces::ranks_below(best, candidate)) best = candidate;
    }
    for (int distance = kLanes / 2; distance > 0; distance /= 2) {
      const Candidate other{__shfl_xor(best.value, distance), __shfl_xor(best.column, distance)};
      if (Pieces::ranks_below(best, other)) best = other;
    }
    last = best;
    if (threadIdx.x != 0) continue;
    values[blockIdx.x * values_stride + round] = narrow<T>(best.value);
    indices[blockIdx.x * indices_stride + round] = best.column;
  }
}

template <class P>
void launch(const wavefuzz::TopK& op) {
  FloatTypes::dispatch(op.x.dtype, [&](auto element) {
    using T = decltype(element);
    kernel<T, P><<<op.m, kLanes, 0, op.stream>>>(op.values.data<T>(), op.indices.data<int>(), op.x.data<T>(), op.n,
                                                 op.k, op.values.row_stride, op.indices.row_stride, op.x.row_stride);
  });
}

inline wavefuzz::Target<wavefuzz::TopK> domain(wavefuzz::Target<wavefuzz::TopK> target) {
  return target.with(any_float_rows).range("n", 1, 2048).range("k", 1, 16).sorted();
}

}  // namespace kernels::topk
