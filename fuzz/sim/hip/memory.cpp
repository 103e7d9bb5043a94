// Allocating, copying and filling. Which way a copy goes follows from its pointers, so its kind is not looked at.
#include <cstring>

#include "fuzz/sim/hip/runtime.h"

using namespace wavefuzz::sim;

namespace {

hipError_t allocate(void** pointer, size_t bytes, MemoryKind kind) {
  return answer(pointer, [&](Runtime& runtime) -> void* {
    if (bytes == 0) return nullptr;
    static constexpr std::array kNames{"a device allocation", "an uncached allocation", "a pinned allocation",
                                       "a managed allocation"};
    Allocation& allocation =
        runtime.context.heap.allocate(bytes, kind, Runtime::device, kNames[static_cast<size_t>(kind)]);
    if (!runtime.checking) allocation.region.unwatch();
    return allocation.data;
  });
}

hipError_t wait_and_free(Runtime& runtime, Allocation& allocation) {
  const hipError_t error = runtime.wait(runtime.streams.pending(allocation.device));
  runtime.context.heap.free(allocation);
  return error;
}

/// Without a stream, it first waits for the device, as hipFree does.
hipError_t release(void* pointer, std::optional<hipStream_t> stream) {
  return api([&](Runtime& runtime) {
    if (pointer == nullptr) return hipSuccess;
    Allocation* allocation = runtime.live_allocation(pointer);
    if (allocation == nullptr || allocation->data != pointer || allocation->adopted()) return hipErrorInvalidValue;
    if (stream) {
      runtime.streams.enqueue(runtime.stream(*stream),
                              {.action = [&runtime, allocation](Agent&) { runtime.context.heap.free(*allocation); }});
      return hipSuccess;
    }
    return wait_and_free(runtime, *allocation);
  });
}

struct Rows {
  size_t width;
  size_t count = 1;
  size_t to_pitch = 0;
  size_t from_pitch = 0;
};

hipError_t copy_rows(void* to, const void* from, Rows rows, hipStream_t stream, bool blocking) {
  return api([&](Runtime& runtime) {
    if (rows.width == 0 || rows.count == 0) return hipSuccess;
    if (to == nullptr || from == nullptr) return hipErrorInvalidValue;
    const auto is_pageable = [&](const void* pointer) {
      return runtime.context.heap.find(reinterpret_cast<uint64_t>(pointer)) == nullptr;
    };
    const auto action = [&runtime, to, rows](const void* source, Agent& agent) {
      for (size_t row = 0; row < rows.count; ++row) {
        copy(runtime.context, agent, static_cast<char*>(to) + row * rows.to_pitch,
             static_cast<const char*>(source) + row * rows.from_pitch, rows.width);
      }
    };
    if (rows.count == 1 && runtime.is_unobserved(to, rows.width) && runtime.is_unobserved(from, rows.width)) {
      std::memmove(to, from, rows.width);
      return hipSuccess;
    }
    // Pageable memory is the caller's again as soon as the call returns.
    blocking = blocking || is_pageable(to);
    Task task{.action = std::bind_front(action, from)};
    if (!blocking && is_pageable(from)) {
      const auto* bytes = static_cast<const char*>(from);
      task.action = [action, kept = std::string(bytes, (rows.count - 1) * rows.from_pitch + rows.width)](Agent& agent) {
        action(kept.data(), agent);
      };
    }
    // ROCm copies between the host and another device's memory on that device's null stream (ihipMemcpyCommand).
    const Allocation* owned = runtime.live_allocation(is_pageable(to) ? from : to);
    if (blocking && (is_pageable(to) || is_pageable(from)) && owned != nullptr &&
        owned->device != runtime.stream(stream).device)
      task.after = {runtime.streams.enqueue(runtime.streams.null_stream(owned->device), {})};
    const auto completion = runtime.streams.enqueue(runtime.stream(stream), std::move(task));
    return blocking ? runtime.wait({completion}) : hipSuccess;
  });
}

template <class T>
hipError_t fill_rows(void* to, T value, Rows rows, hipStream_t stream, bool blocking) {
  return api([&](Runtime& runtime) {
    if (rows.width == 0 || rows.count == 0) return hipSuccess;
    if (runtime.context.heap.find(reinterpret_cast<uint64_t>(to)) == nullptr) return hipErrorInvalidValue;
    if (sizeof(T) == 1 && rows.count == 1 && runtime.is_unobserved(to, rows.width)) {
      std::memset(to, static_cast<int>(value), rows.width);
      return hipSuccess;
    }
    const auto completion =
        runtime.streams.enqueue(runtime.stream(stream), {.action = [&runtime, to, value, rows](Agent& agent) {
                                  for (size_t row = 0; row < rows.count; ++row) {
                                    fill(runtime.context, agent, static_cast<char*>(to) + row * rows.to_pitch,
                                         std::as_bytes(std::span(&value, 1)), rows.width * sizeof(T));
                                  }
                                }});
    return blocking ? runtime.wait({completion}) : hipSuccess;
  });
}

hipError_t find_symbol(const void* symbol, std::byte*& address, size_t& bytes) {
  return api([&](Runtime& runtime) {
    const auto found = runtime.symbols.find(symbol);
    if (found == runtime.symbols.end()) return hipErrorInvalidSymbol;
    const Allocation& allocation = found->second.module->variable(found->second.name, Runtime::device);
    address = allocation.data;
    bytes = allocation.bytes;
    return hipSuccess;
  });
}

/// One of `to` and `from` is null, and stands for the symbol.
hipError_t copy_symbol(const void* symbol, void* to, const void* from, size_t bytes, size_t offset, hipStream_t stream,
                       bool blocking) {
  std::byte* address = nullptr;
  size_t size = 0;
  if (const hipError_t error = find_symbol(symbol, address, size); error != hipSuccess) return error;
  if (offset + bytes > size || to == from) return Runtime::last_error = hipErrorInvalidValue;
  return copy_rows(to != nullptr ? to : address + offset, from != nullptr ? from : address + offset, {bytes}, stream,
                   blocking);
}

}  // namespace

