// Primitives that move data between the lanes of a wave, or say where a lane is.
#include "fuzz/sim/exec/cross_lane.h"

#include "fuzz/sim/exec/context.h"
#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {
namespace {

using Chunks = std::array<U32, kMaxLanes / kChunkLanes>;

[[gnu::always_inline]] inline Chunks get_all(const std::byte* frame, Slot slot, uint32_t chunks) {
  // A wave of 32 appears twice, which is how its lane numbers wrap.
  const uint32_t upper = chunks - 2;
  return {get<U32>(frame, slot, 0), get<U32>(frame, slot, 1), get<U32>(frame, slot, upper),
          get<U32>(frame, slot, upper + 1)};
}

[[gnu::always_inline]] inline U32 pick(const Chunks& source, U32 lanes) {
#ifdef __AVX512F__
  const auto half = [&](int at) {
    return as<uint32_t>(__builtin_ia32_vpermi2vard512(as<int>(source[at]), as<int>(lanes), as<int>(source[at + 1])));
  };
  return (lanes & 32) != 0 ? half(2) : half(0);
#elif defined(__AVX2__)
  // Most shuffles stay within a run of eight lanes, or move whole runs.
  using Eight [[clang::ext_vector_type(8)]] = int;
  auto halves = std::bit_cast<std::array<Eight, 2> >(lanes & 63);
  for (Eight& half : halves) {
    const auto* all = reinterpret_cast<const int*>(source.data());
    const int run = half[0] & 56;
    half = __builtin_reduce_or((half ^ run) & 56) == 0
               ? Eight(__builtin_ia32_permvarsi256(load<Eight>(all + run), half))
               : Eight{all[half[0]], all[half[1]], all[half[2]], all[half[3]],
                       all[half[4]], all[half[5]], all[half[6]], all[half[7]]};
  }
  return std::bit_cast<U32>(halves);
#else
  U32 out;
  for (int i = 0; i < simd::kWidth; ++i) out[i] = reinterpret_cast<const uint32_t*>(source.data())[lanes[i] & 63];
  return out;
#endif
}

[[gnu::always_inline]] inline I32 is_active(uint64_t exec, U32 lanes) {
  const U32 word = (lanes & 32) != 0 ? U32(static_cast<uint32_t>(exec >> 32)) : U32(static_cast<uint32_t>(exec));
  return ((word >> (lanes & 31)) & 1) != 0;
}

/// DS_BPERMUTE_B32: each lane reads the lane that its byte address names, and gets zero from an inactive one.
/// `chunk` holds the addresses, and then the result.
[[gnu::always_inline]] inline void gather_chunk(U32* chunk, const Chunks* source, uint32_t chunks, uint64_t exec) {
  const U32 lanes = (*chunk >> 2) & (chunks * kChunkLanes - 1);
  *chunk = is_active(exec, lanes) ? pick(*source, lanes) : U32(0);
}

const Op* gather_lanes(const Op* op, std::byte* frame, Wave& wave) {
  const Chunks source = get_all(frame, op->slots[2], wave.chunks);
  for (uint32_t chunk = 0; chunk < wave.chunks; ++chunk) {
    U32 lanes = get<U32>(frame, op->slots[1], chunk);
    gather_chunk(&lanes, &source, wave.chunks, wave.exec);
    put(frame, op->slots[0], chunk, lanes);
  }
  return op + 1;
}

/// DS_PERMUTE_B32: each active lane writes to the lane that its byte address names; the highest writer wins.
const Op* scatter_lanes(const Op* op, std::byte* frame, Wave& wave) {
  std::array<uint32_t, kMaxLanes> out{};
  const uint32_t count = wave.chunks * kChunkLanes;
  for (uint64_t lanes = wave.exec; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = first_lane(lanes);
    out[(get_lane<uint32_t>(frame, op->slots[1], lane) >> 2) % count] = get_lane<uint32_t>(frame, op->slots[2], lane);
  }
  std::memcpy(frame + op->slots[0].offset, out.data(), count * sizeof(uint32_t));
  return op + 1;
}

/// DPP, swizzles and permlanes, from (old, source, lane map).
const Op* move_lanes(const Op* op, std::byte* frame, Wave& wave) {
  const Chunks source = get_all(frame, op->slots[2], wave.chunks);
  const uint64_t readable = (op->immediate & kFetchInactive) != 0 ? ~0ULL : wave.exec;
  for (uint32_t chunk = 0; chunk < wave.chunks; ++chunk) {
    const U32 old = get<U32>(frame, op->slots[1], chunk);
    const U32 map = get<U32>(frame, op->slots[3], chunk);
    const U32 missing = (op->immediate & kZeroWithoutSource) != 0 ? U32(0) : old;
    const U32 moved = (is_active(readable, map) & (map < kNoSourceLane)) ? pick(source, map) : missing;
    put(frame, op->slots[0], chunk, map >= kDisabledLane ? old : moved);
  }
  return op + 1;
}

const Op* read_lane(const Op* op, std::byte* frame, Wave& wave) {
  const uint32_t lane = get_lane<uint32_t>(frame, op->slots[2], first_lane(wave.exec)) % (wave.chunks * kChunkLanes);
  put(frame, op->slots[0], 0, U32(get_lane<uint32_t>(frame, op->slots[1], lane)));
  return op + 1;
}

const Op* read_first_lane(const Op* op, std::byte* frame, Wave& wave) {
  put(frame, op->slots[0], 0, U32(get_lane<uint32_t>(frame, op->slots[1], first_lane(wave.exec))));
  return op + 1;
}

const Op* ballot(const Op* op, std::byte* frame, Wave& wave) {
  const uint64_t set = lanes_where(wave.chunks, [&](uint32_t chunk) { return get<U32>(frame, op->slots[1], chunk); });
  put(frame, op->slots[0], 0, U64(set & wave.exec));
  return op + 1;
}

const Op* thread_id(const Op* op, std::byte* frame, Wave& wave) {
  const Dim3& block = wave.workgroup.launch->block;
  const uint64_t axis = op->immediate;
  const bool flat = block[1] * block[2] == 1;
  const double below = axis == 0 ? 1 : block[0] * (axis == 2 ? block[1] : 1);
  for (uint32_t chunk = 0; chunk < wave.chunks; ++chunk) {
    U32 id = kIota + (wave.index * wave.chunks + chunk) * kChunkLanes;
    if (!flat || axis != 0) {
      id = to<uint32_t>(to<double>(id) / below);
      id -= to<uint32_t>(to<double>(id) / block[axis]) * block[axis];
    }
    put(frame, op->slots[0], chunk, id);
  }
  return op + 1;
}

const Op* workgroup_id(const Op* op, std::byte* frame, Wave& wave) {
  put(frame, op->slots[0], 0, U32(wave.workgroup.id[op->immediate]));
  return op + 1;
}

template <class T, class Held>
const Op* argument(const Op* op, std::byte* frame, Wave& wave) {
  put(frame, op->slots[0], 0, Vec<Held>(load<T>(wave.workgroup.launch->arguments.data + op->immediate)));
  return op + 1;
}

/// One tick for each block that any wave has run, so that a delay loop ends and a run repeats exactly.
const Op* clock(const Op* op, std::byte* frame, Wave& wave) {
  put(frame, op->slots[0], 0, U64(wave.context.ticks - wave.slice));
  return op + 1;
}

}  // namespace

