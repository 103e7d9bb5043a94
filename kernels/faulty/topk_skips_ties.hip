// Each round looks only at smaller values, so equal ones are lost
#include "../topk.h"

using namespace kernels::topk;

struct Faulty : Pieces {
  __device__ static bool ranks_below(Candidate a, Candidate b) { return a.value < b.value; }
};

WAVEFUZZ_TARGET(topk_skips_ties, launch<Faulty>).with(domain);
