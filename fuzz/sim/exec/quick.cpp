// The handlers of loads and stores, which try the quick way first.
#include "fuzz/sim/exec/quick.h"

#include <fmt/core.h>

#include "fuzz/sim/exec/control.h"
#include "fuzz/sim/exec/helpers.h"
#include "fuzz/sim/exec/memory.h"

namespace wavefuzz::sim {
namespace {

/// An op's address, as the functions of quick.h take it.
struct Operands {
  [[gnu::always_inline]] Operands(const Op* op, const std::byte* frame, const Wave& wave, const Access& access,
                                  uint32_t chunks) {
    const Slot* slots = op->slots + op->results;
    const auto get_all = [&]<class V>(std::array<V, kMaxChunks>& all, Slot slot) {
      for (uint32_t chunk = 0; chunk < chunks; ++chunk) all[chunk] = get<V>(frame, slot, chunk);
    };
    begin_shape(&shape, wave.exec);
    if (access.buffer) {
      get_all(index, slots[2]);
      apply_bound(&shape, index.data(), chunks, access.displacement, access.bytes);
    }
    address = access.displacement + (access.indexing == Indexing::kLocal ? get_lane<uint32_t>(frame, slots[0], 0)
                                                                         : get_lane<uint64_t>(frame, slots[0], 0));
    if (access.indexing != Indexing::kWide) {
      get_all(index, slots[1]);
      return;
    }
    std::array<U64, kMaxChunks> wide;
    get_all(wide, slots[1]);
    narrow_indices(&shape, index.data(), wide.data(), chunks);
  }

  [[gnu::always_inline]] bool fit(Pattern pattern, const Access& access, uint32_t chunks) {
    find_pattern(&shape, index.data(), chunks, pattern, access.step);
    return shape.fits;
  }

  /// Makes a run of the only lane that there is.
  [[gnu::always_inline]] bool fit_alone() {
    shape.lowest = shape.highest = shape.low_bits = shape.leads[0] =
        std::bit_cast<std::array<uint32_t, kMaxLanes>>(index)[first_lane(shape.lanes)];
    return shape.lowest < kIndexLimit && shape.possible;
  }

  /// Any indices fit this pattern, if they are small enough. Inactive lanes get the lowest.
  [[gnu::always_inline]] bool fit_scatter(uint32_t chunks) {
    U32 lowest = ~0U;
    U32 highest = 0;
    U32 every_bit = 0;
    for (uint32_t chunk = 0; chunk < chunks; ++chunk) {
      const uint64_t own = shape.lanes >> (chunk * kChunkLanes);
      lowest = min(lowest, blend(own, index[chunk], lowest));
      highest = max(highest, blend(own, index[chunk], highest));
      every_bit |= blend(own, index[chunk], every_bit);
    }
    shape.lowest = __builtin_reduce_min(lowest);
    shape.highest = __builtin_reduce_max(highest);
    shape.low_bits = __builtin_reduce_or(every_bit);
    shape.leads.fill(shape.lowest);
    for (uint32_t chunk = 0; chunk < chunks; ++chunk)
      index[chunk] = blend(shape.lanes >> (chunk * kChunkLanes), index[chunk] - shape.lowest, U32(0));
    return shape.fits = shape.possible && shape.cut == 0 && shape.highest < kIndexLimit;
  }

