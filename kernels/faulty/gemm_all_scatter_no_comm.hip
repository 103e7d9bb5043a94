// When every workgroup computes, none is left to scatter
#include "../gemm_all_scatter.h"

using namespace kernels::gemm_all_scatter;

struct Faulty : Pieces {
  static bool sends_own_tiles(bool specialised, int, int) { return !specialised; }
};

WAVEFUZZ_TARGET(gemm_all_scatter_no_comm, launch<Faulty>).with(domain);
