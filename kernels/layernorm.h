// LayerNorm, one workgroup a row, in three passes: the mean, the variance about it, and the result.
#pragma once

#include "common/reduce.h"

namespace kernels::layernorm {

inline constexpr int kMostThreads = 256;

/// The parts that a faulty twin swaps.
struct Pieces : ReducePieces {
  /// `value` is 0 beyond the row's end.
  __device__ static float deviation(float value, float mean, bool in_row) { return in_row ? value - mean : 0; }
};

template <class T, class P>
__global__ void __launch_bounds__(kMostThreads)
    kernel(T* out, float* means, float* rstds, const T* x, const T* weight, const T* bias, int n, int64_t out_stride,
           int64_t x_stride, float eps) {
  __shared__ float partial_sums[kMostThreads / kWaveSize];
  __shared__ float partial_squares[kMostThreads / kWaveSize];
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += widen(x[i]);
  const float mean = reduce_workgroup<P>(sum, partial_sums, Sum{}) / static_cast<float>(n);
  float squares = 0;
  for (int first = 0; first < n; first += blockDim.x) {
    const int i = first + threadIdx.x;
    const float deviation = P::deviation(i < n ? widen(x[i]) : 0, mean, i < n);
    squares += deviation * deviation;
  }
  const float rstd = rsqrtf(reduce_workgroup<P>(squares, partial_squares, Sum{}) / static_cast<float>(n) + eps);
  if (threadIdx.x == 0) {
    means[blockIdx.x] = mean;
    rstds[blockIdx.x] = rstd;
  }
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    out[i] = narrow<T>((widen(x[i]) - mean) * rstd * widen(weight[i]) + widen(bias[i]));
}

template <class P>
void launch(const wavefuzz::LayerNorm& op) {
  FloatTypes::dispatch(op.x.dtype, [&](auto element) {
    using T = decltype(element);
    kernel<T, P><<<op.m, op.knob("block"), 0, op.stream>>>(
        op.out.data<T>(), op.mean.data<float>(), op.rstd.data<float>(), op.x.data<T>(), op.weight.data<T>(),
        op.bias.data<T>(), op.n, op.out.row_stride, op.x.row_stride, op.eps);
  });
}

inline wavefuzz::Target<wavefuzz::LayerNorm> domain(wavefuzz::Target<wavefuzz::LayerNorm> target) {
  return target.with(any_float_rows).statistics().knob("block", {64, 128, kMostThreads});
}

}  // namespace kernels::layernorm
