// The HIP calls beyond allocating, copying and launching.
#include <string>

#include "check.h"

#define GIVES(expected, call) CHECK((call) == (expected), "%s\n", hipGetErrorName(hipGetLastError()))

constexpr const char* kModule = R"(
target triple = "amdgcn-amd-amdhsa"
@bias = addrspace(1) externally_initialized global i32 5
define amdgpu_kernel void @add(i8 %small, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %bias = load i32, ptr addrspace(1) @bias
  %wide = zext i8 %small to i32
  %both = add i32 %bias, %wide
  %sum = add i32 %both, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %place
  ret void
})";

void modules() {
  hipModule_t module;
  hipFunction_t function;
  GIVES(hipErrorFileNotFound, hipModuleLoad(&module, "no such file"));
  GIVES(hipSuccess, hipModuleLoadData(&module, kModule));
  GIVES(hipErrorNotFound, hipModuleGetFunction(&function, module, "bias"));
  GIVES(hipSuccess, hipModuleGetFunction(&function, module, "add"));

  const Buffer<int> out(3);
  struct {
    char small;
    int* out;
  } packed{10, out};
  void* list[] = {&packed.small, &packed.out};
  GIVES(hipSuccess, hipModuleLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, nullptr, list, nullptr));
  CHECK(out.read() == std::vector({15, 16, 17}), "from a list of arguments\n");

  hipDeviceptr_t bias;
  size_t bytes = 0;
  GIVES(hipSuccess, hipModuleGetGlobal(&bias, &bytes, module, "bias"));
  GIVES(hipSuccess, hipMemset(bias, 0, bytes));
  bytes = sizeof packed;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   HIP_LAUNCH_PARAM_END};
  GIVES(hipSuccess, hipModuleLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, nullptr, nullptr, extra));
  GIVES(hipSuccess, hipModuleUnload(module));
  CHECK(out.read() == std::vector({10, 11, 12}), "from packed arguments\n");
  GIVES(hipErrorInvalidHandle, hipModuleGetFunction(&function, module, "add"));
}

__global__ void twice(int* values) { values[threadIdx.x] *= 2; }
__global__ void overrun(int* values) {
  values[threadIdx.x] = 0;  // finds: out-of-bounds
}

void registered_memory() {
  std::vector values{1, 2, 3, 4};
  GIVES(hipSuccess, hipHostRegister(values.data(), 3 * sizeof(int), hipHostRegisterDefault));
  GIVES(hipErrorHostMemoryAlreadyRegistered, hipHostRegister(&values[2], 2 * sizeof(int), hipHostRegisterDefault));
  twice<<<1, 3>>>(values.data());
  GIVES(hipSuccess, hipDeviceSynchronize());
  CHECK(values == std::vector({2, 4, 6, 4}), "in registered memory\n");
  overrun<<<1, 4>>>(values.data());
  GIVES(hipSuccess, hipHostUnregister(values.data()));
  CHECK(values == std::vector({0, 0, 0, 4}), "beside registered memory\n");
  GIVES(hipErrorHostMemoryNotRegistered, hipHostUnregister(values.data()));
}

int main() {
  modules();
  registered_memory();
}
