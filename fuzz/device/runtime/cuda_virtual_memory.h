// HIP's virtual memory calls in terms of CUDA's driver, whose runtime has none. The driver is looked up when it is
// needed, so that a worker starts, and can say so, on a machine without one.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

namespace wavefuzz {

using hipMemAccessDesc = CUmemAccessDesc;
using hipMemAllocationProp = CUmemAllocationProp;
using hipMemGenericAllocationHandle_t = CUmemGenericAllocationHandle;

// NOLINTBEGIN(readability-identifier-naming)
inline constexpr auto hipMemAccessFlagsProtReadWrite = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
inline constexpr auto hipMemAllocationGranularityMinimum = CU_MEM_ALLOC_GRANULARITY_MINIMUM;
inline constexpr auto hipMemAllocationTypePinned = CU_MEM_ALLOCATION_TYPE_PINNED;
inline constexpr auto hipMemLocationTypeDevice = CU_MEM_LOCATION_TYPE_DEVICE;

/// The driver's error codes are the runtime's.
template <class Function, class... Arguments>
cudaError_t call_driver(const char* name, Arguments... arguments) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto function = reinterpret_cast<Function*>(kDriver != nullptr ? dlsym(kDriver, name) : nullptr);
  return function != nullptr ? static_cast<cudaError_t>(function(arguments...)) : cudaErrorNotSupported;
}

#define WAVEFUZZ_DRIVER(name, ...) call_driver<decltype(name)>(#name, __VA_ARGS__)

inline CUdeviceptr number_of(void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

inline cudaError_t hipMemGetAllocationGranularity(size_t* granularity, const hipMemAllocationProp* properties,
                                                  CUmemAllocationGranularity_flags option) {
  return WAVEFUZZ_DRIVER(cuMemGetAllocationGranularity, granularity, properties, option);
}
inline cudaError_t hipMemAddressReserve(void** pointer, size_t bytes, size_t alignment, void* hint, uint64_t flags) {
  return WAVEFUZZ_DRIVER(cuMemAddressReserve, reinterpret_cast<CUdeviceptr*>(pointer), bytes, alignment,
                         number_of(hint), flags);
}
inline cudaError_t hipMemAddressFree(void* pointer, size_t bytes) {
  return WAVEFUZZ_DRIVER(cuMemAddressFree, number_of(pointer), bytes);
}
inline cudaError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                                const hipMemAllocationProp* properties, uint64_t flags) {
  return WAVEFUZZ_DRIVER(cuMemCreate, handle, bytes, properties, flags);
}
inline cudaError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return WAVEFUZZ_DRIVER(cuMemRelease, handle);
}
inline cudaError_t hipMemMap(void* pointer, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle,
                             uint64_t flags) {
  return WAVEFUZZ_DRIVER(cuMemMap, number_of(pointer), bytes, offset, handle, flags);
}
inline cudaError_t hipMemUnmap(void* pointer, size_t bytes) {
  return WAVEFUZZ_DRIVER(cuMemUnmap, number_of(pointer), bytes);
}
inline cudaError_t hipMemSetAccess(void* pointer, size_t bytes, const hipMemAccessDesc* access, size_t count) {
  return WAVEFUZZ_DRIVER(cuMemSetAccess, number_of(pointer), bytes, access, count);
}
// NOLINTEND(readability-identifier-naming)

#undef WAVEFUZZ_DRIVER

}  // namespace wavefuzz
