#include "fuzz/sim/exec/race.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {
namespace {

struct Party {
  const Record& record;
  uint32_t lane;
  const char* verb;
};

std::string explain(const Context& context, Gap gap, const Party& first, const Party& second) {
  const Identity& one = context.ordering.identity(first.record.moment);
  const Identity& other = context.ordering.identity(second.record.moment);
  if (gap == Gap::kOrder && one.stream != other.stream) return "they are on different streams, and nothing orders them";
  if (gap == Gap::kOrder)
    return one.workgroup == other.workgroup ? "no barrier lies between them" : "nothing orders them";
  const char* fence = one.device == other.device ? "device-scope" : "system-scope";
  const char* call = one.device == other.device ? "__threadfence()" : "__threadfence_system()";
  return fmt::format(
      fmt::runtime(
          gap == Gap::kRelease
              ? "a flag orders them, but the writer lacks a {} release fence, such as {}, before it sets the flag"
              : "a flag orders them, but the reader lacks a {} acquire fence, such as {}, after it sees the flag"),
      fence, call);
}

std::string describe(const Context& context, const Party& party) {
  const std::string& location = context.site(party.record).location;
  return fmt::format("{} {} it{}", context.who(party.record.moment, party.lane), party.verb,
                     location.empty() ? "" : " at " + location);
}

[[gnu::cold]] void report_race(Context& context, const Region& region, uint64_t offset, Gap gap, const Party& first,
                               const Party& second) {
  // Either may have run first, and it is the same race.
  const Site* site = &context.site(second.record);
  const Site* other = &context.site(first.record);
  if (std::pair(other->location.empty(), other->key) < std::pair(site->location.empty(), site->key))
    std::swap(site, other);
  if (!context.is_new(FaultKind::kRace, *site)) return;
  context.report(FaultKind::kRace, *site,
                 fmt::format("{}: {}, and {}; {}", region.place(static_cast<int64_t>(offset)), describe(context, first),
                             describe(context, second), explain(context, gap, first, second)));
  if (region.element_bits != 0) context.outcome.faults.back().tensor = region.name;
}

[[gnu::cold]] void report_race(Transfer& transfer, const Region& region, uint64_t offset, uint64_t at, Gap gap,
                               Stamp earlier, const char* earlier_verb, const char* verb) {
  Context& context = transfer.context;
  report_race(context, region, offset, gap, {(*region.history)[earlier], earlier & kLaneMask, earlier_verb},
              {transfer.record(region), transfer.lane(at), verb});
  if (transfer.wave == nullptr || !transfer.wave->workgroup.crossed_barriers) return;
  const auto [one, other] = *transfer.wave->workgroup.crossed_barriers;
  const std::vector<Site>& sites = transfer.wave->program.sites;
  if (!context.is_new(FaultKind::kBarrierDivergence, sites[one])) return;
  context.report(
      FaultKind::kBarrierDivergence, sites[one],
      fmt::format("some waves of a workgroup wait at this barrier while others wait at {}, and a race follows",
                  sites[other].location));
}

/// For a load and a store. Triton has every wave of a workgroup load a small tensor and only one store it, and a wave
/// that stores nothing can do no harm with what it read. So this waits for the workgroup's end, and then returns false.
[[gnu::cold]] bool report_racing_read(Transfer& transfer, const Region& region, uint64_t offset, uint64_t at, Gap gap,
                                      Stamp earlier, bool reading) {
  Context& context = transfer.context;
  const Record first = (*region.history)[earlier];
  const Record second = transfer.record(region);
  const char* earlier_verb = reading ? "writes" : "reads";
  const char* verb = reading ? "reads" : "writes";
  const Identity& one = context.ordering.identity(first.moment);
  Wave* reader = nullptr;
  if (transfer.wave != nullptr && region.space == Region::Space::kGlobal &&
      one.workgroup == context.ordering.identity(second.moment).workgroup) {
    reader = reading ? transfer.wave : transfer.wave->workgroup.waves[one.first_thread / one.program->wave_size].get();
  }
  if (reader == nullptr || reader->has_stored || reader->workgroup.crossed_barriers) {
    report_race(transfer, region, offset, at, gap, earlier, earlier_verb, verb);
    return true;
  }
  const uint32_t site = reading ? second.site : first.site;
  if (std::ranges::none_of(reader->racing_reads, [&](const auto& known) { return known.first == site; })) {
    reader->racing_reads.emplace_back(site, [=, &context, &region, lane = transfer.lane(at)] {
      report_race(context, region, offset, gap, {first, earlier & kLaneMask, earlier_verb}, {second, lane, verb});
    });
  }
  return false;
}

Gap gap_after(const Transfer& transfer, const Record& earlier, Gap needed) {
  if (earlier.atomic && transfer.access.atomic) return Gap::kNone;
  return transfer.context.ordering.gap(earlier.moment, transfer.agent, earlier.bypasses_cache ? Gap::kOrder : needed);
}

struct Conflict {
  Stamp stamp = kNeverStamp;
  Gap gap = Gap::kNone;
};

/// The first access in the chain from `stamp` that the transfer is not ordered after.
Conflict first_conflict(const Transfer& transfer, const History& history, Stamp stamp, Gap needed) {
  for (; history.open(stamp); stamp = history[stamp].also) {
    const Gap gap = gap_after(transfer, history[stamp], needed);
    if (gap != Gap::kNone) return {stamp, gap};
  }
  return {};
}

/// A chain of writes all stored one value, so seeing any of them is enough.
Gap visibility(const Transfer& transfer, const Region& region, Stamp stamp) {
  const Gap needed = transfer.access.bypasses_cache || region.uncached ? Gap::kRelease : Gap::kAcquire;
  const History& history = *region.history;
  Gap closest = Gap::kOrder;
  for (; history.open(stamp); stamp = history[stamp].also) {
    const Gap gap = gap_after(transfer, history[stamp], needed);
    if (gap == Gap::kNone) return gap;
    closest = std::max(closest, gap);
  }
  return closest;
}

[[gnu::always_inline]] inline uint32_t same_record(U32 stamps, Stamp stamp) {
  return bits((stamps ^ stamp) <= kLaneMask);
}

void stamp_reads(Region& region, const Range& range, Record record, uint32_t lane_shift) {
  History& history = *region.history;
  const uint32_t shift = region.cell_shift;
  region.has_reads = true;
  const Stamp alone = history.add(record);
  Stamp replaced = kNeverStamp;
  Stamp replacement = kNeverStamp;
  for_each_chunk(range.size >> shift, [&](size_t cell, size_t count) {
    const uint64_t done = cell << shift;
    const uint32_t cells = first(count);
    Stamp* at = region.reads + (range.offset >> shift) + cell;
    const U32 old = load<Stamp>(at, cells);
    U32 stamps = alone;
    for (uint32_t open = bits(old >= history.settled()); open != 0;) {
      const Stamp stamp = old[first_lane(open)];
      if ((stamp ^ replaced) > kLaneMask) {
        const Record& earlier = history[stamp];
        record.also = earlier.moment.identity == record.moment.identity ? earlier.also : stamp;
        replaced = stamp;
        replacement = history.add(record);
      }
      const uint32_t group = same_record(old, stamp);
      stamps = blend(group, U32(replacement), stamps);
      open &= ~group;
    }
    store<Stamp>(at, stamps | lanes_of_cells(range.at + done, shift, lane_shift), cells);
  });
}

void collide(Transfer& transfer, Region& region, uint64_t offset, uint64_t at, const Conflict& conflict) {
  if (transfer.wave == nullptr || region.space != Region::Space::kGlobal || region.rows == 1) {
    return report_race(transfer, region, offset, at, conflict.gap, conflict.stamp, "writes", "writes");
  }
  History& history = *region.history;
  const Collision collision{&region, offset, conflict.stamp, history.add(transfer.record(region)) | transfer.lane(at),
                            conflict.gap};
  const auto sites = [&](const Collision& c) { return std::minmax({history[c.earlier].site, history[c.later].site}); };
  // Only the lowest for each pair of stores is kept: the row above it has a single owner.
  for (Collision& known : transfer.wave->workgroup.launch->collisions) {
    if (known.region != &region || sites(known) != sites(collision)) continue;
    if (offset < known.offset) known = collision;
    return;
  }
  transfer.wave->workgroup.launch->collisions.push_back(collision);
}

/// Sixteen cells, some of which hold accesses that are still open.
struct Contested {
  uint64_t offset;
  uint64_t at;
  U32 writes;
  U32 reads;
  uint32_t cells;
  uint32_t changed;
};

void check_contested(Transfer& transfer, Region& region, const Contested& block, std::array<Stamp, 2>& cleared) {
  History& history = *region.history;
  const uint32_t shift = region.cell_shift;
  const uint64_t first_cell = block.offset >> shift;
  for (uint32_t open = block.changed & bits(block.reads >= history.settled()) & ~same_record(block.reads, cleared[0]);
       open != 0;) {
    const uint32_t cell = first_lane(open);
    const Stamp stamp = block.reads[cell];
    Conflict conflict = first_conflict(transfer, history, stamp, Gap::kOrder);
    while (conflict.gap != Gap::kNone &&
           !report_racing_read(transfer, region, block.offset + (cell << shift), block.at + (cell << shift),
                               conflict.gap, conflict.stamp, false))
      conflict = first_conflict(transfer, history, history[conflict.stamp].also, Gap::kOrder);
    cleared[0] = stamp;
    open &= ~same_record(block.reads, stamp);
  }
  store<Stamp>(region.reads + first_cell, U32(kNeverStamp), block.changed);

  for (uint32_t open = block.cells & bits(block.writes >= history.settled()) & ~same_record(block.writes, cleared[1]);
       open != 0;) {
    const Stamp stamp = block.writes[first_lane(open)];
    const uint32_t group = open & same_record(block.writes, stamp);
    open &= ~group;
    const Conflict conflict = first_conflict(transfer, history, stamp, Gap::kRelease);
    if (conflict.gap == Gap::kNone) {
      cleared[1] = stamp;
      continue;
    }
    if ((group & block.changed) != 0) {
      const uint32_t cell = first_lane(group & block.changed);
      const Stamp earlier = conflict.stamp == stamp ? block.writes[cell] : conflict.stamp;
      collide(transfer, region, block.offset + (cell << shift), block.at + (cell << shift), {earlier, conflict.gap});
    }
    if ((group & ~block.changed) != 0) {
      Record record = transfer.record(region);
      record.also = history[stamp].moment.identity == record.moment.identity ? history[stamp].also : stamp;
      store<Stamp>(region.writes + first_cell,
                   lanes_of_cells(block.at, shift, transfer.lane_shift) | history.add(record), group & ~block.changed);
    }
  }
}

/// `first_written` counts the bytes that had no value before.
void note_written(Transfer& transfer, Region& region, bool changed, uint64_t first_written) {
  if (changed) ++transfer.context.changes;
  if (region.space != Region::Space::kShared) return;
  region.unwritten -= first_written;
  region.has_gaps = region.unwritten != 0;
}

template <class Cell>
void stamp_writes(Transfer& transfer, Region& region, const Range& range) {
  constexpr uint32_t kShift = std::countr_zero(sizeof(Cell));
  History& history = *region.history;
  const Stamp stamp = history.add(transfer.record(region));
  const Stamp settled = history.settled();
  std::array<Stamp, 2> cleared{};
  uint32_t any_changed = 0;
  uint32_t first_written = 0;
  Stamp* const all_writes = region.writes + (range.offset >> kShift);
  const Stamp* const all_reads = region.has_reads ? region.reads + (range.offset >> kShift) : nullptr;
  const std::byte* const data = region.data + range.offset;
  const std::byte* const staged = transfer.staged + range.at;
  for_each_chunk(range.size >> kShift, [&](size_t cell, size_t count) {
    const uint64_t done = cell << kShift;
    const uint32_t cells = first(count);
    const U32 writes = load<Stamp>(all_writes + cell, cells);
    const U32 reads = all_reads != nullptr ? load<Stamp>(all_reads + cell, cells) : U32(kNeverStamp);
    const uint32_t fresh = cells & bits(writes == kNeverStamp);
    const uint32_t changed = fresh | bits(load<Cell>(data + done, cells) != load<Cell>(staged + done, cells));
    const U32 stamps = lanes_of_cells(range.at + done, kShift, transfer.lane_shift) | stamp;
    if (bits(max(writes, reads) >= settled) == 0) {
      store<Stamp>(all_writes + cell, max(writes, blend(changed, stamps, U32(0))), cells);
    } else {
      check_contested(transfer, region, {range.offset + done, range.at + done, writes, reads, cells, changed}, cleared);
      store<Stamp>(all_writes + cell, stamps, changed);
    }
    any_changed |= changed;
    first_written += std::popcount(fresh);
  });
  note_written(transfer, region, any_changed != 0, first_written << kShift);
}

template <class Cell, int Count>
uint64_t write_lanes(Transfer& transfer, Region& region, const uint32_t* offsets, uint64_t lanes) {
  using Stamps [[clang::ext_vector_type(Count)]] = Stamp;
  using Cells [[clang::ext_vector_type(Count)]] = Cell;
  const Stamp stamp = region.history->add(transfer.record(region));
  const Stamp settled = region.history->settled();
  Stamp* const all_writes = region.writes;
  const Stamp* const all_reads = region.reads;
  std::byte* const data = region.data;
  const std::byte* const staged = transfer.staged;
  Stamps any_changed = 0;
  Stamps first_written = 0;
  for (uint64_t left = lanes; left != 0; left &= left - 1) {
    const uint32_t lane = first_lane(left);
    const uint32_t offset = offsets[lane];
    const size_t cell = offset / sizeof(Cell);
    const auto writes = load<Stamps>(all_writes + cell);
    if (__builtin_reduce_or(max(writes, load<Stamps>(all_reads + cell)) >= settled) != 0) continue;
    const auto value = load<Cells>(staged + lane * sizeof(Cells));
    const auto fresh = __builtin_convertvector(writes == kNeverStamp, Stamps);
    const Stamps changed = fresh | __builtin_convertvector(value != load<Cells>(data + offset), Stamps);
    first_written -= fresh;
    // A maximum, as stamps only rise, keeps the optimizer from making a slow masked store of this.
    store(all_writes + cell, max(writes, changed & (stamp | lane)));
    store(data + offset, value);
    any_changed |= changed;
    lanes &= ~(left & -left);
  }
  note_written(transfer, region, __builtin_reduce_or(any_changed) != 0,
               __builtin_reduce_add(first_written) * sizeof(Cell));
  return lanes;
}

template <class Cell, int Count = 1>
uint64_t write_lanes_of_size(Transfer& transfer, Region& region, const uint32_t* offsets, uint64_t lanes) {
  if constexpr (sizeof(Cell) * Count < 16) {
    if (sizeof(Cell) * Count < 1U << transfer.lane_shift)
      return write_lanes_of_size<Cell, 2 * Count>(transfer, region, offsets, lanes);
  }
  return write_lanes<Cell, Count>(transfer, region, offsets, lanes);
}

/// Whether the store only repeats part of the journal's latest, which is the same wave's.
bool repeats_latest(const Transfer& transfer, const Region& region, const Range& range) {
  if (!region.journal.is_open() || region.journal.entries().empty()) return false;
  const Journal::Entry& latest = region.journal.entries().back();
  return range.offset >= latest.offset && range.offset + range.size <= uint64_t{latest.offset} + latest.size &&
         region.history->open(latest.stamp) && (*region.history)[latest.stamp].moment == transfer.agent.now &&
         std::memcmp(region.data + range.offset, transfer.staged + range.at, range.size) == 0;
}

void note_shared_write(Region& region, uint64_t first, uint64_t last) {
  const uint64_t zones = region.zones(first, last);
  if ((zones & region.read_zones) != 0) flush_deferred(region);
  region.written_zones |= zones;
}

/// Which of two colliding writers ran on from the row above: the one that also wrote that row's end.
const Party* intruder(const Context& context, const Collision& collision, const Party& first, const Party& second) {
  const Region& region = *collision.region;
  const uint64_t row = collision.offset / region.stride;
  if (row == 0) return nullptr;
  const Stamp above = region.writes[((row - 1) * region.stride + region.row_bytes - 1) >> region.cell_shift];
  for (const auto level : {&Identity::wave, &Identity::workgroup}) {
    const auto wrote_above = [&](const Party& party) {
      // Stores of the same value are chained.
      for (Stamp stamp = above; context.history.holds(stamp); stamp = context.history[stamp].also) {
        if (context.ordering.identity(context.history[stamp].moment).*level ==
            context.ordering.identity(party.record.moment).*level)
          return true;
      }
      return false;
    };
    if (wrote_above(first) != wrote_above(second)) return wrote_above(first) ? &first : &second;
  }
  return nullptr;
}

}  // namespace

