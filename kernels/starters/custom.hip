// An op of your own: here out = x * weight + offset, along each of m rows of n.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/reference.h>

__global__ void kernel(float* out, const float* x, const float* weight, int n, float offset, int64_t out_stride,
                       int64_t x_stride) {
  x += blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = x[i] * weight[i] + offset;
}

static void launch(const wavefuzz::Custom& op) {
  kernel<<<op.size("m"), op.knob("block"), 0, op.stream>>>(
      op["out"].data<float>(), op["x"].data<float>(), op["weight"].data<float>(), op.size("n"), op.scalar("offset"),
      op["out"].row_stride, op["x"].row_stride);
}

static void reference(const wavefuzz::Reference& op) {
  op["out"] = op["x"].rowwise() * op.vector("weight") + op.scalar("offset");
}

WAVEFUZZ_TARGET(my_custom, launch)
    .dtypes({"f32"})
    .size("m", 1, 64)
    .size("n", 1, 4096)
    .scalar("offset", {0, 0.3})
    .input("x", {"m", "n"})
    .input("weight", {"n"})
    .output("out", {"m", "n"})
    .independent_rows("m")
    .reference(reference)
    .knob("block", {64, 256})
    .strided();
