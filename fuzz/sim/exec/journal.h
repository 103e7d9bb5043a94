// The first stores to an output. Most kernels write each element once and never read it, and then a bit for each
// element shows that nothing raced. So these stores are only listed, and become stamps if anything else happens.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fuzz/sim/exec/history.h"

namespace wavefuzz::sim {

class Journal {
 public:
  /// One run of a wave's store.
  struct Entry {
    uint32_t offset;
    Stamp stamp;  ///< For lane 0.
    uint16_t size;
    uint16_t at;  ///< Its position among the wave's bytes.
    uint8_t lane_shift;
  };

  /// For a region of `bytes`, which are less than 2^32, in elements of 2^`shift`.
  void open(uint64_t bytes, int shift);
  void close() { is_open_ = false; }
  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] std::span<const Entry> entries() const { return {entries_.data(), count_}; }

  /// False unless the entry has only whole elements that nothing has written. The journal must then be closed,
  /// unless the latest entry holds them all.
  [[gnu::always_inline]] bool add(Entry entry) {
    if (((entry.offset | entry.size) & ((1U << shift_) - 1)) != 0 || (count_ == entries_.size() && !grow()))
      return false;
    const uint32_t first = entry.offset >> shift_;
    const uint32_t last = first + (entry.size >> shift_) - 1;
    uint64_t mask = ~0ULL << (first % 64);
    uint64_t taken = 0;
    uint64_t* word = &written_[first / 64];
    for (const uint64_t* end = &written_[last / 64]; word != end; ++word, mask = ~0ULL) {
      taken |= *word & mask;
      *word |= mask;
    }
    mask &= ~0ULL >> (63 - last % 64);
    if ((taken | (*word & mask)) != 0) return false;
    *word |= mask;
    entries_[count_++] = entry;
    return true;
  }

  [[nodiscard]] Stamp stamp_at(uint64_t offset) const;

 private:
  bool grow();

  bool is_open_ = false;
  int shift_ = 0;
  size_t count_ = 0;
  size_t most_entries_ = 0;
  std::vector<uint64_t> written_;
  std::vector<Entry> entries_;
};

}  // namespace wavefuzz::sim
