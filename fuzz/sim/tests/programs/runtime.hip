// The HIP calls beyond allocating, copying and launching.
#include <chrono>
#include <thread>

#include "check.h"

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

__managed__ int shared_with_host[2] = {3, 4};
__global__ void add_managed() { shared_with_host[0] += shared_with_host[1]; }

void pointers() {
  add_managed<<<1, 1>>>();
  GIVES(hipSuccess, hipDeviceSynchronize());
  CHECK(shared_with_host[0] == 7, "in a managed variable\n");

  const Buffer<int> buffer(8);
  hipPointerAttribute_t attributes;
  GIVES(hipSuccess, hipPointerGetAttributes(&attributes, buffer + 3));
  CHECK(attributes.devicePointer == buffer + 3 && attributes.hostPointer == nullptr, "of device memory\n");
  GIVES(hipSuccess, hipPointerGetAttributes(&attributes, shared_with_host));
  CHECK(attributes.isManaged && attributes.hostPointer == shared_with_host, "of managed memory\n");
  hipMemoryType type;
  void* start = nullptr;
  GIVES(hipSuccess, hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, buffer));
  GIVES(hipSuccess, hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, buffer + 3));
  CHECK(type == hipMemoryTypeDevice && start == buffer, "one at a time\n");

  hipIpcMemHandle_t handle;
  GIVES(hipErrorInvalidValue, hipIpcGetMemHandle(&handle, &handle));
  GIVES(hipSuccess, hipIpcGetMemHandle(&handle, buffer));
  GIVES(hipSuccess, hipSetDevice(1));
  GIVES(hipSuccess, hipIpcOpenMemHandle(&start, handle, hipIpcMemLazyEnablePeerAccess));
  GIVES(hipSuccess, hipMemsetD32(start, 6, 8));
  GIVES(hipSuccess, hipIpcCloseMemHandle(start));
  GIVES(hipSuccess, hipSetDevice(0));
  twice<<<1, 8>>>(buffer);
  GIVES(hipSuccess, hipSetDevice(1));
  CHECK(buffer.read() == std::vector(8, 12), "through a handle, and read with another device current\n");
  GIVES(hipSuccess, hipSetDevice(0));
}

__global__ void unmapped(int* value) {
  *value = 0;  // finds: out-of-bounds
}

void virtual_memory() {
  hipMemAllocationProp properties{};
  size_t page = 0;
  char* range = nullptr;
  hipMemGenericAllocationHandle_t handle;
  GIVES(hipSuccess, hipMemGetAllocationGranularity(&page, &properties, hipMemAllocationGranularityMinimum));
  GIVES(hipSuccess, hipMemAddressReserve(reinterpret_cast<void**>(&range), 3 * page, 0, nullptr, 0));
  GIVES(hipSuccess, hipMemCreate(&handle, page, &properties, 0));
  for (const size_t index : {0, 2, 1}) GIVES(hipSuccess, hipMemMap(range + index * page, page, 0, handle, 0));
  GIVES(hipSuccess, hipMemRelease(handle));
  GIVES(hipSuccess, hipMemsetD32(range + page - 4, 21, 2));
  twice<<<1, 2>>>(reinterpret_cast<int*>(range + 2 * page - 4));
  GIVES(hipSuccess, hipDeviceSynchronize());
  GIVES(hipSuccess, hipMemUnmap(range + page, page));
  int first = 0;
  GIVES(hipSuccess, hipMemcpy(&first, range, sizeof first, hipMemcpyDeviceToHost));
  CHECK(first == 42, "through another mapping\n");
  unmapped<<<1, 1>>>(reinterpret_cast<int*>(range + page));
  GIVES(hipSuccess, hipDeviceSynchronize());
  for (const size_t index : {0, 2}) GIVES(hipSuccess, hipMemUnmap(range + index * page, page));
  GIVES(hipSuccess, hipMemAddressFree(range, 3 * page));
}

__global__ void await(volatile int* flag, long long* time) {
  while (*flag == 0) {
  }
  *time = clock64();
}

void late_host_thread() {
  int* flag = nullptr;
  GIVES(hipSuccess, hipHostMalloc(&flag, sizeof *flag));
  *flag = 0;
  const Buffer<long long> times(3);
  for (const int i : {0, 1, 2}) await<<<1, 1>>>(flag, times + i);
  const std::jthread late([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
  });
  const std::vector<long long> read = times.read();
  CHECK(read[0] < read[1] && read[1] < read[2], "the clock must go on from launch to launch\n");
}

int main() {
  late_host_thread();
  pointers();
  virtual_memory();
  modules();
  registered_memory();
}
