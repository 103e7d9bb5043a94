// Device memory for tensors, kept from case to case.
//
// With fences, a small tensor lies at one end of a slot: a granule between unmapped ones. The slots are mapped a second
// time side by side, so that one pitched copy serves many of them. A large or sparse tensor lies at one end of a range,
// in which only the granules that it touches are mapped. Without fences each tensor has a plain allocation.
#pragma once

#include "fuzz/device/mirror.h"
#include "fuzz/device/window.h"

namespace wavefuzz {

class Arena {
 public:
  /// On each card.
  static constexpr int kSlots = 384;

  /// Has fences if they are wanted and the runtime can map memory. Worlds will have up to `most_world` ranks.
  Arena(Device& device, int most_world, bool wants_fences);

  [[nodiscard]] bool has_fences() const { return has_fences_; }
  /// Gives each mirror its address. False if there is no room. Unless `exact`, granules that earlier tensors touched
  /// may stay mapped, though never in place of a fence. Queued work keeps its memory.
  bool place(std::span<Mirror> mirrors, bool exact);
  /// The second address of a slot's first byte, or null if the runtime cannot copy across mappings.
  [[nodiscard]] std::byte* packed(int card, int slot) const;

  Device& device;

 private:
  struct Slots {
    std::unique_ptr<Window> apart;
    std::unique_ptr<Window> packed;
    int count = 0;
  };
  struct Range {
    std::unique_ptr<Window> window;
    int64_t granules = 0;             // Between its margins.
    std::map<int64_t, uint64_t> use;  // For each mapped granule, the latest turn that needed it.
  };
  using Ranges = std::map<std::pair<int, int>, Range>;  // By card and number.
  struct Allocation {
    Memory memory{nullptr, nullptr};
    int64_t bytes = 0;
    int card = 0;
    bool sparse = false;
  };

  void probe();
  bool add_slot(Slots& slots, int card);
  bool place_in_slot(Mirror& mirror);
  /// Notes the granules that are missing.
  bool place_in_range(Mirror& mirror, Range& range, std::vector<std::tuple<Range*, int64_t, int>>& missing);
  static bool place_in_allocation(Mirror& mirror, Allocation& allocation);
  /// Unmaps what this turn does not need, if that is more than `spare` granules.
  void sweep(Ranges& ranges, size_t spare);

  std::vector<int> cards_;
  bool has_fences_ = false;
  bool packs_ = false;
  uint64_t turn_ = 0;
  std::map<int, Slots> slots_;
  Ranges exact_ranges_;
  Ranges lasting_ranges_;
  std::vector<Allocation> allocations_;
};

/// Room to grow, except where that would be a lot.
int64_t generous(int64_t bytes);

}  // namespace wavefuzz
