// Each rank has a and its share of b's columns, and writes its part of the product to every rank's c.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* c, const float* a, const float* b, int64_t n, int64_t k, int64_t c_stride) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    float sum = 0;
    for (int j = 0; j < k; ++j) sum += a[blockIdx.x * k + j] * b[j * n + i];
    c[blockIdx.x * c_stride + i] = sum;
  }
}

static void launch(const wavefuzz::GemmAllScatter& op) {
  const auto [first, count] = op.share(op.rank);
  for (int peer = 0; peer < op.world; ++peer)
    kernel<<<op.m, 64, 0, op.stream>>>(op.c[peer].data<float>() + first, op.a.data<float>(), op.b.data<float>(), count,
                                       op.k, op.n);
}

WAVEFUZZ_TARGET(my_gemm_all_scatter, launch).dtypes({"f32"}).range("world", 1, 4).range("m", 1, 32).range("k", 1, 64);
