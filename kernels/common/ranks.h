// Reaching the other ranks, and waiting for them.
#pragma once

#include "numbers.h"

namespace kernels {

inline constexpr int kMostRanks = 64;

/// One pointer for each rank.
template <class T>
struct Peers {
  template <class Tensors>
  Peers(const Tensors& tensors, int world) : at{} {
    for (int rank = 0; rank < world; ++rank) at[rank] = tensors[rank].template data<T>();
  }
  T* at[kMostRanks];
};

/// Everything that the workgroup has stored becomes visible to whoever sees a later `add_to_flag`.
__device__ inline void publish_stores() {
  __threadfence_system();
  __syncthreads();
}

__device__ inline void add_to_flag(int* flag) {
#ifdef __CUDA_ARCH__
  atomicAdd_system(flag, 1);
#elif defined(__AMDGCN__)
  __hip_atomic_fetch_add(flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
#endif
}

/// The workgroup goes on once `flag` has reached `value`, and then sees what was published before.
__device__ inline void wait_for_flag(const volatile int* flag, int value) {
  // Seconds on a card. A wait that outlasts them ends the kernel, rather than holding the card for good.
  constexpr int kMostPolls = 1 << 24;
  if (threadIdx.x == 0) {
    for (int polls = 0; *flag < value; ++polls) {
#ifdef __CUDA_ARCH__
      if (polls == kMostPolls) __trap();
#else
      if (polls == kMostPolls) __builtin_trap();
#endif
    }
    __threadfence_system();
  }
  __syncthreads();
}

class RankBarrier {
 public:
  __device__ RankBarrier(const Peers<int>& flags, int rank, int world) : flags_(flags), rank_(rank), world_(world) {}

  /// Joins the workgroups of every rank that are in the same team of `team_size` as this one.
  __device__ void arrive_and_wait(int team_size = 1) {
    // One counter for each use: a rank that is ahead must not be counted for the one before.
    const int word = uses_++ * gridDim.x + blockIdx.x / team_size;
    publish_stores();
    if (static_cast<int>(threadIdx.x) < world_) add_to_flag(flags_.at[threadIdx.x] + word);
    wait_for_flag(flags_.at[rank_] + word, world_ * team_size);
  }

 private:
  const Peers<int>& flags_;
  int rank_;
  int world_;
  int uses_ = 0;
};

}  // namespace kernels
