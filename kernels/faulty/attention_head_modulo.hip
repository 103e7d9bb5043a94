// Query heads take turns over the key heads, in place of sharing them in runs
#include "../attention.h"

using namespace kernels::attention;

struct Faulty : Pieces {
  __device__ static int kv_head(int head, int /*heads*/, int kv_heads) { return head % kv_heads; }
};

WAVEFUZZ_TARGET(attention_head_modulo, launch<Faulty>).with(domain);
