// out = (x - mean) / sqrt(variance + eps) * weight + bias, along each of m rows of n.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* out, const float* x, const float* weight, const float* bias, int n, float eps,
                       int64_t out_stride, int64_t x_stride) {
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  float mean = 0;
  for (int i = threadIdx.x; i < n; i += 32) mean += x[i] / n;
  for (int distance = 16; distance > 0; distance /= 2) mean += __shfl_xor(mean, distance);
  float variance = 0;
  for (int i = threadIdx.x; i < n; i += 32) variance += (x[i] - mean) * (x[i] - mean) / n;
  for (int distance = 16; distance > 0; distance /= 2) variance += __shfl_xor(variance, distance);
  for (int i = threadIdx.x; i < n; i += 32) out[i] = (x[i] - mean) * rsqrtf(variance + eps) * weight[i] + bias[i];
}

static void launch(const wavefuzz::LayerNorm& op) {
  kernel<<<op.m, 32, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.weight.data<float>(),
                                     op.bias.data<float>(), op.n, op.eps, op.out.row_stride, op.x.row_stride);
}

WAVEFUZZ_TARGET(my_layernorm, launch).dtypes({"f32"}).range("n", 1, 8192).strided();
