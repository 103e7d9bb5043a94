// cuBLAS as a target that is none of ours. Link it with -lcublas.
#include <cublas_v2.h>
#include <wavefuzz/wavefuzz.h>

#include <stdexcept>

using wavefuzz::DType;
using wavefuzz::Tensor;

static cudaDataType type_of(const Tensor& tensor) {
  return tensor.dtype == DType::kF16 ? CUDA_R_16F : tensor.dtype == DType::kBf16 ? CUDA_R_16BF : CUDA_R_32F;
}

static void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

static cublasHandle_t create_handle() {
  cublasHandle_t handle = nullptr;
  require(cublasCreate(&handle));
  require(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  return handle;
}

/// cuBLAS is column-major, so it computes the transpose: c' = b' a'.
static void launch(const wavefuzz::Gemm& op) {
  static const cublasHandle_t handle = create_handle();
  const auto by_rows = [](const Tensor& matrix) {
    return matrix.column_stride == 1 && matrix.row_stride >= matrix.columns;
  };
  const auto operation = [&](const Tensor& matrix) { return by_rows(matrix) ? CUBLAS_OP_N : CUBLAS_OP_T; };
  const auto leading = [&](const Tensor& matrix) {
    return int(by_rows(matrix) ? matrix.row_stride : matrix.column_stride);
  };
  require(cublasSetStream(handle, op.stream));
  require(cublasGemmEx(handle, operation(op.b), operation(op.a), op.n, op.m, op.k, &op.alpha, op.b.data(),
                       type_of(op.b), leading(op.b), op.a.data(), type_of(op.a), leading(op.a), &op.beta, op.c.data(),
                       type_of(op.c), leading(op.c), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

WAVEFUZZ_TARGET(cublas_gemm, launch)
    .dtypes({"f16", "bf16", "f32"})
    .a_layouts({"row", "column"})
    .b_layouts({"row", "column"})
    .range("m", 1, 2048)
    .range("n", 1, 2048)
    .range("k", 1, 8192)
    .alpha_beta()
    .strided()
    .range("row_stride", 1, 1 << 14);
