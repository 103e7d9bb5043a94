#include "fuzz/sim/exec/transfer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "fuzz/sim/exec/race.h"

namespace wavefuzz::sim {
namespace {

/// The twin's value for a byte that has none: large and finite in the IEEE formats, where the fill is NaN.
constexpr std::byte kTwinFill{0x7b};

const Site& site_of(const Transfer& transfer) { return transfer.context.site({transfer.agent.now, transfer.site}); }

std::string actor(const Transfer& transfer, uint64_t at) {
  return transfer.context.who(transfer.agent.now, transfer.lane(at));
}

[[gnu::cold]] void report_outside(Transfer& transfer, const Region* region, uint64_t address, uint64_t at,
                                  bool writing) {
  const char* verb = writing ? "writes" : "reads";
  const Site& site = site_of(transfer);
  if (address - kSharedAperture < kAbsoluteSharedBytes && transfer.wave != nullptr &&
      transfer.wave->program.shared.size() > 2)
    throw Unsupported(site.location +
                      ": the executor does not support absolute addresses in shared memory that holds several arrays");
  if (!transfer.context.is_new(FaultKind::kOutOfBounds, site)) return;
  std::string where = fmt::format("address {:#x}, which is in no device allocation", address);
  if (region != nullptr) {
    const auto offset = static_cast<int64_t>(address - region->address);
    const auto size = static_cast<int64_t>(region->size);
    std::string shape = fmt::format("{} bytes", size);
    if (region->element_bits != 0)
      shape = fmt::format("{} x {}", region->rows, region->row_bytes * 8 / region->element_bits);
    where = offset < 0
                ? fmt::format("{} bytes before the start of {} ({})", -offset, region->name, shape)
                : fmt::format("past the end of {} ({}), at {}", region->name, shape,
                              region->element_bits != 0 ? region->place(offset) : fmt::format("byte {}", offset));
    if (size == 0 && region->space == Region::Space::kGlobal) where = region->name + ", which is empty or was freed";
  }
  transfer.context.report(FaultKind::kOutOfBounds, site, fmt::format("{} {} {}", actor(transfer, at), verb, where));
}

/// The part of an access that is in bounds. Reports the rest.
[[gnu::always_inline]] inline Range clip(Transfer& transfer, const Region* region, uint64_t address, uint64_t size,
                                         uint64_t at, bool writing) {
  Range inside{0, 0, at};
  if (region != nullptr) {
    const uint64_t begin = std::max(address, region->address);
    const uint64_t end = std::min(address + size, region->address + region->size);
    if (begin < end) inside = {begin - region->address, end - begin, at + begin - address};
    if (region->space == Region::Space::kPrivate) inside.offset += region->size * transfer.lane(at);
  }
  if (inside.size != size) [[unlikely]] {
    const uint64_t good = inside.at == at ? inside.size : 0;
    report_outside(transfer, region, address + good, at + good, writing);
  }
  return inside;
}

/// Calls `visit(part, is_padding)` for the parts of `range` in rows and between them.
template <class Visit>
[[gnu::always_inline]] inline void split_rows(const Region& region, Range range, Visit visit) {
  if (!region.padded()) return visit(range, false);
  while (range.size > 0) {
    const uint64_t column = range.offset % region.stride;
    const bool padding = column >= region.row_bytes;
    const uint64_t size = std::min(range.size, (padding ? region.stride : region.row_bytes) - column);
    visit(Range{range.offset, size, range.at}, padding);
    range = {range.offset + size, range.size - size, range.at + size};
  }
}

/// Gives `range` another value in the twin frame, and remembers this load as the reason.
void mark(Transfer& transfer, const Region& region, const Range& range, FaultKind kind, const char* why) {
  for (uint64_t at = range.at; at < range.at + range.size; ++at) {
    transfer.difference[at] = transfer.staged[at] == kTwinFill ? ~kTwinFill : transfer.staged[at] ^ kTwinFill;
  }
  Wave& wave = *transfer.wave;
  const Site* site = &wave.program.sites[transfer.site];
  if (wave.origin.site != site) {
    wave.origin = {site, kind,
                   fmt::format("{} reads {}, {}", actor(transfer, range.at),
                               region.place(static_cast<int64_t>(range.offset)), why)};
  }
}

void begin_difference(Transfer& transfer) {
  if (!transfer.differs) std::memset(transfer.difference, 0, size_t{kMaxLanes} << transfer.lane_shift);
  transfer.differs = true;
}

/// Carries the twin's view of a store into memory. An output must not have two.
[[gnu::cold]] void store_difference(Transfer& transfer, Region& region, const Range& range) {
  for (uint64_t i = 0; i < range.size; ++i) {
    const uint64_t offset = range.offset + i;
    const std::byte difference = transfer.differs ? transfer.difference[range.at + i] : std::byte{};
    if (difference == std::byte{}) {
      region.tainted.erase(offset);
    } else if (!region.is_output()) {
      region.tainted[offset] = difference;
      if (region.taint_origin.site != transfer.wave->origin.site) region.taint_origin = transfer.wave->origin;
    } else if (!region.isolated_row || *region.isolated_row == offset / region.stride) {
      report_dependence(*transfer.wave, transfer.site, transfer.lane(range.at + i),
                        region.place(static_cast<int64_t>(offset)));
      return;
    }
  }
}

[[gnu::cold]] void report_write(Transfer& transfer, const Region& region, const Range& range, FaultKind kind,
                                const char* why) {
  const Site& site = site_of(transfer);
  if (!transfer.context.is_new(kind, site)) return;
  transfer.context.report(kind, site,
                          fmt::format("{} writes {}, {}", actor(transfer, range.at),
                                      region.place(static_cast<int64_t>(range.offset)), why));
}

}  // namespace

void find_gaps(Transfer& transfer, const Region& region, const Range& range) {
  const auto flag = [&](uint64_t begin, uint64_t end, FaultKind kind, const char* why) {
    begin = std::max(begin, range.offset);
    end = std::min(end, range.offset + range.size);
    if (begin >= end) return;
    begin_difference(transfer);
    mark(transfer, region, {begin, end - begin, range.at + begin - range.offset}, kind, why);
  };
  if (region.isolated_row && region.is_input()) {
    const uint64_t start = *region.isolated_row * region.stride;
    flag(0, start, FaultKind::kCrossRowRead, "in another row");
    flag(start + region.stride, region.size, FaultKind::kCrossRowRead, "in another row");
  }
  const bool starts_empty = region.role == Region::Role::kOutput || region.role == Region::Role::kScratch;
  split_rows(region, range, [&](const Range& part, bool padding) {
    if (padding)
      return flag(part.offset, part.offset + part.size, FaultKind::kCrossRowRead, "in the row's stride padding");
    if (!starts_empty) return;
    const int shift = region.cell_shift;
    const uint64_t first = part.offset >> shift;
    simd::for_each_chunk(((part.offset + part.size - 1) >> shift) + 1 - first, [&](size_t at, size_t count) {
      const uint32_t cells = simd::first(count);
      const simd::U32 writes = simd::load<Stamp>(region.writes + first + at, cells);
      for (uint32_t empty = cells & simd::bits(writes == kNeverStamp); empty != 0; empty &= empty - 1) {
        const uint64_t cell = first + at + std::countr_zero(empty);
        flag(cell << shift, (cell + 1) << shift, FaultKind::kUninitializedRead, "which nothing has written");
      }
    });
  });
  if (region.tainted.empty()) return;
  for (uint64_t i = 0; i < range.size; ++i) {
    const auto taint = region.tainted.find(range.offset + i);
    if (taint == region.tainted.end()) continue;
    begin_difference(transfer);
    transfer.difference[range.at + i] = taint->second;
    if (transfer.wave->origin.site != region.taint_origin.site) transfer.wave->origin = region.taint_origin;
  }
}

void read(Transfer& transfer, Region* region, uint64_t address, uint64_t size, uint64_t at) {
  const Range range = clip(transfer, region, address, size, at, false);
  if (range.size != size) std::memset(transfer.staged + at, 0, size);
  if (range.size == 0) return;
  region->catch_up();
  std::memmove(transfer.staged + range.at, region->data + range.offset, range.size);
  if (region->reads != nullptr && !transfer.access.speculative) {
    split_rows(*region, range, [&](const Range& part, bool padding) {
      if (!padding) check_read(transfer, *region, part);
    });
  }
  if (transfer.wave != nullptr && (region->has_gaps || !region->tainted.empty())) find_gaps(transfer, *region, range);
}

void write(Transfer& transfer, Region* region, uint64_t address, uint64_t size, uint64_t at) {
  const Range range = clip(transfer, region, address, size, at, true);
  if (range.size == 0) return;
  const bool may_write =
      !region->is_input() || (region->role == Region::Role::kReusedInput && transfer.wave == nullptr);
  split_rows(*region, range, [&](const Range& part, bool padding) {
    std::byte* memory = region->data + part.offset;
    const std::byte* staged = transfer.staged + part.at;
    if (padding) {
      report_write(transfer, *region, part, FaultKind::kCrossRowWrite,
                   "which is past the row's end, in its stride padding");
    } else if (!may_write) {
      const uint64_t same = std::mismatch(staged, staged + part.size, memory).first - staged;
      if (same == part.size) return;
      report_write(transfer, *region, {part.offset + same, 1, part.at + same}, FaultKind::kInputModified,
                   "which is an input");
    } else {
      if (region->writes != nullptr) check_write(transfer, *region, part);
      std::memmove(memory, staged, part.size);
      if (transfer.differs || !region->tainted.empty()) store_difference(transfer, *region, part);
    }
  });
}

}  // namespace wavefuzz::sim
