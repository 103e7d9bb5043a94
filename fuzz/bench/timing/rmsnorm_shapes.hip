// The built-in RMSNorm in fp16, with m from 1 to 16 and n from 1 to 2048. It lists the shapes that it is launched with
// in the file that SHAPES names, for torch_loop.py.
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "../../../kernels/rmsnorm.h"

using Target = wavefuzz::Target<wavefuzz::RmsNorm>;

static void launch(const wavefuzz::RmsNorm& op) {
  static std::FILE* const shapes = std::getenv("SHAPES") != nullptr ? std::fopen(std::getenv("SHAPES"), "w") : nullptr;
  if (shapes != nullptr) std::fprintf(shapes, "%d %d\n", op.m, op.n);
  kernels::rmsnorm::launch<kernels::rmsnorm::Pieces>(op);
}

template <int... Steps>
static Target spaced(Target target, const char* name, int step, std::integer_sequence<int, Steps...>) {
  return target.values(name, {1.0 + Steps * step...});
}

/// Listed values are drawn evenly, where a range would favour small ones. The widths are 1, 32, 63 and so on to 2047.
static Target listed(Target target) {
  return spaced(spaced(target, "m", 1, std::make_integer_sequence<int, 16>()), "n", 31,
                std::make_integer_sequence<int, 67>());
}

static Target ranges(Target target) { return target.range("m", 1, 16).range("n", 1, 2048); }

WAVEFUZZ_TARGET(uniform, launch).dtypes({"f16"}).with(listed);
WAVEFUZZ_TARGET(ranged, launch).dtypes({"f16"}).with(ranges);
WAVEFUZZ_TARGET(whole, launch).with(kernels::rmsnorm::domain).dtypes({"f16"}).with(ranges);
