// GEMM through square tiles in shared memory, with nothing but portable HIP.
#include "../../../kernels/common/numbers.h"

using namespace kernels;

constexpr int kTile = 16;

__global__ void kernel(float* c, const float* a, const float* b, int m, int n, int k) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    b_tile[y][x] = column < n && first + y < k ? b[(first + y) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}

static void launch(const wavefuzz::Gemm& op) {
  kernel<<<dim3(divide_up(op.n, kTile), divide_up(op.m, kTile)), dim3(kTile, kTile), 0, op.stream>>>(
      op.c.data<float>(), op.a.data<float>(), op.b.data<float>(), op.m, op.n, op.k);
}

WAVEFUZZ_TARGET(textbook_gemm, launch).dtypes({"f32"});
