// A PyTorch extension. With -DSTEP=64 its kernel skips half of a wide row.
#include <ATen/cuda/CUDAContext.h>
#include <cublas_v2.h>

#include "checks.h"

#ifndef STEP
#define STEP 32
#endif

namespace extension {

template <class scalar_t>
__global__ void norm_kernel(scalar_t* out, const scalar_t* x, const scalar_t* weight, Shape shape, float eps) {
  const int64_t row = static_cast<int64_t>(blockIdx.x) * shape.columns;
  at::opmath_type<scalar_t> sum = 0;
  for (int i = threadIdx.x; i < shape.columns; i += C10_WARP_SIZE) sum += x[row + i] * static_cast<float>(x[row + i]);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  const float scale = rsqrtf(sum / shape.columns + eps);
  for (int i = threadIdx.x; i < shape.columns; i += STEP) out[row + i] = x[row + i] * scale * weight[i];
}

__global__ void noise_kernel(float* out) { out[0] = at::cuda::philox::next(); }

void norm(torch::Tensor& out, const torch::Tensor& x, const torch::Tensor& weight, double eps) {
  CHECK_INPUT(x);
  check_matrix(x);
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "norm", [&] {
    norm_kernel<scalar_t><<<x.size(0), 32, 0, at::cuda::getCurrentCUDAStream()>>>(
        out.data_ptr<scalar_t>(), x.data_ptr<scalar_t>(), weight.data_ptr<scalar_t>(), Shape(x), eps);
  });
}

// This compiles until norm() is left out.
void norm_in_place(torch::Tensor& x, const torch::Tensor& weight) { norm(x, x, weight, 1e-6); }

void log_from_another_file();
void greet() { log_from_another_file(); }

}  // namespace extension

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("norm", &extension::norm); }
