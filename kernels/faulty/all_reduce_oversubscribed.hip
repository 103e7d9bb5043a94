// A grid-wide wait needs more workgroups than can be resident
#include "../collectives.h"

using namespace kernels::collectives;

struct Faulty : Pieces {
  __device__ static void close(kernels::RankBarrier& barrier) { barrier.arrive_and_wait(gridDim.x); }
};

WAVEFUZZ_TARGET(all_reduce_oversubscribed, all_reduce<Faulty>).with(all_reduce_domain);
