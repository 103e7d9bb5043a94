// out = silu(the first n of a row of x) * its last n, for each of m rows.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* out, const float* x, int n, int64_t out_stride, int64_t x_stride) {
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = x[i] / (1 + expf(-x[i])) * x[n + i];
}

static void launch(const wavefuzz::SiluAndMul& op) {
  kernel<<<op.m, op.knob("block"), 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.n, op.out.row_stride,
                                                   op.x.row_stride);
}

WAVEFUZZ_TARGET(my_silu_and_mul, launch).dtypes({"f32"}).knob("block", {64, 256}).strided();
