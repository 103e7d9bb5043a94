// The quick way for loads and stores. An address is a base that all lanes share, plus a scaled index. Where the
// indices follow a simple pattern, a few scalar tests check the whole wave's access. These functions report nothing:
// they refuse whatever they cannot clear, and that goes the thorough way.
#pragma once

#include "fuzz/sim/exec/race.h"
#include "fuzz/sim/exec/staging.h"

namespace wavefuzz::sim {

/// What is known of a wave's indices. `begin_shape`, `apply_bound`, `narrow_indices` and `find_pattern` fill it in
/// turn.
struct Shape {
  uint64_t active;
  uint64_t lanes;   ///< The active ones that a buffer's bound does not drop.
  uint32_t cut;     ///< If the last of those straddles the bound, how many of its bytes are below it.
  uint64_t origin;  ///< What the indices count from.
  bool possible;    ///< Whether any pattern can fit.
  bool fits;
  std::array<uint32_t, kMaxChunks> leads;  ///< The index of each chunk's first lane, or of a run's.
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
  uint64_t space;  ///< As `Access::space`.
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

[[gnu::always_inline]] inline void begin_shape(Shape* shape, uint64_t active) { *shape = {active, active, 0, 0, true}; }

/// Drops the lanes of a buffer access that are beyond the bound, and returns the others. Only the last may straddle it.
[[gnu::always_inline]] inline uint64_t apply_bound(Shape* shape, const U32* room, uint32_t chunks, uint32_t skipped,
                                                   uint32_t bytes) {
  shape->lanes &= lanes_where(chunks, [&](uint32_t chunk) { return room[chunk] > skipped; });
  const uint64_t straddling =
      shape->lanes & lanes_where(chunks, [&](uint32_t chunk) { return room[chunk] < skipped + bytes; });
  if (straddling != 0) {
    shape->possible = straddling == std::bit_floor(shape->lanes);
    U32 own = 0;
#pragma unroll
    for (uint32_t chunk = 0; chunk < kMaxChunks; ++chunk)
      own |= blend(straddling >> (chunk * kChunkLanes), room[chunk % chunks], U32(0));
    shape->cut = __builtin_reduce_or(own) - skipped;
  }
  return shape->lanes;
}

/// How many of the last lane's `bytes` the bound takes away.
[[gnu::always_inline]] inline uint32_t bytes_cut(Context& context, const Shape& shape, uint32_t bytes) {
  return shape.cut == 0 ? 0 : bytes - context.bytes_below_bound(shape.cut);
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

/// Below this an index does not wrap within a wave, and signed and unsigned agree.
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
    if (pattern == Pattern::kRun) return index[chunk] - (kIota + chunk * kChunkLanes) * step != lead;
    const uint32_t active = (lanes >> (chunk * kChunkLanes)) & 0xffff;
    const uint32_t own = shape->leads[chunk] = active != 0 ? index[chunk][0] : lead;
    shape->low_bits |= own;
    shape->lowest = std::min(shape->lowest, own);
    shape->highest = std::max(shape->highest, own + (31 - std::countl_zero(active | 1)) * step);
    return index[chunk] - kIota * step != own;
  });
  shape->fits = shape->possible && (pattern == Pattern::kRun || shape->cut == 0) &&
                (lanes == 0 || ((strays & lanes) == 0 && shape->low_bits < kIndexLimit));
  shape->low_bits |= step;
}

/// Asks for memory some way on in a large region, which waves mostly go through from start to end. Their single
/// accesses are too far apart for the processor to see that.
template <int Writing>
[[gnu::always_inline]] inline void prefetch(const Region& region, uint64_t offset, uint32_t bytes) {
  constexpr uint64_t kAhead = 64 << 10;
  if (region.size < 8 * kAhead) return;
  // Of wider runs, the processor sees the rest by itself.
#pragma unroll
  for (uint32_t done = 0; done < 4 * sizeof(Line); done += sizeof(Line))
    __builtin_prefetch(region.data + offset + kAhead + (done < bytes ? done : 0), Writing, 2);
}

/// The region that holds all `extent` bytes from `address`, unless it has none or holds anything tainted.
[[gnu::always_inline]] inline Region* region_for(Wave& wave, uint64_t space, uint64_t address, uint64_t extent,
                                                 uint64_t& offset) {
  const bool shared = space == kSharedAperture;
  Region* region = space == 0 ? &wave.context.heap.near(address)
                              : (shared ? wave.workgroup.shared.find(address) : &wave.workgroup.launch->arguments);
  if (shared && region == nullptr) return nullptr;
  offset = shared ? static_cast<uint32_t>(address - region->address) : address - region->address;
  return offset <= region->size && extent <= region->size - offset && region->tainted.empty() ? region : nullptr;
}

