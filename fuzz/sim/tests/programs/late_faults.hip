// A kernel that goes wrong only in its last rows, when the executor has long since compiled it. Each fault changes an
// operand and takes no other path, so the compiled checks are what must notice it.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

enum Fault {
  kNone,
  kReadsPastTheEnd,
  kReadsPadding,
  kReadsAskew,
  kStoresPastTheEnd,
  kStoresIntoTheNextRow,
  kStoresIntoPadding,
  kStoresIntoTheInput,
  kStoresTooFew,
  kReadsUnwrittenSum,
  kReadsAnotherWavesSquare,
  kOverwritesASum,
};

constexpr int kThreads = 128;

__global__ void kernel(float* out, float* x, const float* weight, int n, int64_t out_stride, int64_t x_stride,
                       float eps, int fault) {
  __shared__ float squares[kThreads];
  __shared__ float sums[2 * kThreads];
  const int row = blockIdx.x;
  const auto is = [&](Fault which, int rows_left = 0) -> int {
    return (fault == which) & (row + 1 + rows_left == gridDim.x);
  };
  x += row * x_stride;
  out += row * out_stride;

  const auto* summed = reinterpret_cast<const float*>(reinterpret_cast<const char*>(x) + 2 * is(kReadsAskew, 1)) +
                       is(kReadsPastTheEnd) + is(kReadsPadding, 1);
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += kThreads) sum += summed[i] * summed[i];
  squares[threadIdx.x] = sum;
  asm volatile("" ::: "memory");
  sums[threadIdx.x] = squares[threadIdx.x ^ (64 * is(kReadsAnotherWavesSquare))];
  __syncthreads();
  sum = 0;
#pragma unroll 8
  for (int i = 0; i < kThreads; ++i) sum += sums[i + is(kReadsUnwrittenSum)];
  sums[kThreads * (1 - is(kOverwritesASum)) + threadIdx.x] = -1 - sum;

  float* stored = is(kStoresIntoTheInput) != 0
                      ? x
                      : out + is(kStoresPastTheEnd) + is(kStoresIntoTheNextRow, 1) + is(kStoresIntoPadding, 1);
  for (int i = threadIdx.x; i < n - is(kStoresTooFew); i += kThreads)
    stored[i] = x[i] * rsqrtf(sum / n + eps) * weight[i];
}

static void launch(const wavefuzz::RmsNorm& op) {
  kernel<<<op.m, kThreads, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.weight.data<float>(), op.n,
                                           op.out.row_stride, op.x.row_stride, op.eps, op.knob("fault"));
}

WAVEFUZZ_TARGET(late_faults, launch)
    .dtypes({"f32"})
    .values("m", {24})
    .values("n", {333})
    .strided()
    .knob("fault", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
