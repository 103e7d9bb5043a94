// Lanes beyond the row enter the variance
#include "../layernorm.h"

using namespace kernels::layernorm;

struct Faulty : Pieces {
  __device__ static float deviation(float value, float mean, bool /*in_row*/) { return value - mean; }
};

WAVEFUZZ_TARGET(layernorm_padded_variance, launch<Faulty>).with(domain);
