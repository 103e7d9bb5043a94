// The tensors of a case, or of a batch of cases, and their way to the device and back.
#pragma once

#include "fuzz/device/arena.h"

namespace wavefuzz {

/// Only `reserve`, `place`, `upload` and `download` call the runtime.
class Mirrors {
 public:
  /// What some tensors take.
  struct Need {
    int64_t host_bytes = 0;
    int tensors = 0;
    int sparse = 0;
  };

  explicit Mirrors(Arena& arena) : arena_(arena) {}

  void clear() { mirrors_.clear(); }
  /// `fence` counts only if the arena has fences.
  void add(const Layout& layout, Fence fence, uint8_t poison);
  [[nodiscard]] Need need(const Layout& layout, Fence fence) const;
  /// Makes sure of this much memory for the images.
  void reserve(int64_t host_bytes);
  /// Gives the images their memory, once all have been added.
  void arrange();
  /// Adds guards, poison and zeros to what has been generated.
  void prepare(bool first_call);

  /// False if the device has no room. See `Arena::place`.
  bool place(bool exact) { return arena_.place(mirrors_, exact); }
  /// These queue their copies on each card's own queue.
  void upload(bool first_call);
  void download();

  [[nodiscard]] std::span<Mirror> all() { return mirrors_; }
  [[nodiscard]] std::span<const Mirror> all() const { return mirrors_; }
  [[nodiscard]] Images images() const { return images_; }

 private:
  /// Slots in a row whose tensors take the same number of bytes on the host, and lie back to back there.
  struct Run {
    size_t first;  // In `order_`.
    int64_t count;
    int64_t width;
    int64_t offset;
  };

  [[nodiscard]] Mirror make(const TensorSpec& spec, int world, Fence fence, uint8_t poison) const;
  /// Row 0 of what is sent to the device, which unlike `image.before` any tensor has.
  [[nodiscard]] std::byte* outgoing(const Mirror& mirror) const {
    return before_.get() + (mirror.image.after - after_.get());
  }
  /// Calls `many(queue, device, host offset, run)` where one copy can serve a run, and otherwise `one(queue, mirror)`.
  template <class Many, class One>
  void for_each_copy(Many many, One one);

  Arena& arena_;
  std::vector<Mirror> mirrors_;
  std::vector<Image> images_;
  std::vector<std::pair<std::tuple<int, Fence, int64_t>, size_t>> order_;  // Card, fence and width; the mirror.
  std::vector<Run> runs_;
  Memory before_{nullptr, nullptr};
  Memory after_{nullptr, nullptr};
  int64_t capacity_ = 0;
};

}  // namespace wavefuzz
