// Reduce-scatter, summed in fp32
#include "collectives.h"

using namespace kernels::collectives;

WAVEFUZZ_TARGET(reduce_scatter, reduce_scatter<Pieces>).with(uneven_domain);
