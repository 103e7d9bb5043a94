// The sum is rounded to the element type after each rank
#include "../collectives.h"

using namespace kernels::collectives;

struct Faulty : Pieces {
  template <class T>
  __device__ static float add(float sum, T term) {
    return kernels::widen(kernels::narrow<T>(sum + kernels::widen(term)));
  }
};

WAVEFUZZ_TARGET(reduce_scatter_narrow, reduce_scatter<Faulty>).with(uneven_domain);
