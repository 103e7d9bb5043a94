// Offsets into A and B are worked out in 32 bits
#include "../gemm.h"

using namespace kernels::gemm;

struct Faulty : HalfPieces {
  using Offset = int32_t;
};

WAVEFUZZ_TARGET(gemm_int32_offset, launch<Faulty>).with(domain);
