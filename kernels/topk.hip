// Top-k by selection
#include "topk.h"

using namespace kernels::topk;

WAVEFUZZ_TARGET(topk, launch<Pieces>).with(domain);
