// The quick way for loads and stores. An address is a base that all lanes share, plus a scaled index. Where the
// indices follow a simple pattern, a few scalar tests check the whole wave's access. These functions report nothing:
// they refuse whatever they cannot clear, and that goes the thorough way.
#pragma once

#include "fuzz/sim/exec/context.h"
#include "fuzz/sim/exec/staging.h"

namespace wavefuzz::sim {

/// What is known of a wave's indices. `begin_shape` starts it, and the three functions after that add to it in turn.
struct Shape {
  uint64_t active;
  uint64_t lanes;   ///< The active ones that a buffer's bound does not drop.
  uint64_t origin;  ///< What the indices count from.
  bool possible;    ///< Whether any pattern can fit.
  bool fits;
  std::array<uint32_t, kMaxChunks> leads;  ///< The index of each chunk's first lane.
  uint32_t lowest;
  uint32_t highest;   ///< Of an active lane.
  uint32_t low_bits;  ///< Of all of them together.
};

/// One load, or several that differ only in their displacement and follow each other with no other effect between.
struct Reading {
  std::span<const Member> members;
  uint32_t span;  ///< From the first member's first byte to the last byte of any.
  uint32_t bytes;
  uint32_t scale;
  uint32_t alignment;
  Pattern pattern;
  bool shared;
  bool speculative;
  bool expects_gaps;  ///< Without this, memory that can have gaps is refused.
};

/// Tells which of a load's words have a cell that looks as if it held no value.
struct GapTest {
  uint32_t fill = 0;
  uint32_t ones = 0;
  uint32_t tops = 0;

