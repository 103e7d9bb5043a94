// A row's offset is worked out in 32 bits
#include "../rmsnorm.h"

using namespace kernels::rmsnorm;

struct Faulty : Pieces {
  using Offset = int32_t;
};

WAVEFUZZ_TARGET(rmsnorm_int32_offset, launch<Faulty>).with(domain);
