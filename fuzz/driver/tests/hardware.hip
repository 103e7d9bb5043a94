// Targets for the checks and the pipeline that a GPU has. They build for the executor, for HIP and for CUDA.
#include <errno.h>
#include <hip/hip_runtime.h>
#include <unistd.h>
#include <wavefuzz/wavefuzz.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <string>

using wavefuzz::RmsNorm;

/// It reads `x[stray]` and makes nothing of it, and leaves out the last `skipped` columns.
__global__ void normalize(float* out, const float* x, const float* weight, int n, long stride, long out_stride,
                          float eps, long stray, int skipped, const int* staged_n) {
  if (staged_n != nullptr && *staged_n != n) skipped = n;
  if (stray != 0) static_cast<void>(static_cast<const volatile float*>(x)[stray]);
  x += blockIdx.x * stride;
  out += blockIdx.x * out_stride;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i] * x[i];
  for (int i = threadIdx.x; i < n - skipped; i += blockDim.x) out[i] = x[i] / sqrtf(sum / n + eps) * weight[i];
}

static void launch(const RmsNorm& op, long stray = 0, int skipped = 0, const int* staged_n = nullptr) {
  normalize<<<op.m, 64, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.weight.data<float>(), op.n,
                                        op.x.row_stride, op.out.row_stride, op.eps, stray, skipped, staged_n);
}

static wavefuzz::Target<RmsNorm> domain(wavefuzz::Target<RmsNorm> target) {
  return target.dtypes({"f32"}).range("m", 1, 4).range("n", 1, 64);
}

/// Far from any memory.
constexpr long kWild = 300'000'000'000;

static long last_of_x(const RmsNorm& op) { return (op.m - 1) * op.x.row_stride + op.n - 1; }

static void read_last(const RmsNorm& op) { launch(op, last_of_x(op)); }
static void read_after(const RmsNorm& op) { launch(op, op.n == 64 ? last_of_x(op) + 1 : 0); }
static void read_before(const RmsNorm& op) { launch(op, op.n == 64 ? -1 : 0); }
static void fault_often(const RmsNorm& op) { launch(op, op.n % 2 == 1 ? kWild : 0); }
WAVEFUZZ_TARGET(right, read_last).with(domain).strided().misaligned().deterministic();
WAVEFUZZ_TARGET(reads_after, read_after).with(domain);
WAVEFUZZ_TARGET(reads_before, read_before).with(domain);
WAVEFUZZ_TARGET(faults_often, fault_often).with(domain);

/// True for all workers in this folder, from the time that one has got to its batches.
static bool is_late() {
  static int calls = 0;
  if (++calls == 1000) std::ofstream("late").put('\n');
  return access("late", F_OK) == 0;
}

static void fault_late(const RmsNorm& op) { launch(op, is_late() && op.n % 8 == 5 ? kWild : 0); }
static void skip_late(const RmsNorm& op) { launch(op, 0, is_late() && op.n % 8 == 5 ? 1 : 0); }
static void hang_late(const RmsNorm& op) {
  if (is_late() && op.n == 1) sleep(60);
  launch(op);
}
WAVEFUZZ_TARGET(faults_late, fault_late).with(domain);
WAVEFUZZ_TARGET(skips_late, skip_late).with(domain);
WAVEFUZZ_TARGET(hangs_late, hang_late).with(domain);

static void skip_one_time_in_ten(const RmsNorm& op) {
  static std::minstd_rand random;
  launch(op, 0, op.n >= 5 && random() % 10 == 0 ? 1 : 0);
}
WAVEFUZZ_TARGET(one_in_ten, skip_one_time_in_ten).with(domain);

/// Host memory that each call writes at once, though the kernel of the call before may not have read it yet.
static const int* staged(int value) {
  static int* word = nullptr;
  if (word == nullptr) hipHostMalloc(reinterpret_cast<void**>(&word), sizeof(int));
  *word = value;
  return word;
}

__global__ void expect(const int* staged_n, int n, int* wild) {
  if (*staged_n != n) *wild = 0;
}

static void stage_width(const RmsNorm& op) { launch(op, 0, 0, staged(op.n)); }
static void stage_width_or_fault(const RmsNorm& op) {
  expect<<<1, 1, 0, op.stream>>>(staged(op.n), op.n, op.out.data<int>() + kWild);
  launch(op);
}
WAVEFUZZ_TARGET(wrong_in_batches, stage_width).with(domain);
WAVEFUZZ_TARGET(faults_in_batches, stage_width_or_fault).with(domain);

template <bool Checks>
static void allocate_too_much(const RmsNorm& op) {
  void* scratch = nullptr;
  const hipError_t error = op.n == 3 && op.m == 1 ? hipMalloc(&scratch, size_t{1} << 44) : hipSuccess;
  if (error != hipSuccess && Checks) {
    std::fprintf(stderr, "%s\n", hipGetErrorString(error));
    std::abort();
  }
  launch(op, error != hipSuccess ? kWild : 0);
}
WAVEFUZZ_TARGET(checks_allocation, allocate_too_much<true>).with(domain);
WAVEFUZZ_TARGET(trusts_allocation, allocate_too_much<false>).with(domain);

static void name_card(const RmsNorm& op) {
  int card = 0;
  hipGetDevice(&card);
  std::ofstream("card-" + std::to_string(card));
  launch(op);
}
WAVEFUZZ_TARGET(names_card, name_card).with(domain);

static void name_shape(const RmsNorm& op) {
  std::ofstream("shapes", std::ios::app) << op.m << 'x' << op.n << '\n';
  launch(op);
}
WAVEFUZZ_TARGET(names_shapes, name_shape).with(domain).range("m", 1, 64);

/// For a `hip` worker on the executor's library, which cannot run a card's code: there it writes nothing.
template <bool Agrees>
static void launch_on_executor(const RmsNorm& op) {
  if (std::strstr(program_invocation_short_name, "sim") != nullptr) launch(op, Agrees ? last_of_x(op) + 1 : 0);
}
WAVEFUZZ_TARGET(wrong_on_both, launch_on_executor<true>).with(domain).range("n", 2, 2);
WAVEFUZZ_TARGET(wrong_on_card, launch_on_executor<false>).with(domain).range("n", 2, 2);
