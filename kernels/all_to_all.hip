// All-to-all
#include "collectives.h"

using namespace kernels::collectives;

static void launch(const wavefuzz::AllToAll& op) { launch_with<AllToAll, Pieces>(op); }

WAVEFUZZ_TARGET(all_to_all, launch).with(uneven_domain);