void check_read(Transfer& transfer, Region& region, const Range& range) {
  region.refine(range.offset | range.size);
  const uint32_t shift = region.cell_shift;
  const Stamp settled = region.history->settled();
  Stamp cleared = kNeverStamp;
  for_each_chunk(range.size >> shift, [&](size_t cell, size_t count) {
    const U32 writes = load<Stamp>(region.writes + (range.offset >> shift) + cell, first(count));
    for (uint32_t open = bits(writes >= settled) & ~same_record(writes, cleared); open != 0;) {
      const uint64_t skip = (cell + first_lane(open)) << shift;
      cleared = writes[first_lane(open)];
      open &= ~same_record(writes, cleared);
      const Gap gap = visibility(transfer, region, cleared);
      if (gap != Gap::kNone)
        report_racing_read(transfer, region, range.offset + skip, range.at + skip, gap, cleared, true);
    }
  });
  stamp_reads(region, range, transfer.record(region), transfer.lane_shift);
}

void stamp_write(Transfer& transfer, Region& region, const Range& range) {
  if (repeats_latest(transfer, region, range)) return;
  region.catch_up();
  region.refine(range.offset | range.size);
  if (region.space == Region::Space::kPrivate) {
    std::fill_n(region.writes + (range.offset >> region.cell_shift), range.size >> region.cell_shift, kAncientStamp);
    return;
  }
  if (region.space == Region::Space::kShared) note_shared_write(region, range.offset, range.offset + range.size - 1);
  switch (region.cell_shift) {
    case 0: return stamp_writes<uint8_t>(transfer, region, range);
    case 1: return stamp_writes<uint16_t>(transfer, region, range);
    default: return stamp_writes<uint32_t>(transfer, region, range);
  }
}