extern "C" {

hipError_t hipMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, MemoryKind::kDevice); }
hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t /*stream*/) { return hipMalloc(pointer, bytes); }
hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate(pointer, bytes, MemoryKind::kHost);
}
hipError_t hipHostAlloc(void** pointer, size_t bytes, unsigned flags) { return hipHostMalloc(pointer, bytes, flags); }
hipError_t hipMallocHost(void** pointer, size_t bytes) { return hipHostMalloc(pointer, bytes, 0); }
hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate(pointer, bytes, MemoryKind::kManaged);
}

hipError_t hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned flags) {
  return allocate(pointer, bytes, flags == hipDeviceMallocDefault ? MemoryKind::kDevice : MemoryKind::kUncached);
}

hipError_t hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 255) / 256 * 256;
  return hipMalloc(pointer, *pitch * height);
}

hipError_t hipFree(void* pointer) { return release(pointer, std::nullopt); }
hipError_t hipFreeAsync(void* pointer, hipStream_t stream) { return release(pointer, stream); }
hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }
hipError_t hipFreeHost(void* pointer) { return hipFree(pointer); }

hipError_t hipHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  return api([&](Runtime& runtime) {
    if (pointer == nullptr || bytes == 0) return hipErrorInvalidValue;
    Allocation* allocation =
        runtime.context.heap.adopt(pointer, bytes, MemoryKind::kRegistered, Runtime::device, "registered host memory");
    if (allocation == nullptr) return hipErrorHostMemoryAlreadyRegistered;
    if (!runtime.checking) allocation->region.unwatch();
    return hipSuccess;
  });
}

