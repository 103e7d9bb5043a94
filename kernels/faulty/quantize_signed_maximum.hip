// The scale comes from the largest value, not the largest magnitude
#include "../quantize.h"

using namespace kernels::quantize;

struct Faulty : Pieces {
  __device__ static float magnitude(float value) { return value; }
};

WAVEFUZZ_TARGET(quantize_signed_maximum, launch<Faulty>).with(domain);
