// SiLU and multiply, with a vector path
#include "silu_and_mul.h"

using namespace kernels::silu_and_mul;

WAVEFUZZ_TARGET(silu_and_mul, launch<Pieces>).with(domain);
