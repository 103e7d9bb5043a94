// The accesses that shadow cells point to.
//
// A cell is a stamp:   31            6 5    0
//                     | record's id   | lane |
// Id 0 is "never" and id 1 is "before anything that matters". Ids only rise, so old cells need no clearing: all below
// `settled` are ordered before every access to come.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "fuzz/sim/exec/ordering.h"
#include "reference/simd.h"

namespace wavefuzz::sim {

using Stamp = uint32_t;
inline constexpr int kLaneBits = 6;
inline constexpr Stamp kLaneMask = (1U << kLaneBits) - 1;
inline constexpr Stamp kNeverStamp = 0;
inline constexpr Stamp kAncientStamp = 1U << kLaneBits;

/// The lane that each of sixteen cells belongs to, the first being at `at` among the wave's bytes.
[[gnu::always_inline]] inline simd::U32 lanes_of_cells(uint64_t at, uint32_t cell_shift, uint32_t lane_shift) {
  if (lane_shift >= 32) return 0;
  return (((simd::kIota << cell_shift) + static_cast<uint32_t>(at)) >> lane_shift) & kLaneMask;
}

struct Record {
  Moment moment;
  uint32_t site = 0;
  /// Another access that the cell must remember: a read by another wave, or a store of the same value.
  Stamp also = kNeverStamp;
  bool atomic = false;
  bool bypasses_cache = false;

  bool operator==(const Record&) const = default;
};

class History {
 public:
  /// The stamp of `record` for lane 0. A loop that repeats an access gets the same one again.
  [[gnu::always_inline]] Stamp add(Record record) {
    Stamp& recent = recent_[record.site % recent_.size()];
    if (open(recent) && (*this)[recent] == record) return recent;
    const Stamp stamp = next();
    append() = record;
    return recent = stamp;
  }

  [[nodiscard]] const Record& operator[](Stamp stamp) const { return records_[(stamp >> kLaneBits) - first_]; }
  [[nodiscard]] bool holds(Stamp stamp) const { return (stamp >> kLaneBits) - first_ < records_.size(); }
  /// Whether the access could still race with a later one.
  [[nodiscard]] bool open(Stamp stamp) const { return stamp >= settled_; }
  [[nodiscard]] Stamp settled() const { return settled_; }
  [[nodiscard]] size_t size() const { return records_.size(); }
  [[nodiscard]] bool half_spent() const { return first_ > kIds / 2; }

  void settle() { settled_ = next(); }
  /// Settles, and drops the records.
  void forget() {
    settle();
    first_ += static_cast<uint32_t>(records_.size());
    records_.clear();
  }
  /// Starts the ids again. No cell may hold more than `kAncientStamp`.
  void restart() {
    records_.clear();
    recent_ = {};
    first_ = 2;
    settle();
  }

 private:
  static constexpr uint32_t kIds = (1U << (32 - kLaneBits)) - 1;
  Record& append();
  [[nodiscard]] Stamp next() const { return static_cast<Stamp>(first_ + records_.size()) << kLaneBits; }

  std::vector<Record> records_;
  std::array<Stamp, 32> recent_{};
  uint32_t first_ = 2;
  Stamp settled_ = 2U << kLaneBits;
};

}  // namespace wavefuzz::sim
