// Collectives in which each rank reads its peers' memory directly. Workgroup b of every rank handles the same elements,
// so it need wait only for its namesakes, and the workgroups need not all be resident at once.
#pragma once

#include "common/ranks.h"

namespace kernels::collectives {

using wavefuzz::Share;
using wavefuzz::share_of;

inline constexpr int kThreads = 128;
inline constexpr int kMostWorkgroups = 32;

/// The parts that a faulty twin swaps.
struct Pieces {
  template <class T>
  __device__ static float add(float sum, T term) {
    return sum + widen(term);
  }
  /// A rank's input is its own again when its call ends, so no peer may still be reading it.
  __device__ static void close(RankBarrier& barrier) { barrier.arrive_and_wait(); }
  /// Which elements a rank sums for everyone.
  __device__ static Share slice(int n, int world, int rank) { return share_of(n, world, rank); }
};

template <class T>
struct Arguments {
  Peers<const T> in;
  Peers<T> out;
  Peers<int> flags;
  Peers<float> partials;
  int n, rank, world;
};

template <class Use>
__device__ inline void for_each_index(int count, Use use) {
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) use(i);
}

template <class P, class T>
__device__ inline void sum_into(T* into, const Arguments<T>& args, Share part) {
  for_each_index(part.count, [&](int i) {
    float sum = 0;
#pragma unroll 1
    for (int peer = 0; peer < args.world; ++peer) sum = P::add(sum, args.in.at[peer][part.first + i]);
    into[i] = narrow<T>(sum);
  });
}

template <class T>
__device__ inline void copy(T* into, const T* from, int count) {
  for_each_index(count, [&](int i) { into[i] = from[i]; });
}

struct OneShot {
  template <class P, class T>
  __device__ static void run(const Arguments<T>& args, RankBarrier&) {
    sum_into<P>(args.out.at[args.rank], args, {0, args.n});
  }
};

/// Each rank sums a slice, and then fetches the others' slices.
struct TwoShot {
  template <class P, class T>
  __device__ static void run(const Arguments<T>& args, RankBarrier& barrier) {
    const Share own = P::slice(args.n, args.world, args.rank);
    sum_into<P>(args.out.at[args.rank] + own.first, args, own);
    barrier.arrive_and_wait();
    for (int peer = 0; peer < args.world; ++peer) {
      const Share part = P::slice(args.n, args.world, peer);
      if (peer != args.rank) copy(args.out.at[args.rank] + part.first, args.out.at[peer] + part.first, part.count);
    }
  }
};

/// Each slice goes round the ring twice: once gathering its sum in fp32, and once finished.
struct Ring {
  template <class P, class T>
  __device__ static void run(const Arguments<T>& args, RankBarrier&) {
    const int world = args.world;
    const int rank = args.rank;
    const int before = (rank + world - 1) % world;
    // The steps that the rank before has done are counted in words that the barriers leave free.
    const int word = wavefuzz::Flags::kWords / 2 + blockIdx.x;
    for (int step = 0; step < 2 * world - 1; ++step) {
      const Share part = P::slice(args.n, world, (rank + 2 * world - step) % world);
      if (step > 0) wait_for_flag(args.flags.at[rank] + word, step);
      for_each_index(part.count, [&](int i) {
        const int at = part.first + i;
        if (step >= world) {
          args.out.at[rank][at] = args.out.at[before][at];
          return;
        }
        const float sum = P::add(step > 0 ? args.partials.at[before][at] : 0, args.in.at[rank][at]);
        if (step < world - 1) {
          args.partials.at[rank][at] = sum;
        } else {
          args.out.at[rank][at] = narrow<T>(sum);
        }
      });
      publish_stores();
      if (threadIdx.x == 0) add_to_flag(args.flags.at[(rank + 1) % world] + word);
    }
  }
};

struct ReduceScatter {
  template <class P, class T>
  __device__ static void run(const Arguments<T>& args, RankBarrier&) {
    sum_into<P>(args.out.at[args.rank], args, share_of(args.n, args.world, args.rank));
  }
};

struct AllGather {
  template <class P, class T>
  __device__ static void run(const Arguments<T>& args, RankBarrier&) {
    for (int peer = 0; peer < args.world; ++peer) {
      const Share part = share_of(args.n, args.world, peer);
      copy(args.out.at[args.rank] + part.first, args.in.at[peer], part.count);
    }
  }
};

struct AllToAll {
  template <class P, class T>
  __device__ static void run(const Arguments<T>& args, RankBarrier&) {
    const Share own = share_of(args.n, args.world, args.rank);
    for (int peer = 0; peer < args.world; ++peer)
      copy(args.out.at[args.rank] + peer * own.count, args.in.at[peer] + own.first, own.count);
  }
};

template <class Algorithm, class P, class T>
__global__ void __launch_bounds__(kThreads) kernel(const Arguments<T> args) {
  RankBarrier barrier(args.flags, args.rank, args.world);
  Algorithm::template run<P>(args, barrier);
  P::close(barrier);
}

template <class Algorithm, class P>
void launch_with(const wavefuzz::Collective& op) {
  FloatTypes::dispatch(op.in[0].dtype, [&](auto element) {
    using T = decltype(element);
    const Arguments<T> args{
        {op.in, op.world}, {op.out, op.world}, {op.flags, op.world}, {op.workspaces, op.world}, op.n, op.rank,
        op.world};
    kernel<Algorithm, P, T><<<min(divide_up(op.n, 2 * kThreads), kMostWorkgroups), kThreads, 0, op.stream>>>(args);
  });
}

template <class P>
void all_reduce(const wavefuzz::AllReduce& op) {
  constexpr decltype(&launch_with<Ring, P>) kAlgorithms[] = {launch_with<OneShot, P>, launch_with<TwoShot, P>,
                                                             launch_with<Ring, P>};
  kAlgorithms[op.knob("algorithm")](op);
}

template <class P>
void reduce_scatter(const wavefuzz::ReduceScatter& op) {
  launch_with<ReduceScatter, P>(op);
}

template <class Op>
wavefuzz::Target<Op> domain(wavefuzz::Target<Op> target) {
  return target.dtypes({"f16", "bf16", "f32"})
      .range("world", 1, kMostRanks)
      .range("n", 1, 1 << 20)
      .range("compute_units", 1, 304)
      .misaligned()
      .deterministic();
}

template <class Op>
wavefuzz::Target<Op> uneven_domain(wavefuzz::Target<Op> target) {
  return domain(target).uneven();
}

/// The algorithms are one-shot, two-shot and ring.
inline wavefuzz::Target<wavefuzz::AllReduce> all_reduce_domain(wavefuzz::Target<wavefuzz::AllReduce> target) {
  return domain(target).knob("algorithm", {0, 1, 2}).workspace([](const wavefuzz::AllReduce& op) {
    return op.knob("algorithm") == 2 ? int64_t{4} * op.n : 0;
  });
}

}  // namespace kernels::collectives