  std::array<U32, kMaxChunks> index;
  uint64_t address;
  Shape shape;
};

/// Copies scattered lanes' bytes into `spare`, and points `opened` there.
template <uint32_t Bytes, uint32_t Chunks>
[[gnu::always_inline]] inline void collect(Opened& opened, std::byte* spare, const Operands& operands, uint64_t scale) {
  const std::byte* lowest = opened.chunks[0];
  auto indices = std::bit_cast<std::array<uint32_t, kMaxLanes>>(operands.index);
  // Scalar loads of them are quicker than what the optimizer would do with the vectors.
  asm("" : "+m"(indices));
#pragma unroll 16
  for (uint32_t lane = 0; lane < Chunks * kChunkLanes; ++lane)
    std::memcpy(spare + size_t{lane} * Bytes, lowest + indices[lane] * scale, Bytes);
  for (uint32_t chunk = 0; chunk < Chunks; ++chunk) opened.chunks[chunk] = spare + size_t{chunk} * kChunkLanes * Bytes;
  if (opened.entry == nullptr) return;
  auto& scattered = opened.region->scattered;
  const uint32_t start = std::exchange(opened.entry->starts[0], static_cast<uint32_t>(scattered.size()));
  std::array<U32, kMaxChunks> offsets{};
  for (uint32_t chunk = 0; chunk < Chunks; ++chunk)
    offsets[chunk] = start + operands.index[chunk] * static_cast<uint32_t>(scale);
  scattered.push_back(std::bit_cast<std::array<uint32_t, kMaxLanes>>(offsets));
}

template <uint32_t Bytes, uint32_t Chunks, Pattern Kind>
[[gnu::always_inline]] inline bool load_as(const Op* op, std::byte* frame, Wave& wave, const Access& access,
                                           const Operands& operands) {
  const Reading reading{{&access.member, 1}, Bytes, Bytes, access.scale, access.alignment, Kind, access.space(),
                        access.speculative,  true};
  Opened opened;
  std::array<std::byte, (kMaxLanes + 1) * Bytes> spare;
  if (!open_reading(&opened, &wave, &reading, &operands.shape, operands.address, Chunks, spare.data())) return false;
  if constexpr (Kind == Pattern::kScatter) collect<Bytes, Chunks>(opened, spare.data(), operands, access.scale);
  const uint64_t lanes = operands.shape.lanes;
  // A result that all lanes share has one chunk, whichever are active.
  const bool uniform = Kind == Pattern::kSpots && op->chunks == 1;
  const uint64_t kept = !access.buffer || (uniform && lanes != 0) ? ~0ULL : lanes;
  const uint64_t suspects = lanes_where(Chunks, [&](uint32_t chunk) {
    typename Staging<Bytes>::Words words;
    U32 suspect;
    fetch<Bytes>(words.data(), &suspect, &opened, chunk, 0, Kind, kept >> (chunk * kChunkLanes));
    for (uint32_t word = 0; word < words.size(); ++word) put(frame, op->slots[word], chunk, words[word]);
    return suspect;
  });
  if ((suspects & lanes) != 0) return false;
  // With no lanes, any pattern fits.
  if (lanes != 0) ++access.seen.patterns[static_cast<size_t>(Kind)];
  access.seen.gaps |= opened.gaps.tops != 0;
  return true;
}

template <uint32_t Bytes, uint32_t Chunks>
[[gnu::flatten]] bool load_quickly(const Op* op, std::byte* frame, Wave& wave, const Access& access) {
  using enum Pattern;
  Operands operands(op, frame, wave, access, Chunks);
  if (access.step != 0 && op->chunks > 1) {
    if (operands.fit(kRun, access, Chunks)) return load_as<Bytes, Chunks, kRun>(op, frame, wave, access, operands);
    if (operands.fit(kRows, access, Chunks)) return load_as<Bytes, Chunks, kRows>(op, frame, wave, access, operands);
  }
  if (operands.fit(kSpots, access, Chunks)) return load_as<Bytes, Chunks, kSpots>(op, frame, wave, access, operands);
  return op->chunks > 1 && operands.fit_scatter(Chunks) &&
         load_as<Bytes, Chunks, kScatter>(op, frame, wave, access, operands);
}

template <uint32_t Bytes>
const Op* load_op(const Op* op, std::byte* frame, Wave& wave) {
  const Access& access = wave.program.accesses[op->immediate];
  if (access.is_plain() && !wave.twinned &&
      (wave.chunks == kMaxChunks ? load_quickly<Bytes, kMaxChunks> : load_quickly<Bytes, 2>)(op, frame, wave, access))
    return op + 1;
  ++access.seen.patterns[static_cast<size_t>(Pattern::kScatter)];
  return thorough(access).load(op, frame, wave);
}

template <uint32_t Bytes, uint32_t Chunks, uint32_t Runs>
[[gnu::always_inline]] inline bool store_as(const Op* op, std::byte* frame, Wave& wave, const Access& access,
                                            const Operands& operands, uint32_t first = 0) {
  constexpr uint32_t kRunBytes = Chunks / Runs * kChunkLanes * Bytes;
  std::array<Range, Runs> ranges;
  Region* region = open_writing(ranges, wave, access, operands.shape, operands.address, Chunks, first);
  if (region == nullptr) return false;
  Staging<Bytes> staging;
  staging.gather(frame, op->slots + (access.buffer ? 3 : 2), Chunks);
  Transfer transfer{wave.context, wave.agent, access, staging.bytes.data(), &wave, op->site, std::countr_zero(Bytes)};
  Pattern pattern = Pattern::kScatter;
  for (const Range& range : ranges) {
    if (range.size == 0) continue;
    if (!note_in_journal(transfer, *region, range)) {
      stamp_write(transfer, *region, range);
    } else if (Runs == 1 && first == 0 && access.step != 0) {
      pattern = Pattern::kRun;
    }
    if (range.size == kRunBytes) {
      __builtin_memcpy_inline(region->data + range.offset, &staging.bytes[range.at], kRunBytes);
    } else {
      std::memcpy(region->data + range.offset, &staging.bytes[range.at], range.size);
    }
  }
  ++access.seen.patterns[static_cast<size_t>(pattern)];
  return true;
}

template <uint32_t Bytes, uint32_t Chunks>
[[gnu::flatten]] bool store_quickly(const Op* op, std::byte* frame, Wave& wave, const Access& access) {
  Operands operands(op, frame, wave, access, Chunks);
  if (operands.shape.lanes == 0) {
    wave.context.cover(wave.program.coverage + 2 * op->site);
    return true;
  }
  const bool alone = std::has_single_bit(operands.shape.lanes);
  if (!alone && access.step == 0) return false;
  if (alone ? operands.fit_alone() : operands.fit(Pattern::kRun, access, Chunks))
    return store_as<Bytes, Chunks, 1>(op, frame, wave, access, operands, alone ? first_lane(operands.shape.lanes) : 0);
  return operands.fit(Pattern::kRows, access, Chunks) &&
         store_as<Bytes, Chunks, Chunks>(op, frame, wave, access, operands);
}

template <uint32_t Bytes>
const Op* store_op(const Op* op, std::byte* frame, Wave& wave) {
  const Access& access = wave.program.accesses[op->immediate];
  if (access.is_plain() && !wave.twinned &&
      (wave.chunks == kMaxChunks ? store_quickly<Bytes, kMaxChunks> : store_quickly<Bytes, 2>)(op, frame, wave, access))
    return op + 1;
  ++access.seen.patterns[static_cast<size_t>(Pattern::kScatter)];
  return thorough(access).store(op, frame, wave);
}

const Op* update_op(const Op* op, std::byte* frame, Wave& wave) {
  return thorough(wave.program.accesses[op->immediate]).update(op, frame, wave);
}

template <uint32_t Bytes>
void add_size(PrimitiveTable& table) {
  using enum Primitive::Kind;
  table.add(fmt::format("load.{}", Bytes),
            {.run = load_op<Bytes>, .kind = kEffect, .stencil = &kStencil<fetch<Bytes>>});
  table.add(fmt::format("store.{}", Bytes),
            {.run = store_op<Bytes>, .kind = kEffect, .stencil = &kStencil<store_first<Bytes>>});
  if constexpr (Bytes <= 8) table.add(fmt::format("update.{}", Bytes), update_op, kEffect);
  if constexpr (Bytes < 16) add_size<2 * Bytes>(table);
}

}  // namespace

const Helpers kHelpers{&kStencil<begin_shape>,  &kStencil<apply_bound>,  &kStencil<narrow_indices>,
                       &kStencil<find_pattern>, &kStencil<open_reading>, &kStencil<nonzero_lanes>,
                       &kStencil<active_lanes>, &kStencil<is_prepared>,  &kStencil<take_up>,
                       &kStencil<cover_sides>,  &kStencil<loop_again>,   &kStencil<note_comparison>};

void add_memory_primitives(PrimitiveTable& table) { add_size<1>(table); }

}  // namespace wavefuzz::sim
