// out = x / sqrt(mean(x^2) + eps) * weight, along each of m rows of n.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* out, const float* x, const float* weight, int n, float eps, int64_t out_stride,
                       int64_t x_stride) {
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  float squares = 0;
  for (int i = threadIdx.x; i < n; i += 32) squares += x[i] * x[i];
  for (int distance = 16; distance > 0; distance /= 2) squares += __shfl_xor(squares, distance);
  for (int i = threadIdx.x; i < n; i += 32) out[i] = x[i] * rsqrtf(squares / n + eps) * weight[i];
}

static void launch(const wavefuzz::RmsNorm& op) {
  kernel<<<op.m, 32, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.weight.data<float>(), op.n, op.eps,
                                     op.out.row_stride, op.x.row_stride);
}

WAVEFUZZ_TARGET(my_rmsnorm, launch).dtypes({"f32"}).range("n", 1, 8192).strided();