void add_cross_lane_primitives(PrimitiveTable& table) {
  using enum Primitive::Kind;
  table.add("gather.lanes", {.run = gather_lanes, .kind = kVarying, .stencil = &kStencil<gather_chunk>});
  table.add("scatter.lanes", scatter_lanes, kVarying);
  table.add("move.lanes", move_lanes, kVarying);
  table.add("readlane", read_lane, kUniform);
  table.add("readfirstlane", read_first_lane, kUniform);
  table.add("ballot", ballot, kUniform, 8);
  table.add("thread.id", thread_id, kVarying);
  table.add("workgroup.id", workgroup_id, kUniform);
  table.add("argument.1", argument<uint8_t, uint32_t>, kUniform);
  table.add("argument.2", argument<uint16_t, uint32_t>, kUniform);
  table.add("argument.4", argument<uint32_t, uint32_t>, kUniform);
  table.add("argument.8", argument<uint64_t, uint64_t>, kUniform, 8);
  table.add(
      "setting",
      [](const Op* op, std::byte* frame, Wave& wave) {
        put(frame, op->slots[0], 0, U32(wave.settings[op->immediate]));
        return op + 1;
      },
      kUniform);
  table.add("clock", clock, kUniform, 8);
}

}  // namespace wavefuzz::sim
