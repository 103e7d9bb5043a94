// scale = max|x| / 127 and out = round(x / scale), for each of m rows of n.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(int8_t* out, float* scale, const float* x, int n, int64_t out_stride, int64_t x_stride) {
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  float amax = 1e-10F;
  for (int i = threadIdx.x; i < n; i += 32) amax = fmaxf(amax, fabsf(x[i]));
  for (int distance = 16; distance > 0; distance /= 2) amax = fmaxf(amax, __shfl_xor(amax, distance));
  if (threadIdx.x == 0) scale[blockIdx.x] = amax / 127;
  for (int i = threadIdx.x; i < n; i += 32) out[i] = static_cast<int8_t>(rintf(x[i] * (127 / amax)));
}

static void launch(const wavefuzz::Quantize& op) {
  kernel<<<op.m, 32, 0, op.stream>>>(op.out.data<int8_t>(), op.scale.data<float>(), op.x.data<float>(), op.n,
                                     op.out.row_stride, op.x.row_stride);
}

WAVEFUZZ_TARGET(my_quantize, launch).dtypes({"f32"}).quantized({"int8"}).strided();
