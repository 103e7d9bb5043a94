// The k largest values of each of m rows of n, and their columns.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void kernel(float* values, int* indices, const float* x, int n, int k) {
  const int64_t row = blockIdx.x;
  x += row * n;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    int rank = 0;
    for (int j = 0; j < n; ++j) rank += x[j] > x[i] || (x[j] == x[i] && j < i) ? 1 : 0;
    if (rank >= k) continue;
    values[row * k + rank] = x[i];
    indices[row * k + rank] = i;
  }
}

static void launch(const wavefuzz::TopK& op) {
  kernel<<<op.m, op.knob("block"), 0, op.stream>>>(op.values.data<float>(), op.indices.data<int>(), op.x.data<float>(),
                                                   op.n, op.k);
}

WAVEFUZZ_TARGET(my_topk, launch).dtypes({"f32"}).range("n", 1, 128).knob("block", {64, 256}).sorted();
