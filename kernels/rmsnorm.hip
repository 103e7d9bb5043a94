// RMSNorm with a residual and quantization, through 16-byte buffer accesses
#include "rmsnorm.h"

using namespace kernels::rmsnorm;

WAVEFUZZ_TARGET(rmsnorm, launch<Pieces>).with(domain);
