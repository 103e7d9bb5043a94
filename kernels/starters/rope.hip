// Rotates elements i and i + n / 2 of each head by the angle that the tables hold for the token's position.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* out, const float* x, const float* cosines, const float* sines, const int* positions,
                       int n, int64_t out_stride, int64_t x_stride) {
  x += blockIdx.x * x_stride + blockIdx.y * n;
  out += blockIdx.x * out_stride + blockIdx.y * n;
  const int pairs = n / 2;
  for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
    const int angle = positions[blockIdx.x] * pairs + i;
    out[i] = x[i] * cosines[angle] - x[i + pairs] * sines[angle];
    out[i + pairs] = x[i + pairs] * cosines[angle] + x[i] * sines[angle];
  }
}

static void launch(const wavefuzz::Rope& op) {
  kernel<<<dim3(op.m, op.heads), 64, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.cos.data<float>(),
                                                     op.sin.data<float>(), op.positions.data<int>(), op.n,
                                                     op.out.row_stride, op.x.row_stride);
}

WAVEFUZZ_TARGET(my_rope, launch).dtypes({"f32"}).strided();
