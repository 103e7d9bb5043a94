// Each row's bound is rounded up to a dword
#include "../rmsnorm.h"

using namespace kernels::rmsnorm;

struct Faulty : Pieces {
  __device__ static uint32_t row_bound(int columns, int bits) { return (columns * bits / 8 + 3) & ~3; }
};

WAVEFUZZ_TARGET(rmsnorm_rounded_bound, launch<Faulty>).with(domain);
