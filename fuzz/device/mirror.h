// A tensor in device memory, with its image on the host. Poison lies before it, after it and in its stride padding:
//
//   | guard | offset | row 0 | padding | row 1 | padding | ... | last row | guard |
//
// Where the padding is long, only a guard's length at each of its ends is poisoned and mirrored.
#pragma once

#include <memory>

#include "fuzz/device/device.h"
#include "reference/op.h"

namespace wavefuzz {

class Mirror {
 public:
  static constexpr int64_t kGuardBytes = 256;

  /// Takes on a new shape, in the memory that it has if that is enough. False if the card has no room.
  bool assign(const TensorSpec& spec, int card);
  /// Sends `image.before` if the tensor is generated, and otherwise poison or zeros.
  void upload(uint8_t poison, bool first_call);
  void download();

  [[nodiscard]] std::byte* address() const { return memory_.get() + lead(); }
  [[nodiscard]] bool sparse() const { return image.pitch != image.spec.stride_bytes(); }

  Image image{};

 private:
  class HostBuffer {
   public:
    std::byte* reserve(int64_t bytes);

   private:
    std::unique_ptr<std::byte[]> bytes_;  // NOLINT(modernize-avoid-c-arrays): a vector would write every page.
    int64_t size_ = 0;
  };

  [[nodiscard]] int64_t lead() const { return kGuardBytes + image.spec.offset_bytes; }
  /// Calls `visit(device address, offset from the image's first row, bytes)` for each mirrored stretch.
  template <class Visit>
  void for_each_stretch(Visit visit) const;

  DeviceMemory memory_;
  int64_t capacity_ = 0;
  int card_ = 0;
  HostBuffer before_;
  HostBuffer after_;
};

/// The tensor as a launcher sees it.
Tensor view_of(const TensorSpec& spec, void* pointer);

}  // namespace wavefuzz
