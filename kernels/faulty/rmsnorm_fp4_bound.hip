// A packed fp4 row is bounded at n bytes, not n / 2
#include "../rmsnorm.h"

using namespace kernels::rmsnorm;

struct Faulty : Pieces {
  __device__ static uint32_t row_bound(int columns, int bits) { return columns * kernels::divide_up(bits, 8); }
};

WAVEFUZZ_TARGET(rmsnorm_fp4_bound, launch<Faulty>).with(domain);
