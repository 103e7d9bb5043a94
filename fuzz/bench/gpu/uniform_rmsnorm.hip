// The built-in RMSNorm on the shapes of torch_loop.py: fp16, with m from 1 to 16 and n from 1 to 2048, each uniform.
// Listed values are drawn evenly, where a range would favour small ones.
#include <utility>

#include "../../../kernels/rmsnorm.h"

using Target = wavefuzz::Target<wavefuzz::RmsNorm>;

template <int... Less>
static Target up_to(Target target, const char* name, std::integer_sequence<int, Less...>) {
  return target.values(name, {Less + 1.0 ...});
}

static Target shapes(Target target) {
  return up_to(up_to(target, "m", std::make_integer_sequence<int, 16>()), "n", std::make_integer_sequence<int, 2048>());
}

WAVEFUZZ_TARGET(uniform_rmsnorm, kernels::rmsnorm::launch<kernels::rmsnorm::Pieces>).dtypes({"f16"}).with(shapes);
