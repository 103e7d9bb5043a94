// Forward attention: causal, with grouped heads
#include "attention.h"

using namespace kernels::attention;

WAVEFUZZ_TARGET(attention, launch<Pieces>).with(domain);
