// Moving bytes between memory and a staging buffer, one contiguous range at a time, with every check.
#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzz/sim/exec/context.h"

namespace wavefuzz::sim {

/// One execution of a memory op, or one copy or fill.
struct Transfer {
  Context& context;
  Agent& agent;
  const Access& access;
  std::byte* staged;  ///< Lane after lane.
  Wave* wave = nullptr;
  uint32_t site = 0;
  uint32_t lane_shift = 63;  ///< From a position in `staged` to its lane.
  /// Beside `staged`: the bits that differ in the twin frame. Meaningful only if `differs`.
  std::byte* difference = nullptr;
  bool differs = false;

  [[nodiscard]] uint32_t lane(uint64_t at) const { return (at >> lane_shift) & kLaneMask; }
  [[nodiscard]] Record record(const Region& region) const {
    return {agent.now, site, kNeverStamp, access.atomic, access.bypasses_cache || region.uncached};
  }
};

/// Bytes of a region, and their position in `Transfer::staged`.
struct Range {
  uint64_t offset;
  uint64_t size;
  uint64_t at;
};

/// The region that `address` is in or near, if any.
[[gnu::always_inline]] inline Region* find_region(Wave& wave, uint64_t address) {
  switch (address & (0xfULL << 60)) {
    case kSharedAperture: return wave.workgroup.shared.find(address);
    case kPrivateAperture: return wave.privates.find(address);
    case kArgumentAperture: return &wave.workgroup.launch->arguments;
    default: break;
  }
  Allocation* allocation = wave.context.heap.find(address);
  return allocation != nullptr ? &allocation->region : nullptr;
}

/// Bytes out of bounds are reported, and then read as zero or are not written. `region` may be null.
void read(Transfer& transfer, Region* region, uint64_t address, uint64_t size, uint64_t at);
void write(Transfer& transfer, Region* region, uint64_t address, uint64_t size, uint64_t at);

/// Marks in `transfer.difference` the staged bytes that hold no value, or one that the kernel must not depend on.
void find_gaps(Transfer& transfer, const Region& region, const Range& range);

}  // namespace wavefuzz::sim
