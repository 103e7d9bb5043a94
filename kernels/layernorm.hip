// LayerNorm, with its mean and rstd
#include "layernorm.h"

using namespace kernels::layernorm;

WAVEFUZZ_TARGET(layernorm, launch<Pieces>).with(domain);
