// CUDA's runtime API and kernel language in terms of HIP's, for sources in CUDA's spelling.
#pragma once

#include <hip/hip_runtime.h>
#include <wavefuzz_cuda_names.h>

// HIP has had these since 6.2. A wave runs in lockstep, so the mask says nothing that its active lanes do not.
#if HIP_VERSION_MAJOR < 7 && !defined(HIP_ENABLE_WARP_SYNC_BUILTINS)
#define __shfl_sync(mask, ...) __shfl(__VA_ARGS__)
#define __shfl_up_sync(mask, ...) __shfl_up(__VA_ARGS__)
#define __shfl_down_sync(mask, ...) __shfl_down(__VA_ARGS__)
#define __shfl_xor_sync(mask, ...) __shfl_xor(__VA_ARGS__)
#define __ballot_sync(mask, predicate) (__ballot(predicate) & (mask))
#define __any_sync(mask, predicate) (__ballot_sync(mask, predicate) != 0)
#define __all_sync(mask, predicate) (__ballot_sync(mask, !(predicate)) == 0)
#define __activemask() __ballot(1)
#define __syncwarp(...) __builtin_amdgcn_wave_barrier()
#endif

// CUDA compares mixed integers as unsigned. Older HIP headers would turn them into doubles.
#if HIP_VERSION_MAJOR < 7
__host__ __device__ inline unsigned min(int a, unsigned b) { return static_cast<unsigned>(a) < b ? a : b; }
__host__ __device__ inline unsigned min(unsigned a, int b) { return min(b, a); }
__host__ __device__ inline unsigned max(int a, unsigned b) { return static_cast<unsigned>(a) > b ? a : b; }
__host__ __device__ inline unsigned max(unsigned a, int b) { return max(b, a); }
#endif

// Cache hints.
#define __ldcs(pointer) (*(pointer))
#define __stcs(pointer, value) static_cast<void>(*(pointer) = (value))
#define __trap() __builtin_trap()
