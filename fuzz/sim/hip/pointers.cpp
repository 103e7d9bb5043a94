// What a pointer points to, and handles that pass it between ranks.
#include <cstring>

#include "fuzz/sim/hip/runtime.h"

using namespace wavefuzz::sim;

namespace {

/// hipPointerAttribute_t, whose first member changed its name and its values with HIP 6.
struct Attributes {
  int type;
  int device;
  void* device_pointer;
  void* host_pointer;
  int managed;
  unsigned flags;
};

bool is_on_host(const Allocation& allocation) {
  return allocation.kind == MemoryKind::kHost || allocation.kind == MemoryKind::kManaged ||
         allocation.kind == MemoryKind::kRegistered;
}

/// hipMemoryTypeHost or hipMemoryTypeDevice.
int memory_type(const Runtime& runtime, const Allocation& allocation) {
  return (runtime.hip_major >= 6 ? 1 : 0) + (is_on_host(allocation) ? 0 : 1);
}

template <class T>
hipError_t write_to(void* data, T value) {
  std::memcpy(data, static_cast<const void*>(&value), sizeof(T));
  return hipSuccess;
}

}  // namespace

extern "C" {

hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned /*flags*/) {
  return answer(device, [&](Runtime&) { return host; });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t pointer) {
  return api([&](Runtime& runtime) {
    const Allocation* allocation = runtime.live_allocation(pointer);
    if (allocation == nullptr) return hipErrorNotFound;
    if (base != nullptr) *base = allocation->data;
    if (bytes != nullptr) *bytes = allocation->bytes;
    return hipSuccess;
  });
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return api([&](Runtime& runtime) {
    if (attributes == nullptr || pointer == nullptr) return hipErrorInvalidValue;
    const Allocation* allocation = runtime.live_allocation(pointer);
    // Only HIP 6 has hipMemoryTypeUnregistered (0) and hipMemoryTypeManaged (3).
    const bool recent = runtime.hip_major >= 6;
    if (allocation == nullptr)
      return recent ? write_to(attributes, Attributes{0, hipInvalidDeviceId, nullptr, nullptr, 0, 0})
                    : hipErrorInvalidValue;
    void* same = const_cast<void*>(pointer);
    const bool managed = allocation->kind == MemoryKind::kManaged;
    return write_to(attributes,
                    Attributes{managed && recent ? 3 : memory_type(runtime, *allocation), allocation->device, same,
                               is_on_host(*allocation) ? same : nullptr, managed ? 1 : 0, 0});
  });
}

// The sizes of the answers are those of ihipPointerGetAttributes in ROCm's runtime.
hipError_t hipPointerGetAttribute(void* data, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  return api([&](Runtime& runtime) {
    const Allocation* allocation = runtime.live_allocation(pointer);
    if (data == nullptr || allocation == nullptr) return hipErrorInvalidValue;
    switch (attribute) {
      case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: return write_to(data, memory_type(runtime, *allocation));
      case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return write_to(data, pointer);
      case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
        return is_on_host(*allocation) ? write_to(data, pointer) : hipErrorInvalidValue;
      case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return write_to(data, allocation->kind == MemoryKind::kManaged);
      case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return write_to(data, allocation->device);
      case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return write_to(data, allocation->data);
      case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return write_to(data, static_cast<uint32_t>(allocation->bytes));
      case HIP_POINTER_ATTRIBUTE_MAPPED: return write_to(data, true);
      default: throw Unsupported("the executor does not support the pointer attribute " + std::to_string(attribute));
    }
  });
}

// All ranks live in one process, so a handle holds the pointer itself.
hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t* handle, void* pointer) {
  return api([&](Runtime& runtime) {
    if (handle == nullptr || runtime.live_allocation(pointer) == nullptr) return hipErrorInvalidValue;
    *handle = {};
    return write_to(handle->reserved, pointer);
  });
}

hipError_t hipIpcOpenMemHandle(void** pointer, hipIpcMemHandle_t handle, unsigned /*flags*/) {
  return api([&](Runtime& runtime) {
    void* held = nullptr;
    std::memcpy(static_cast<void*>(&held), handle.reserved, sizeof held);
    if (pointer == nullptr || runtime.live_allocation(held) == nullptr) return hipErrorInvalidValue;
    *pointer = held;
    return hipSuccess;
  });
}

hipError_t hipIpcCloseMemHandle(void* pointer) {
  return pointer != nullptr ? hipSuccess : Runtime::last_error = hipErrorInvalidValue;
}

}  // extern "C"
