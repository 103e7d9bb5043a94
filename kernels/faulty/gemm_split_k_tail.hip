// The last stretch of a split K is not cut off at k
#include "../gemm.h"

using namespace kernels::gemm;

struct Faulty : HalfPieces {
  __device__ static int split_end(int split, int length, int) { return (split + 1) * length; }
};

WAVEFUZZ_TARGET(gemm_split_k_tail, launch<Faulty>).with(domain);
