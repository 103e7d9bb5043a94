#include "fuzz/sim/exec/journal.h"

#include <algorithm>

namespace wavefuzz::sim {

void Journal::open(uint64_t bytes, int shift) {
  written_.assign((bytes >> shift) / 64 + 1, 0);
  count_ = 0;
  // A longer list would take more room than the stamps.
  most_entries_ = (bytes >> shift) / 4 + 64;
  shift_ = shift;
  is_open_ = true;
}

bool Journal::grow() {
  if (count_ >= most_entries_) return false;
  entries_.resize(std::min(2 * count_ + 64, most_entries_));
  return true;
}

Stamp Journal::stamp_at(uint64_t offset) const {
  for (const Entry& entry : entries()) {
    if (offset - entry.offset < entry.size)
      return entry.stamp | static_cast<Stamp>((entry.at + offset - entry.offset) >> entry.lane_shift);
  }
  return kNeverStamp;
}

}  // namespace wavefuzz::sim
