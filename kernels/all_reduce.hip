// All-reduce: one-shot, two-shot and ring
#include "collectives.h"

using namespace kernels::collectives;

WAVEFUZZ_TARGET(all_reduce, all_reduce<Pieces>).with(all_reduce_domain);
