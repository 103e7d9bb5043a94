// Quantization to int8 and fp8, by row or by group
#include "quantize.h"

using namespace kernels::quantize;

WAVEFUZZ_TARGET(quantize, launch<Pieces>).with(domain);
