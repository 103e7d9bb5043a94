// Reserved device addresses, with memory mapped into some of their granules. An access to any other faults.
#pragma once

#include <span>

#include "fuzz/device/device.h"

namespace wavefuzz {

/// Functions fail if the runtime has no virtual memory, or no more of it.
class Window {
 public:
  /// Null on failure.
  static std::unique_ptr<Window> reserve(int64_t granules);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  [[nodiscard]] std::byte* at(int64_t granule) const { return start_ + granule * kGranuleBytes; }

  /// Maps new memory of `card`, which all of `users` may read and write.
  bool map(int64_t granule, int card, std::span<const int> users);
  /// Maps the memory that `other` has at `its_granule`.
  bool alias(int64_t granule, const Window& other, int64_t its_granule, std::span<const int> users);
  /// No queued work may need it.
  void unmap(int64_t granule);

 private:
  struct Handle;
  Window(void* reserved, int64_t bytes);
  bool attach(int64_t granule, std::shared_ptr<const Handle> handle, std::span<const int> users);

  void* reserved_;
  int64_t bytes_;
  std::byte* start_;
  std::map<int64_t, std::shared_ptr<const Handle>> mapped_;
};

}  // namespace wavefuzz
