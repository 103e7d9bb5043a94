// Reductions over lanes and over a workgroup.
#pragma once

#include "numbers.h"

namespace kernels {

#ifdef __GFX9__
inline constexpr int kWaveSize = 64;
#else
inline constexpr int kWaveSize = 32;
#endif

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};
struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// Over each aligned run of `lanes`, a power of two. Every lane gets the result.
template <class Combine>
__device__ inline float reduce_lanes(float value, int lanes, Combine combine) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) value = combine(value, __shfl_xor(value, distance));
  return value;
}

struct ReducePieces {
  static constexpr int kLanesToReduce = kWaveSize;
  __device__ static void wait_for_partials() { __syncthreads(); }
};

/// `partials` is shared, with a place for each wave, and is not in use for anything else.
template <class Pieces, class Combine>
__device__ inline float reduce_workgroup(float value, float* partials, Combine combine) {
  value = reduce_lanes(value, Pieces::kLanesToReduce, combine);
  if (threadIdx.x % kWaveSize == 0) partials[threadIdx.x / kWaveSize] = value;
  Pieces::wait_for_partials();
  value = partials[0];
#pragma unroll 1
  for (unsigned wave = 1; wave < blockDim.x / kWaveSize; ++wave) value = combine(value, partials[wave]);
  return value;
}

}  // namespace kernels
