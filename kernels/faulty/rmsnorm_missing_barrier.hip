// The waves' partial sums are read with no barrier
#include "../rmsnorm.h"

using namespace kernels::rmsnorm;

struct Faulty : Pieces {
  __device__ static void wait_for_partials() {}
};

WAVEFUZZ_TARGET(rmsnorm_missing_barrier, launch<Faulty>).with(domain);
