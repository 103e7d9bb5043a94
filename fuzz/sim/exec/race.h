// Race detection on shadow cells. Each cell remembers its last write and the reads since, and a new access must be
// ordered after those that it conflicts with. A store that leaves the value as it was conflicts with nothing.
#pragma once

#include "fuzz/sim/exec/transfer.h"

namespace wavefuzz::sim {

void check_read(Transfer& transfer, Region& region, const Range& range);
/// `check_write`, without the journal.
void stamp_write(Transfer& transfer, Region& region, const Range& range);

/// False if the store is not one for the journal.
[[gnu::always_inline]] inline bool note_in_journal(Transfer& transfer, Region& region, const Range& range) {
  const bool noted =
      region.journal.is_open() && transfer.wave != nullptr &&
      region.journal.add({static_cast<uint32_t>(range.offset), region.history->add(transfer.record(region)),
                          static_cast<uint16_t>(range.size), static_cast<uint16_t>(range.at),
                          static_cast<uint8_t>(transfer.lane_shift)});
  if (noted) ++transfer.context.changes;
  return noted;
}

/// Call it while memory still holds the old bytes.
[[gnu::always_inline]] inline void check_write(Transfer& transfer, Region& region, const Range& range) {
  if (!note_in_journal(transfer, region, range)) stamp_write(transfer, region, range);
}

/// Where each lane of a wave goes in one region. Inactive lanes repeat an active one.
struct Scatter {
  alignas(64) std::array<uint32_t, kMaxLanes> offsets;
  uint32_t lowest;
  uint32_t highest;
  uint32_t low_bits;  ///< Of the offsets and the access size, together.
};

/// Stamps and writes the lanes whose cells hold no open access, one lane at a time. Returns the others.
uint64_t write_uncontested(Transfer& transfer, Region& region, const Scatter& scatter, uint64_t lanes);

/// Stamps the reads that `region` has put off.
void flush_deferred(Region& region);

/// Reports the launch's colliding stores, each as a cross-row write or as a race.
void report_collisions(Context& context, Launch& launch);

}  // namespace wavefuzz::sim
