// A tensor in device memory, with its image on the host. Poison lies before it, after it and in its stride padding:
//
//   | lead | row 0 | padding | row 1 | padding | ... | last row | tail |
//
// Where the padding is long, only a guard's length at each of its ends is poisoned and mirrored. A fence is an unmapped
// page in place of the lead or the tail, as close to the tensor as its alignment allows.
#pragma once

#include "reference/op.h"

namespace wavefuzz {

enum class Fence : uint8_t { kNone, kAfter, kBefore };

struct Mirror {
  /// Also the alignment that a tensor's offset is counted from.
  static constexpr int64_t kGuardBytes = 256;

  Mirror(const TensorSpec& spec, int own_card, Fence own_fence, uint8_t own_poison);

  [[nodiscard]] bool sparse() const { return image.pitch != image.spec.stride_bytes(); }
  /// From the lead to the tail.
  [[nodiscard]] int64_t device_bytes() const { return lead + image.spec.span_bytes() + tail; }
  [[nodiscard]] int64_t host_bytes() const {
    return lead + (image.spec.rows - 1) * image.pitch + image.spec.row_bytes() + tail;
  }

  /// Calls `visit(offset on the device, offset on the host, bytes)` for each mirrored stretch. Both count from row 0.
  template <class Visit>
  void for_each_stretch(Visit visit) const {
    if (!sparse()) return visit(-lead, -lead, device_bytes());
    const TensorSpec& spec = image.spec;
    for (int64_t row = 0; row < spec.rows; ++row) {
      const int64_t before = row == 0 ? lead : kGuardBytes;
      visit(row * spec.stride_bytes() - before, row * image.pitch - before,
            before + spec.row_bytes() + (row == spec.rows - 1 ? tail : kGuardBytes));
    }
  }

  Image image;
  int card;
  Fence fence;
  uint8_t poison;
  int64_t lead;
  int64_t tail;
  /// A small tensor has a granule to itself, which is its slot. Any other has -1.
  int slot = -1;
  std::byte* address = nullptr;  ///< Of row 0, on the device.
};

/// The tensor as a launcher sees it.
Tensor view_of(const TensorSpec& spec, void* pointer);

}  // namespace wavefuzz
