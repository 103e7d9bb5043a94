// All-gather
#include "collectives.h"

using namespace kernels::collectives;

static void launch(const wavefuzz::AllGather& op) { launch_with<AllGather, Pieces>(op); }

WAVEFUZZ_TARGET(all_gather, launch).with(uneven_domain);
