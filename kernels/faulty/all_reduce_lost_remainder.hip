// Slices of n / world leave the remainder to no one
#include "../collectives.h"

using namespace kernels::collectives;

struct Faulty : Pieces {
  __device__ static Share slice(int n, int world, int rank) { return {rank * (n / world), n / world}; }
};

WAVEFUZZ_TARGET(all_reduce_lost_remainder, all_reduce<Faulty>).with(all_reduce_domain);
