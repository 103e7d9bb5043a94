// A rank's call can end while its peers still read its input
#include "../collectives.h"

using namespace kernels::collectives;

struct Faulty : Pieces {
  __device__ static void close(kernels::RankBarrier&) {}
};

WAVEFUZZ_TARGET(all_reduce_no_closing_barrier, all_reduce<Faulty>).with(all_reduce_domain);