  GapTest() = default;
  /// `low_bits` are those of the load's offsets and size together.
  [[gnu::always_inline]] GapTest(const Region& region, uint32_t low_bits) : fill(region.fill * 0x01010101U) {
    const uint32_t cell = 1U << std::countr_zero(low_bits | (1U << region.cell_shift));
    ones = cell == 1 ? 0x01010101 : (cell == 2 ? 0x00010001 : 1);
    tops = region.has_gaps ? ones << (8 * cell - 1) : 0;
  }
  /// A cell equals the fill if subtracting one from each cell of their difference borrows.
  [[gnu::always_inline]] U32 operator()(U32 words) const { return ((words ^ fill) - ones) & ~(words ^ fill) & tops; }
};

/// Where a reading that has passed its checks finds its bytes.
struct Opened {
  std::array<const std::byte*, kMaxChunks> chunks;
  GapTest gaps;
  Region* region = nullptr;
  DeferredRead* entry = nullptr;  ///< If it was listed.
};

[[gnu::always_inline]] inline void begin_shape(Shape* shape, uint64_t active) { *shape = {active, active, 0, true}; }

/// Drops the lanes of a buffer access that are beyond the bound, and returns the others. None may straddle it.
[[gnu::always_inline]] inline uint64_t apply_bound(Shape* shape, const U32* room, uint32_t chunks, uint32_t skipped,
                                                   uint32_t bytes) {
  const uint64_t touching = shape->lanes & lanes_where(chunks, [&](uint32_t chunk) { return room[chunk] > skipped; });
  shape->lanes &= lanes_where(chunks, [&](uint32_t chunk) { return room[chunk] >= skipped + bytes; });
  shape->possible = shape->lanes == touching;
  return shape->lanes;
}

/// Makes 64-bit indices count from the first lane's.
[[gnu::always_inline]] inline void narrow_indices(Shape* shape, U32* narrow, const U64* wide, uint32_t chunks) {
  shape->origin = wide[0][0];
  const uint64_t far = lanes_where(chunks, [&](uint32_t chunk) {
    narrow[chunk] = to<uint32_t>(wide[chunk] - shape->origin);
    return (wide[chunk] - shape->origin) >> 32;
  });
  shape->possible &= (shape->lanes & far) == 0;
}

/// Below this an index does not wrap within a wave, and it is all one whether it is signed.
inline constexpr uint32_t kIndexLimit = 1 << 30;

/// For any pattern but scattered. `step` is how far a run's index goes from lane to lane.
[[gnu::always_inline]] inline void find_pattern(Shape* shape, const U32* index, uint32_t chunks, Pattern pattern,
                                                uint32_t step) {
  const uint64_t lanes = shape->lanes;
  const uint32_t lead = index[0][0];
  if (pattern == Pattern::kSpots) step = 0;
  shape->leads = {lead, lead, lead, lead};
  shape->lowest = shape->highest = shape->low_bits = lead;
  if (pattern == Pattern::kRun) shape->highest += (63 - std::countl_zero(lanes | 1)) * step;
  const uint64_t strays = lanes_where(chunks, [&](uint32_t chunk) {
    uint32_t& own = shape->leads[chunk];
    if (pattern == Pattern::kRun) {
      own += chunk * kChunkLanes * step;
    } else {
      const uint32_t active = (lanes >> (chunk * kChunkLanes)) & 0xffff;
      if (active != 0) own = index[chunk][0];
      shape->low_bits |= own;
      shape->lowest = std::min(shape->lowest, own);
      shape->highest = std::max(shape->highest, own + (31 - std::countl_zero(active | 1)) * step);
    }
    return index[chunk] != own + kIota * step;
  });
  shape->fits = shape->possible && (lanes == 0 || ((strays & lanes) == 0 && shape->low_bits < kIndexLimit));
  shape->low_bits |= step;
}

/// Asks for memory some way on in a large region, which waves mostly go through from start to end. Their single
/// accesses are too far apart for the processor to see that.
template <int Writing>
[[gnu::always_inline]] inline void prefetch(const Region& region, uint64_t offset, uint32_t bytes) {
  constexpr uint64_t kAhead = 64 << 10;
  if (region.size < 4 * kAhead) return;
  for (uint32_t done = 0; done < bytes; done += sizeof(Line))
    __builtin_prefetch(region.data + offset + kAhead + done, Writing, 2);
}

/// The region that holds all `extent` bytes from `address`, unless it has none or holds anything tainted.
[[gnu::always_inline]] inline Region* region_for(Wave& wave, bool shared, uint64_t address, uint64_t extent,
                                                 uint64_t& offset) {
  Region* region = shared ? wave.workgroup.shared.find(address) : wave.context.heap.near(address);
  if (region == nullptr) return nullptr;
  offset = shared ? static_cast<uint32_t>(address - region->address) : address - region->address;
  return offset <= region->size && extent <= region->size - offset && region->tainted.empty() ? region : nullptr;
}

/// Checks a reading whose first member has `address` at index 0, and lists it if the memory is shared.
[[gnu::always_inline]] inline bool open_reading(Opened* opened, Wave* wave, const Reading* reading, const Shape* shape,
                                                uint64_t address, uint32_t chunks) {
  if (!shape->fits) return false;
  if (shape->lanes != all_lanes(chunks)) [[unlikely]] {
    // A refusal leads to the same counts.
#pragma nounroll
    for (size_t i = 0; i < reading->members.size() && shape->active != 0; ++i)
      wave->context.cover(wave->program.coverage + 2 * reading->members[i].site);
    if (shape->lanes == 0) {
      *opened = {};
      opened->chunks.fill(wave->context.zeros.data());
      return true;
    }
  }
  const uint64_t scale = reading->scale;
  address += shape->origin * scale;
  const uint64_t extent = (shape->highest - shape->lowest) * scale + reading->span;
  const auto low_bits = static_cast<uint32_t>(address | (shape->low_bits * scale));
  if ((low_bits & (reading->alignment - 1)) != 0) return false;
  uint64_t offset = 0;
  Region* region = region_for(*wave, reading->shared, address + shape->lowest * scale, extent, offset);
  if (region == nullptr || (region->has_gaps && !(reading->expects_gaps && region->filled))) return false;
  if (!reading->shared && region->reads != nullptr) return false;
  if (!reading->shared && reading->pattern == Pattern::kRun)
    prefetch<0>(*region, offset, chunks * kChunkLanes * reading->bytes);

  std::array<uint64_t, kMaxChunks> starts{};
#pragma unroll
  for (uint32_t chunk = 0; chunk < kMaxChunks; ++chunk) {
    starts[chunk] = offset + (shape->leads[chunk] - shape->lowest) * scale;
    opened->chunks[chunk] = region->data + starts[chunk];
  }
  opened->region = region;
  opened->gaps = {*region, low_bits | static_cast<uint32_t>(offset) | reading->bytes};
  if (reading->shared && !reading->speculative) {
    DeferredRead* entry = opened->entry = region->defer(offset, offset + extent - 1);
    if (entry == nullptr) return false;
    *entry = {
        reading->members, shape->lanes, wave->agent.now, static_cast<uint8_t>(reading->bytes), reading->pattern, {}};
#pragma unroll
    for (uint32_t chunk = 0; chunk < kMaxChunks; ++chunk) entry->starts[chunk] = static_cast<uint32_t>(starts[chunk]);
  }
  return true;
}

/// One chunk of a member's result registers, with zero outside `kept`. `suspect` says where it may hold a gap.
/// Inactive lanes read on past the region's end, which is why memory has `kSlackBytes`.
template <uint32_t Bytes>
[[gnu::always_inline]] inline void fetch(U32* words, U32* suspect, const Opened* opened, uint32_t chunk, uint32_t delta,
                                         Pattern pattern, uint32_t kept) {
  const std::byte* from = opened->chunks[chunk] + delta;
  const auto all = pattern == Pattern::kSpots ? Staging<Bytes>::spread(from) : Staging<Bytes>::split(from);
  *suspect = 0;
#pragma unroll
  for (uint32_t word = 0; word < all.size(); ++word) {
    words[word] = blend(kept, all[word], U32(0));
    *suspect |= opened->gaps(words[word]);
  }
}

}  // namespace wavefuzz::sim