hipError_t hipHostUnregister(void* pointer) {
  return api([&](Runtime& runtime) {
    if (pointer == nullptr) return hipErrorInvalidValue;
    Allocation* allocation = runtime.live_allocation(pointer);
    if (allocation == nullptr || allocation->data != pointer || allocation->kind != MemoryKind::kRegistered)
      return hipErrorHostMemoryNotRegistered;
    return wait_and_free(runtime, *allocation);
  });
}

hipError_t hipMemPrefetchAsync(const void* /*pointer*/, size_t /*bytes*/, int /*device*/, hipStream_t /*stream*/) {
  return hipSuccess;
}
hipError_t hipMemAdvise(const void* /*pointer*/, size_t /*bytes*/, hipMemoryAdvise /*advice*/, int /*device*/) {
  return hipSuccess;
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/) {
  return copy_rows(to, from, {bytes}, nullptr, true);
}
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void* from, size_t bytes) {
  return copy_rows(to, from, {bytes}, nullptr, true);
}
hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t bytes) {
  return copy_rows(to, from, {bytes}, nullptr, true);
}
hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes) {
  return copy_rows(to, from, {bytes}, nullptr, true);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy_rows(to, from, {bytes}, stream, false);
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t stream) {
  return copy_rows(to, from, {bytes}, stream, false);
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return copy_rows(to, from, {bytes}, stream, false);
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return copy_rows(to, from, {bytes}, stream, false);
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy_rows(to, from, {bytes}, stream, true);
}

hipError_t hipMemcpyPeer(void* to, int /*to_device*/, const void* from, int /*from_device*/, size_t bytes) {
  return copy_rows(to, from, {bytes}, nullptr, true);
}

hipError_t hipMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/, size_t bytes,
                              hipStream_t stream) {
  return copy_rows(to, from, {bytes}, stream, false);
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       hipMemcpyKind /*kind*/) {
  return copy_rows(to, from, {width, height, to_pitch, from_pitch}, nullptr, true);
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy_rows(to, from, {width, height, to_pitch, from_pitch}, stream, false);
}

hipError_t hipMemset(void* to, int value, size_t bytes) {
  return fill_rows(to, static_cast<uint8_t>(value), {bytes}, nullptr, true);
}
hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t count) {
  return fill_rows(to, value, {count}, nullptr, true);
}
hipError_t hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count) {
  return fill_rows(to, value, {count}, nullptr, true);
}
hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count) {
  return fill_rows(to, value, {count}, nullptr, true);
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t stream) {
  return fill_rows(to, value, {count}, stream, false);
}
hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream) {
  return fill_rows(to, value, {count}, stream, false);
}
hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  return fill_rows(to, value, {count}, stream, false);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return fill_rows(to, static_cast<uint8_t>(value), {bytes}, stream, false);
}

hipError_t hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_rows(to, static_cast<uint8_t>(value), {width, height, pitch}, nullptr, true);
}

hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, hipStream_t stream) {
  return fill_rows(to, static_cast<uint8_t>(value), {width, height, pitch}, stream, false);
}

hipError_t hipGetSymbolAddress(void** pointer, const void* symbol) {
  size_t bytes = 0;
  return find_symbol(symbol, *reinterpret_cast<std::byte**>(pointer), bytes);
}

hipError_t hipGetSymbolSize(size_t* bytes, const void* symbol) {
  std::byte* address = nullptr;
  return find_symbol(symbol, address, *bytes);
}

hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             hipMemcpyKind /*kind*/) {
  return copy_symbol(symbol, nullptr, from, bytes, offset, nullptr, true);
}

hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                  hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy_symbol(symbol, nullptr, from, bytes, offset, stream, false);
}

hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind /*kind*/) {
  return copy_symbol(symbol, to, nullptr, bytes, offset, nullptr, true);
}

hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind /*kind*/,
                                    hipStream_t stream) {
  return copy_symbol(symbol, to, nullptr, bytes, offset, stream, false);
}

}  // extern "C"