/// Checks a reading whose first member has `address` at index 0, and lists it if the memory is shared. A run
/// that a bound cuts short is copied to `spare`, which has room for a whole one and a lane more.
[[gnu::always_inline]] inline bool open_reading(Opened* opened, Wave* wave, const Reading* reading, const Shape* shape,
                                                uint64_t address, uint32_t chunks, std::byte* spare) {
  if (!shape->fits) return false;
  if (shape->lanes != all_lanes(chunks) || shape->cut != 0) [[unlikely]] {
    // After a refusal, the thorough way sets the same counters.
#pragma nounroll
    for (size_t i = 0; i < reading->members.size() && shape->active != 0; ++i)
      wave->context.cover(wave->program.coverage + 2 * reading->members[i].site + (shape->cut != 0 ? 1 : 0));
    if (shape->lanes == 0) {
      *opened = {};
      opened->chunks.fill(wave->context.zeros.data());
      return true;
    }
  }
  const uint64_t scale = reading->scale;
  address += shape->origin * scale;
  const uint64_t extent =
      (shape->highest - shape->lowest) * scale + reading->span - bytes_cut(wave->context, *shape, reading->bytes);
  const auto low_bits = static_cast<uint32_t>(address | (shape->low_bits * scale));
  if ((low_bits & (reading->alignment - 1)) != 0) return false;
  uint64_t offset = 0;
  Region* region = region_for(*wave, reading->space, address + shape->lowest * scale, extent, offset);
  if (region == nullptr || (region->has_gaps && !(reading->expects_gaps && region->filled))) return false;
  if (reading->space == 0 && region->reads != nullptr) return false;
  if (reading->space == 0 && reading->pattern == Pattern::kRun)
    prefetch<0>(*region, offset, chunks * kChunkLanes * reading->bytes);

  const std::byte* lowest = region->data + offset;
  if (shape->cut != 0) {
    lowest = static_cast<const std::byte*>(std::memcpy(spare, lowest, extent));
    std::memset(spare + extent, 0, reading->bytes);
  }
  std::array<uint64_t, kMaxChunks> starts{};
#pragma unroll
  for (uint32_t chunk = 0; chunk < kMaxChunks; ++chunk) {
    starts[chunk] = offset + (shape->leads[chunk] - shape->lowest) * scale;
    if (reading->pattern == Pattern::kRun) starts[chunk] = offset + chunk * kChunkLanes * reading->bytes;
    opened->chunks[chunk] = lowest + (starts[chunk] - offset);
  }
  opened->region = region;
  opened->gaps = {*region, low_bits | static_cast<uint32_t>(offset) | reading->bytes | shape->cut};
  if (reading->space == kSharedAperture && !reading->speculative) {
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

/// Checks a store's addresses, but not yet for races. Its lanes must lie in `ranges.size()` runs of equal length, with
/// the active ones of each following on from lane `first` and staying within a row. Null if they do not.
[[gnu::always_inline]] inline Region* open_writing(std::span<Range> ranges, Wave& wave, const Access& access,
                                                   const Shape& shape, uint64_t address, uint32_t chunks,
                                                   uint32_t first) {
  const uint64_t scale = access.scale;
  address += shape.origin * scale;
  if (((address | (shape.low_bits * scale)) & (access.alignment - 1)) != 0) return nullptr;
  const uint32_t cut = bytes_cut(wave.context, shape, access.bytes);
  uint64_t offset = 0;
  Region* region = region_for(wave, access.space(), address + shape.lowest * scale,
                              (shape.highest - shape.lowest) * scale + access.bytes - cut, offset);
  if (region == nullptr || region->writes == nullptr || region->is_input()) return nullptr;
  const uint32_t run_chunks = chunks / ranges.size();
  for (uint32_t run = 0; run < ranges.size(); ++run) {
    const uint32_t lane = run * run_chunks * kChunkLanes + first;
    const uint64_t lanes = (shape.lanes >> lane) & all_lanes(run_chunks);
    const Range& range =
        ranges[run] = {offset + (shape.leads[run] - shape.lowest) * scale,
                       uint64_t{access.bytes} * std::popcount(lanes) - cut, uint64_t{lane} * access.bytes};
    if ((lanes & (lanes + 1)) != 0 ||
        (region->padded() && range.offset % region->stride + range.size > region->row_bytes))
      return nullptr;
  }
  if (shape.lanes != all_lanes(chunks) || cut != 0)
    wave.context.cover(wave.program.coverage + 2 * access.member.site + (cut != 0 ? 1 : 0));
  wave.has_stored = true;
  if (ranges.size() == 1 && access.aperture == 0) prefetch<1>(*region, offset, chunks * kChunkLanes * access.bytes);
  return region;
}

/// Stores a run that goes into an output's journal. Doing that again after a later refusal changes nothing: it has
/// the same data, as no quick load reads an output. `words` has the registers' contents, chunk after chunk.
template <uint32_t Bytes>
[[gnu::always_inline]] inline bool store_first(Wave* wave, const Access* access, const Shape* shape, uint64_t address,
                                               uint32_t chunks, const U32* words, std::byte* spare) {
  if (!shape->fits) return false;
  if (shape->lanes == 0) {
    if (shape->active != 0) wave->context.cover(wave->program.coverage + 2 * access->member.site);
    return true;
  }
  Range range{};
  Region* region = open_writing({&range, 1}, *wave, *access, *shape, address, chunks, 0);
  Transfer transfer{wave->context, wave->agent, *access, spare, wave, access->member.site, std::countr_zero(Bytes)};
  if (region == nullptr || range.size == 0 || !note_in_journal(transfer, *region, range)) return false;
  const bool whole = range.size == chunks * kChunkLanes * Bytes;
  std::byte* to = whole ? region->data + range.offset : spare;
#pragma unroll
  for (uint32_t chunk = 0; chunk < kMaxChunks; ++chunk) {
    if (chunk < chunks) Staging<Bytes>::join(to + chunk * kChunkLanes * Bytes, words + chunk * Staging<Bytes>::kWords);
  }
  if (!whole) std::memcpy(region->data + range.offset, spare, range.size);
  return true;
}

}  // namespace wavefuzz::sim
