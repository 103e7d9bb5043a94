// Reserved address ranges with memory mapped into them. Mappings that touch form one allocation. Two mappings of one
// handle show the same bytes, but the race check takes them for different memory.
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <map>

#include "fuzz/sim/hip/runtime.h"

using namespace wavefuzz::sim;

namespace {

constexpr size_t kGranularity = 4096;
constexpr int kUnbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// Shared pages, which stay for as long as they are mapped anywhere.
struct Handle {
  void* pages;
  size_t bytes;
  int device;
};

/// By start, the size of each reserved range.
std::map<std::byte*, size_t>& ranges() {
  static auto& known = *new std::map<std::byte*, size_t>;
  return known;
}

bool is_reserved(std::byte* start, size_t bytes) {
  auto range = ranges().upper_bound(start);
  if (range == ranges().begin() || bytes == 0 || bytes % kGranularity != 0) return false;
  --range;
  return start + bytes <= range->first + range->second;
}

/// Frees the allocation of the mappings around `address`, and returns its extent.
std::span<std::byte> dissolve(Runtime& runtime, std::byte* address) {
  Allocation* allocation = runtime.live_allocation(address);
  if (allocation == nullptr || allocation->kind != MemoryKind::kMapped) return {};
  runtime.context.heap.free(*allocation);
  return {allocation->data, allocation->bytes};
}

void form(Runtime& runtime, std::byte* start, const std::byte* end, int device) {
  if (start == end) return;
  Allocation* allocation = runtime.context.heap.adopt(start, end - start, MemoryKind::kMapped, device, "mapped memory");
  if (allocation == nullptr) throw Unsupported("the executor does not support mapping over mapped memory");
  if (!runtime.checking) allocation->region.unwatch();
}

}  // namespace

extern "C" {

hipError_t hipMemGetAllocationGranularity(size_t* granularity, const hipMemAllocationProp* /*properties*/,
                                          hipMemAllocationGranularity_flags /*option*/) {
  return answer(granularity, [](Runtime&) { return kGranularity; });
}

hipError_t hipMemAddressReserve(void** pointer, size_t bytes, size_t alignment, void* /*hint*/,
                                unsigned long long /*flags*/) {
  return api([&](Runtime&) {
    alignment = std::max(alignment, kGranularity);
    if (pointer == nullptr || bytes == 0 || bytes % kGranularity != 0 || !std::has_single_bit(alignment))
      return hipErrorInvalidValue;
    void* wide = mmap(nullptr, bytes + alignment, PROT_NONE, kUnbacked, -1, 0);
    if (wide == MAP_FAILED) return hipErrorOutOfMemory;
    const size_t skipped = -reinterpret_cast<uintptr_t>(wide) & (alignment - 1);
    std::byte* start = static_cast<std::byte*>(wide) + skipped;
    if (skipped != 0) munmap(wide, skipped);
    munmap(start + bytes, alignment - skipped);
    ranges()[start] = bytes;
    *pointer = start;
    return hipSuccess;
  });
}

hipError_t hipMemAddressFree(void* pointer, size_t bytes) {
  return api([&](Runtime&) {
    const auto range = ranges().find(static_cast<std::byte*>(pointer));
    if (range == ranges().end() || range->second != bytes) return hipErrorInvalidValue;
    ranges().erase(range);
    munmap(pointer, bytes);
    return hipSuccess;
  });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes, const hipMemAllocationProp* properties,
                        unsigned long long /*flags*/) {
  return api([&](Runtime&) {
    if (properties == nullptr || properties->location.id < 0 || properties->location.id >= device_count())
      return hipErrorInvalidValue;
    if (handle == nullptr || bytes == 0 || bytes % kGranularity != 0) return hipErrorInvalidValue;
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return hipErrorOutOfMemory;
    *handle = reinterpret_cast<hipMemGenericAllocationHandle_t>(
        std::make_unique<Handle>(pages, bytes, properties->location.id).release());
    return hipSuccess;
  });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  if (handle == nullptr) return Runtime::last_error = hipErrorInvalidValue;
  const std::unique_ptr<Handle> owner(reinterpret_cast<Handle*>(handle));
  munmap(owner->pages, owner->bytes);
  return hipSuccess;
}

hipError_t hipMemMap(void* pointer, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle,
                     unsigned long long /*flags*/) {
  return api([&](Runtime& runtime) {
    auto* start = static_cast<std::byte*>(pointer);
    const auto* source = reinterpret_cast<const Handle*>(handle);
    if (source == nullptr || offset != 0 || bytes > source->bytes || !is_reserved(start, bytes) ||
        runtime.live_allocation(start) != nullptr)
      return hipErrorInvalidValue;
    // With an old size of zero, mremap makes a second mapping of the same pages.
    if (mremap(source->pages, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
      return hipErrorInvalidValue;
    const size_t before = dissolve(runtime, start - 1).size();
    form(runtime, start - before, start + bytes + dissolve(runtime, start + bytes).size(), source->device);
    return hipSuccess;
  });
}

hipError_t hipMemUnmap(void* pointer, size_t bytes) {
  return api([&](Runtime& runtime) {
    auto* start = static_cast<std::byte*>(pointer);
    const Allocation* allocation = runtime.live_allocation(start);
    if (!is_reserved(start, bytes) || allocation == nullptr || start + bytes > allocation->data + allocation->bytes)
      return hipErrorInvalidValue;
    const int device = allocation->device;
    const std::span whole = dissolve(runtime, start);
    form(runtime, whole.data(), start, device);
    form(runtime, start + bytes, whole.data() + whole.size(), device);
    return mmap(start, bytes, PROT_NONE, kUnbacked | MAP_FIXED, -1, 0) != MAP_FAILED ? hipSuccess
                                                                                     : hipErrorInvalidValue;
  });
}

// Every device can reach all memory.
hipError_t hipMemSetAccess(void* /*pointer*/, size_t /*bytes*/, const hipMemAccessDesc* /*access*/, size_t /*count*/) {
  return hipSuccess;
}

}  // extern "C"
