// Softmax behind the kinds of dispatch that production launchers and kernels have. Each target is right but for one
// rare path, which loses a row's last element.
#include "../../../kernels/softmax.h"

namespace {

using namespace kernels;
using wavefuzz::Softmax;

/// What a tuned kernel gets wrong on its way.
__global__ void lose_last(float* out, int n) { out[n - 1] = -1; }

/// The same, where the kernel takes the decision.
template <class Rare>
__global__ void lose_last_if(float* out, int m, int n, int unroll, Rare rare) {
  if (rare(m, n, unroll)) out[n - 1] = -1;
}

template <bool (*Rare)(int, int, int)>
void in_launcher(const Softmax& op) {
  softmax::launch<softmax::Pieces>(op);
  if (Rare(op.m, op.n, op.knob("unroll"))) lose_last<<<1, 1, 0, op.stream>>>(op.out.data<float>(), op.n);
}

template <bool (*Rare)(int, int, int)>
struct OnDevice {
  __device__ bool operator()(int m, int n, int unroll) const { return Rare(m, n, unroll); }
};

template <bool (*Rare)(int, int, int)>
void in_kernel(const Softmax& op) {
  softmax::launch<softmax::Pieces>(op);
  lose_last_if<<<1, 1, 0, op.stream>>>(op.out.data<float>(), op.m, op.n, op.knob("unroll"), OnDevice<Rare>{});
}

/// One model's hidden size, when decoding a few tokens.
constexpr bool hidden_size(int m, int n, int /*unroll*/) { return n == 5120 && m > 4; }
/// An entry in a table of tuned shapes.
constexpr bool tuned_shape(int m, int n, int /*unroll*/) { return m == 48 && n == 2880; }
/// A band of widths, and within it a band of heights.
constexpr bool nested_thresholds(int m, int n, int /*unroll*/) { return n > 3072 && n <= 3200 && m > 16 && m < 24; }
/// Rows that need no mask, at one setting of a knob.
constexpr bool divisible(int m, int n, int unroll) { return unroll == 8 && n % 768 == 0 && m % 3 == 0; }
/// A grid of just enough workgroups to be split another way.
constexpr bool grid_size(int m, int n, int /*unroll*/) { return divide_up(n, 256) * m == 304 && n % 8 != 0; }
/// More elements than a persistent grid covers in one pass.
constexpr bool many_elements(int m, int n, int /*unroll*/) { return m * n > 304 * 2048 && n % 4 == 0; }

wavefuzz::Target<Softmax> domain(wavefuzz::Target<Softmax> target) {
  return target.dtypes({"f32"})
      .range("m", 1, 512)
      .range("n", 1, 16384)
      .knob("block", {64, 128, 256})
      .knob("unroll", {1, 2, 4, 8});
}

}  // namespace

#define RARE_PATH(rare)                                             \
  WAVEFUZZ_TARGET(launcher_##rare, in_launcher<rare>).with(domain); \
  WAVEFUZZ_TARGET(kernel_##rare, in_kernel<rare>).with(domain)

RARE_PATH(hidden_size);
RARE_PATH(tuned_shape);
RARE_PATH(nested_thresholds);
RARE_PATH(divisible);
RARE_PATH(grid_size);
RARE_PATH(many_elements);
