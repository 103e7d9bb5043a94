// Exact bounds with no tail path: wrong only where a straddling dword is dropped
#include "../rmsnorm.h"

using namespace kernels::rmsnorm;

struct Faulty : Pieces {
  static constexpr bool kTailPath = false;
};

WAVEFUZZ_TARGET(rmsnorm_no_tail, launch<Faulty>).with(domain);
