// The vector path does not ask whether the row's second half is aligned
#include "../silu_and_mul.h"

using namespace kernels::silu_and_mul;

struct Faulty : Pieces {
  __device__ static bool is_aligned(uintptr_t out, uintptr_t gate, uintptr_t /*up*/) { return (out | gate) % 16 == 0; }
};

WAVEFUZZ_TARGET(silu_and_mul_misaligned_half, launch<Faulty>).with(domain);
