// Lane maps for the cross-lane instructions, worked out once at decode time.
#include "fuzz/sim/decode/emitter.h"
#include "fuzz/sim/exec/cross_lane.h"

namespace wavefuzz::sim {
namespace {

template <class F>
std::array<uint32_t, kMaxLanes> for_each_lane(const F& function) {
  std::array<uint32_t, kMaxLanes> lanes{};
  for (uint32_t lane = 0; lane < kMaxLanes; ++lane) lanes[lane] = function(lane);
  return lanes;
}

/// CDNA 3 ISA, "DPP_CTRL Enumeration"; RDNA 3 ISA, "DPP16".
uint32_t dpp_source(uint32_t control, uint32_t lane) {
  const uint32_t row = lane & ~15U;
  const uint32_t column = lane & 15;
  const uint32_t amount = control & 15;
  if (control <= 0xff) return (lane & ~3U) | ((control >> (2 * (lane & 3))) & 3);  // quad_perm
  switch (control & ~15U) {
    case 0x100: return column + amount < 16 ? lane + amount : kNoSourceLane;  // row_shl
    case 0x110: return column >= amount ? lane - amount : kNoSourceLane;      // row_shr
    case 0x120: return row | ((column - amount) & 15);                        // row_ror
    case 0x150: return row | amount;                                          // row_newbcast, row_share
    case 0x160: return lane ^ amount;                                         // row_xmask
    default: break;
  }
  switch (control) {
    case 0x130: return lane < 63 ? lane + 1 : kNoSourceLane;  // wave_shl
    case 0x134: return (lane + 1) & 63;                       // wave_rol
    case 0x138: return lane > 0 ? lane - 1 : kNoSourceLane;   // wave_shr
    case 0x13c: return (lane - 1) & 63;                       // wave_ror
    case 0x140: return lane ^ 15;                             // row_mirror
    case 0x141: return lane ^ 7;                              // row_half_mirror
    case 0x142: return lane >= 16 ? row - 1 : lane;           // row_bcast:15
    case 0x143: return lane >= 32 ? 31 : lane;                // row_bcast:31
    default: throw Unsupported("the DPP control " + std::to_string(control));
  }
}

/// CDNA 3 ISA, "DS_SWIZZLE_B32 Details".
uint32_t swizzle_source(uint32_t pattern, uint32_t lane) {
  const uint32_t half = lane & 32;
  const uint32_t mask = pattern & 31;
  if (pattern >= 0xe000) throw Unsupported("ds_swizzle's FFT mode");
  if (pattern >= 0xc000) {
    const uint32_t amount = (pattern >> 5) & 31;
    const uint32_t rotated = (pattern & 0x400) != 0 ? lane - amount : lane + amount;
    return half | (((lane & mask) | (rotated & ~mask)) & 31);
  }
  if (pattern >= 0x8000) return dpp_source(pattern & 0xff, lane);
  return half | ((((lane & mask) | (pattern >> 5)) ^ (pattern >> 10)) & 31);
}

}  // namespace

Reg Emitter::lane_id() {
  return lane_constant(for_each_lane([](uint32_t lane) { return lane; }));
}

Reg Emitter::count_lanes_below(Reg mask, int first, Reg sum) {
  const Reg below =
      lane_constant(for_each_lane([&](uint32_t lane) { return static_cast<uint32_t>(((1ULL << lane) - 1) >> first); }));
  return emit("add.i32", {emit("ctpop.i32", {emit("and.i32", {mask, below})}), sum});
}

Reg Emitter::dpp(Reg old, Reg source, uint32_t control, uint32_t row_mask, uint32_t bank_mask, bool bound_control) {
  const Reg map = lane_constant(for_each_lane([&](uint32_t lane) {
    const bool enabled = ((row_mask >> (lane / 16)) & (bank_mask >> (lane / 4 % 4)) & 1) != 0;
    return enabled ? dpp_source(control, lane) : kDisabledLane;
  }));
  return emit("move.lanes", {old, source, map}, bound_control ? kZeroWithoutSource : kKeepOld);
}

Reg Emitter::lane_bit(Reg mask) {
  return resize(integer("lshr", 64, {mask, resize(lane_id(), 32, 64, false)}), 64, 1, false);
}

Reg Emitter::write_lane(Reg value, Reg lane, Reg old) {
  return select(integer("eq", 32, {lane_id(), integer("and", 32, {lane, constant(program().wave_size - 1)})}), value,
                old);
}

Reg Emitter::from_lane(Reg source, const std::function<uint32_t(uint32_t)>& map) {
  return emit("move.lanes", {source, source, lane_constant(for_each_lane(map))}, kFetchInactive);
}

/// Each row of sixteen lanes has read a matrix sixteen elements wide, row after row, and lane c gets its column c
/// (as in AMD's emulator: rocjitsu, ds_transpose.h).
Regs Emitter::transpose(const Regs& words, int bits) {
  const auto count = static_cast<uint32_t>(words.size() * 32 / bits);
  const Reg at = lane_constant(for_each_lane([&](uint32_t lane) { return lane % count * bits; }));
  Regs column;
  for (uint32_t row = 0; row < count; ++row) {
    Regs held;
    for (const Reg word : words)
      held.push_back(from_lane(word, [&](uint32_t lane) { return (lane & 48) + (16 * row + lane % 16) / count; }));
    const auto word_at = [&](Reg bit) {
      Reg word = held[0];
      for (size_t i = 1; i < held.size(); ++i)
        word = select(integer("ule", 32, {constant(32 * i), bit}), held[i], word);
      return word;
    };
    column.push_back(
        32 % bits == 0
            ? emit("ubfe.i32", {word_at(at), at, constant(bits)})
            : field(emit("fshr.i32", {word_at(emit("add.i32", {at, constant(32)})), word_at(at), at}), 0, bits));
  }
  return to_words(column, bits);
}

Reg Emitter::swizzle(Reg source, uint32_t pattern) {
  const Reg map = lane_constant(for_each_lane([&](uint32_t lane) { return swizzle_source(pattern, lane); }));
  return emit("move.lanes", {source, source, map}, kZeroWithoutSource);
}

Regs Emitter::swap_rows(Reg first, Reg second, uint32_t width) {
  // The odd rows of the first change places with the even rows of the second.
  const auto take = [&](Reg own, Reg other, uint32_t side) {
    const Reg map = lane_constant(
        for_each_lane([&](uint32_t lane) { return (lane & width) == side ? lane ^ width : kDisabledLane; }));
    return emit("move.lanes", {own, other, map}, kFetchInactive);
  };
  return {take(first, second, width), take(second, first, 0)};
}

}  // namespace wavefuzz::sim
