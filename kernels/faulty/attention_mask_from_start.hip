// The causal mask ignores that there are more keys than queries
#include "../attention.h"

using namespace kernels::attention;

struct Faulty : Pieces {
  __device__ static int last_key(int query, int /*m*/, int /*n*/) { return query; }
};

WAVEFUZZ_TARGET(attention_mask_from_start, launch<Faulty>).with(domain);
