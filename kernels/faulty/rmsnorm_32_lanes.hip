// The reduction assumes waves of 32 lanes
#include "../rmsnorm.h"

using namespace kernels::rmsnorm;

struct Faulty : Pieces {
  static constexpr int kLanesToReduce = 32;
};

WAVEFUZZ_TARGET(rmsnorm_32_lanes, launch<Faulty>).with(domain);
