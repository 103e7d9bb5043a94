// Kernels of IEEE operations, shuffles and barriers alone. Without contraction, every device with waves of 32 must give
// the same bits.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

using wavefuzz::DType;

template <class T>
__global__ void normalize(T* out, const T* x, const T* weight, int n, float eps) {
  __shared__ float partial[32];
  x += blockIdx.x * n;
  out += blockIdx.x * n;
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += float(x[i]) * float(x[i]);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor(sum, distance);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (int wave = 0; wave < blockDim.x / 32; ++wave) sum += partial[wave];
  const float root = sqrtf(sum / float(n) + eps);
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = T(float(x[i]) / root * float(weight[i]));
}

template <class T>
static void launch_normalize(const wavefuzz::RmsNorm& op) {
  normalize<<<op.m, op.knob("block"), 0, op.stream>>>(op.out.data<T>(), op.x.data<T>(), op.weight.data<T>(), op.n,
                                                      op.eps);
}

static void rmsnorm(const wavefuzz::RmsNorm& op) {
  op.x.dtype == DType::kF16 ? launch_normalize<__half>(op) : launch_normalize<float>(op);
}
WAVEFUZZ_TARGET(ieee_rmsnorm, rmsnorm)
    .dtypes({"f16", "f32"})
    .range("m", 1, 8)
    .range("n", 1, 2048)
    .knob("block", {32, 96, 256});

constexpr int kTile = 16;

template <class T>
__global__ void multiply(T* c, wavefuzz::Tensor a, wavefuzz::Tensor b, int m, int n, int k) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  const auto at = [](const wavefuzz::Tensor& matrix, int i, int j) {
    if (i >= matrix.rows || j >= matrix.columns) return 0.0F;
    return float(static_cast<const T*>(matrix.pointer)[i * matrix.row_stride + j * matrix.column_stride]);
  };
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    a_tile[threadIdx.y][threadIdx.x] = at(a, row, first + threadIdx.x);
    b_tile[threadIdx.y][threadIdx.x] = at(b, first + threadIdx.y, column);
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a_tile[threadIdx.y][i] * b_tile[i][threadIdx.x];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = T(sum);
}

template <class T>
static void launch_multiply(const wavefuzz::Gemm& op) {
  const dim3 grid((op.n + kTile - 1) / kTile, (op.m + kTile - 1) / kTile);
  multiply<<<grid, dim3(kTile, kTile), 0, op.stream>>>(op.c.data<T>(), op.a, op.b, op.m, op.n, op.k);
}

static void gemm(const wavefuzz::Gemm& op) {
  op.a.dtype == DType::kF16 ? launch_multiply<__half>(op) : launch_multiply<float>(op);
}
WAVEFUZZ_TARGET(ieee_gemm, gemm).dtypes({"f16", "f32"}).range("m", 1, 40).range("n", 1, 40).range("k", 1, 100);