uint64_t write_uncontested(Transfer& transfer, Region& region, const Scatter& scatter, uint64_t lanes) {
  if (region.space == Region::Space::kShared)
    note_shared_write(region, scatter.lowest, scatter.highest + (1U << transfer.lane_shift) - 1);
  region.catch_up();
  region.refine(scatter.low_bits);
  switch (region.cell_shift) {
    case 0: return write_lanes_of_size<uint8_t>(transfer, region, scatter.offsets.data(), lanes);
    case 1: return write_lanes_of_size<uint16_t>(transfer, region, scatter.offsets.data(), lanes);
    default: return write_lanes_of_size<uint32_t>(transfer, region, scatter.offsets.data(), lanes);
  }
}

void flush_deferred(Region& region) {
  for (const DeferredRead& read : std::span(region.deferred).first(region.deferred_count)) {
    const uint32_t step = read.pattern == Pattern::kSpots ? 0 : read.bytes;
    for (const Member& member : read.members) {
      for (uint64_t lanes = read.lanes; lanes != 0;) {
        const uint32_t lane = first_lane(lanes);
        const uint32_t start = read.pattern == Pattern::kScatter
                                   ? region.scattered[read.starts[0]][lane]
                                   : read.starts[lane / kChunkLanes] + lane % kChunkLanes * step;
        // As many lanes of the chunk at a time as are active in a row.
        const uint32_t count = read.pattern == Pattern::kScatter ? 1
                                                                 : std::min<uint32_t>(std::countr_one(lanes >> lane),
                                                                                      kChunkLanes - lane % kChunkLanes);
        const Range range{start + member.delta, (count - 1) * step + read.bytes, uint64_t{lane} * read.bytes};
        region.refine(range.offset | read.bytes);
        stamp_reads(region, range, {read.moment, member.site}, std::countr_zero(read.bytes));
        lanes &= ~(((1ULL << count) - 1) << lane);
      }
    }
  }
  region.drop_deferred();
}

void report_collisions(Context& context, Launch& launch) {
  for (const Collision& collision : launch.collisions) {
    const Party first{context.history[collision.earlier], collision.earlier & kLaneMask, "writes"};
    const Party second{context.history[collision.later], collision.later & kLaneMask, "writes"};
    const Region& region = *collision.region;
    const Party* culprit = collision.gap == Gap::kOrder ? intruder(context, collision, first, second) : nullptr;
    if (culprit == nullptr) {
      report_race(context, region, collision.offset, collision.gap, first, second);
      continue;
    }
    const Site& site = context.site(culprit->record);
    if (!context.is_new(FaultKind::kCrossRowWrite, site)) continue;
    context.report(FaultKind::kCrossRowWrite, site,
                   fmt::format("{} runs on from row {} into {}; {}, with another value",
                               context.who(culprit->record.moment, culprit->lane), collision.offset / region.stride - 1,
                               region.place(static_cast<int64_t>(collision.offset)),
                               describe(context, culprit == &first ? second : first)));
  }
  launch.collisions.clear();
}

}  // namespace wavefuzz::sim
