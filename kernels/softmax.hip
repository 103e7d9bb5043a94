// Online softmax
#include "softmax.h"

using namespace kernels::softmax;

WAVEFUZZ_TARGET(softmax, launch<Pieces>).with(domain);
