// out = softmax(scale q k^T) v for each head. A row is a token, with its heads of d side by side.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* out, const float* q, const float* k, const float* v, int d, float scale, bool causal) {
  const auto at = [&](unsigned token) {
    return ((int64_t{blockIdx.z} * gridDim.x + token) * gridDim.y + blockIdx.y) * d;
  };
  float maximum = -INFINITY;
  float total = 0;
  float sum = 0;
  for (unsigned key = 0; key < (causal ? blockIdx.x + 1 : gridDim.x); ++key) {
    float score = 0;
    for (int i = 0; i < d; ++i) score += q[at(blockIdx.x) + i] * k[at(key) + i] * scale;
    const float raised = fmaxf(maximum, score);
    total = total * expf(maximum - raised) + expf(score - raised);
    sum = sum * expf(maximum - raised) + expf(score - raised) * v[at(key) + threadIdx.x];
    maximum = raised;
  }
  out[at(blockIdx.x) + threadIdx.x] = sum / total;
}

static void launch(const wavefuzz::Attention& op) {
  kernel<<<dim3(op.m, op.heads, op.batch), op.d, 0, op.stream>>>(
      op.out.data<float>(), op.q.data<float>(), op.k.data<float>(), op.v.data<float>(), op.d, op.scale, op.causal);
}

WAVEFUZZ_TARGET(my_attention, launch).dtypes({"f32"}).range("m", 1, 32).range("d", 1, 32).causal();
