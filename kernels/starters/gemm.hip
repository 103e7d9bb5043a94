// c = a b, where a is m by k and b is k by n.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* c, const float* a, const float* b, int64_t n, int64_t k) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    float sum = 0;
    for (int j = 0; j < k; ++j) sum += a[blockIdx.x * k + j] * b[j * n + i];
    c[blockIdx.x * n + i] = sum;
  }
}

static void launch(const wavefuzz::Gemm& op) {
  kernel<<<op.m, op.knob("block"), 0, op.stream>>>(op.c.data<float>(), op.a.data<float>(), op.b.data<float>(), op.n,
                                                   op.k);
}

WAVEFUZZ_TARGET(my_gemm, launch).dtypes({"f32"}).range("m", 1, 64).range("k", 1, 256).knob("block", {64, 256});
