// The chiplet remap is no permutation unless the chiplets divide the tiles
#include "../gemm.h"

using namespace kernels::gemm;

struct Faulty : HalfPieces {
  __device__ static int remap_for_chiplets(int index, int count, int chiplets) {
    return index % chiplets * (count / chiplets) + index / chiplets;
  }
};

WAVEFUZZ_TARGET(gemm_bad_remap, launch<Faulty>).with(domain);
