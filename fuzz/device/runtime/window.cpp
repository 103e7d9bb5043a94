#include "fuzz/device/window.h"

#include "fuzz/device/runtime/require.h"
#ifdef __HIP_PLATFORM_NVIDIA__
#include "fuzz/device/runtime/cuda_virtual_memory.h"
#endif

namespace wavefuzz {

struct Window::Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (created) succeeds(hipMemRelease(memory));
  }

  hipMemGenericAllocationHandle_t memory{};
  bool created = false;
};

std::unique_ptr<Window> Window::reserve(int64_t granules) {
  // One more, since not every runtime heeds the alignment that it is given.
  const int64_t bytes = (granules + 1) * kGranuleBytes;
  void* reserved = nullptr;
  if (!succeeds(hipMemAddressReserve(&reserved, bytes, 0, nullptr, 0)) || reserved == nullptr) return nullptr;
  return std::unique_ptr<Window>(new Window(reserved, bytes));
}

Window::Window(void* reserved, int64_t bytes)
    : reserved_(reserved),
      bytes_(bytes),
      start_(static_cast<std::byte*>(reserved) + -reinterpret_cast<uintptr_t>(reserved) % kGranuleBytes) {}

Window::~Window() {
  while (!mapped_.empty()) unmap(mapped_.begin()->first);
  succeeds(hipMemAddressFree(reserved_, bytes_));
}

bool Window::map(int64_t granule, int card, std::span<const int> users) {
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  properties.location.id = card;
  size_t unit = 0;
  if (!succeeds(hipMemGetAllocationGranularity(&unit, &properties, hipMemAllocationGranularityMinimum)) || unit == 0 ||
      kGranuleBytes % unit != 0)
    return false;
  const auto handle = std::make_shared<Handle>();
  handle->created = succeeds(hipMemCreate(&handle->memory, kGranuleBytes, &properties, 0));
  return handle->created && attach(granule, handle, users);
}

bool Window::alias(int64_t granule, const Window& other, int64_t its_granule, std::span<const int> users) {
  return attach(granule, other.mapped_.at(its_granule), users);
}

bool Window::attach(int64_t granule, std::shared_ptr<const Handle> handle, std::span<const int> users) {
  if (!succeeds(hipMemMap(at(granule), kGranuleBytes, 0, handle->memory, 0))) return false;
  mapped_[granule] = std::move(handle);
  std::vector<hipMemAccessDesc> access(users.size());
  for (size_t i = 0; i < users.size(); ++i) {
    access[i].location.type = hipMemLocationTypeDevice;
    access[i].location.id = users[i];
    access[i].flags = hipMemAccessFlagsProtReadWrite;
  }
  if (succeeds(hipMemSetAccess(at(granule), kGranuleBytes, access.data(), access.size()))) return true;
  unmap(granule);
  return false;
}

void Window::unmap(int64_t granule) {
  const auto found = mapped_.find(granule);
  if (found == mapped_.end()) return;
  succeeds(hipMemUnmap(at(granule), kGranuleBytes));
  mapped_.erase(found);
}

}  // namespace wavefuzz
