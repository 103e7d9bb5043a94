// Quantization to 8 bits, one workgroup for each row or each group of its columns.
#pragma once

#include "common/reduce.h"

namespace kernels::quantize {

inline constexpr int kMostThreads = 256;

/// The parts that a faulty twin swaps.
struct Pieces : ReducePieces {
  __device__ static float magnitude(float value) { return fabsf(value); }
};

template <class T, class P>
__global__ void __launch_bounds__(kMostThreads)
    kernel(uint8_t* out, float* scales, const T* x, int group, int64_t out_stride, int64_t x_stride, DType type) {
  __shared__ float partial_maxima[kMostThreads / kWaveSize];
  x += blockIdx.x * x_stride + blockIdx.y * group;
  out += blockIdx.x * out_stride + blockIdx.y * group;
  float amax = 1e-10F;
  for (int i = threadIdx.x; i < group; i += blockDim.x) amax = fmaxf(amax, P::magnitude(widen(x[i])));
  const float largest = largest_code(type);
  const float scale = reduce_workgroup<P>(amax, partial_maxima, Max{}) / largest;
  if (threadIdx.x == 0) scales[blockIdx.x * gridDim.y + blockIdx.y] = scale;
  for (int i = threadIdx.x; i < group; i += blockDim.x)
    out[i] = encode_byte(fminf(fmaxf(widen(x[i]) / scale, -largest), largest), type);
}

template <class P>
void launch(const wavefuzz::Quantize& op) {
  const int group = op.group > 0 ? op.group : op.n;
  FloatTypes::dispatch(op.x.dtype, [&](auto element) {
    using T = decltype(element);
    kernel<T, P><<<dim3(op.m, op.n / group), group <= 128 ? 64 : kMostThreads, 0, op.stream>>>(
        op.out.data<uint8_t>(), op.scale.data<float>(), op.x.data<T>(), group, op.out.row_stride, op.x.row_stride,
        op.out.dtype);
  });
}

inline wavefuzz::Target<wavefuzz::Quantize> domain(wavefuzz::Target<wavefuzz::Quantize> target) {
  return target.with(any_float_rows).quantized({"int8", "fp8_e4m3", "fp8_e4m3_fnuz", "fp8_e5m2"}).groups({0, 128});
}

}  // namespace kernels::quantize
