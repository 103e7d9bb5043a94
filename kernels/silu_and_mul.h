// SiLU of a row's first half times its second, 16 bytes at a time where the addresses allow.
#pragma once

#include "common/numbers.h"

namespace kernels::silu_and_mul {

/// The parts that a faulty twin swaps.
struct Pieces {
  __device__ static bool is_aligned(uintptr_t out, uintptr_t gate, uintptr_t up) { return (out | gate | up) % 16 == 0; }
};

template <class T>
__device__ inline T activate(T gate, T up) {
  return narrow<T>(widen(gate) / (1 + __expf(-widen(gate))) * widen(up));
}

template <class T, class P>
__global__ void kernel(T* out, const T* x, int n, int64_t out_stride, int64_t x_stride) {
  constexpr int kPerLoad = 16 / sizeof(T);
  using Vector = Pack<T, kPerLoad>;
  const T* gate = x + blockIdx.x * x_stride;
  const T* up = gate + n;
  out += blockIdx.x * out_stride;
  const auto address = [](const T* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
  const int vectors = P::is_aligned(address(out), address(gate), address(up)) ? n / kPerLoad : 0;
  for (int i = threadIdx.x; i < vectors; i += blockDim.x) {
    Vector values = reinterpret_cast<const Vector*>(gate)[i];
    const Vector factors = reinterpret_cast<const Vector*>(up)[i];
#pragma unroll
    for (int j = 0; j < kPerLoad; ++j) values.at[j] = activate(values.at[j], factors.at[j]);
    reinterpret_cast<Vector*>(out)[i] = values;
  }
  for (int i = vectors * kPerLoad + threadIdx.x; i < n; i += blockDim.x) out[i] = activate(gate[i], up[i]);
}

template <class P>
void launch(const wavefuzz::SiluAndMul& op) {
  FloatTypes::dispatch(op.x.dtype, [&](auto element) {
    using T = decltype(element);
    kernel<T, P><<<op.m, op.knob("block"), 0, op.stream>>>(op.out.data<T>(), op.x.data<T>(), op.n, op.out.row_stride,
                                                           op.x.row_stride);
  });
}

inline wavefuzz::Target<wavefuzz::SiluAndMul> domain(wavefuzz::Target<wavefuzz::SiluAndMul> target) {
  return target.with(any_float_rows).knob("block", {64, 256});
}

}  // namespace kernels::silu_and_mul
