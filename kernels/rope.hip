// Rotary embedding: both pairings, in part, in place
#include "rope.h"

using namespace kernels::rope;

WAVEFUZZ_TARGET(rope, launch<Pieces>).with(domain);
