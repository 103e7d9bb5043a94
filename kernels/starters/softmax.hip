// out = exp(x - max(x)) / sum(exp(x - max(x))), along each of m rows of n.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* out, const float* x, int n, int64_t out_stride, int64_t x_stride) {
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  float maximum = -INFINITY;
  for (int i = threadIdx.x; i < n; i += 32) maximum = fmaxf(maximum, x[i]);
  for (int distance = 16; distance > 0; distance /= 2) maximum = fmaxf(maximum, __shfl_xor(maximum, distance));
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 32) sum += expf(x[i] - maximum);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor(sum, distance);
  for (int i = threadIdx.x; i < n; i += 32) out[i] = expf(x[i] - maximum) / sum;
}

static void launch(const wavefuzz::Softmax& op) {
  kernel<<<op.m, 32, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.n, op.out.row_stride,
                                     op.x.row_stride);
}

WAVEFUZZ_TARGET(my_softmax, launch).dtypes({"f32"}).range("n", 1, 8192).strided();
