// RMSNorm in two passes, with nothing but portable HIP.
#include "../../../kernels/common/reduce.h"

using namespace kernels;

constexpr int kThreads = 256;

__global__ void kernel(float* out, const float* x, const float* weight, int n, float eps) {
  __shared__ float partial_sums[kThreads / kWaveSize];
  x += size_t{blockIdx.x} * n;
  out += size_t{blockIdx.x} * n;
  float squares = 0;
  for (int i = threadIdx.x; i < n; i += kThreads) squares += x[i] * x[i];
  const float factor =
      rsqrtf(reduce_workgroup<ReducePieces>(squares, partial_sums, Sum{}) / static_cast<float>(n) + eps);
  for (int i = threadIdx.x; i < n; i += kThreads) out[i] = x[i] * factor * weight[i];
}

static void launch(const wavefuzz::RmsNorm& op) {
  kernel<<<op.m, kThreads, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.weight.data<float>(), op.n,
                                           op.eps);
}

WAVEFUZZ_TARGET(textbook_rmsnorm, launch).dtypes({"f32"});
