// Control flow. When a branch splits a wave, each side's lanes are parked at their block, and the wave always runs the
// earliest block that has lanes. Blocks are in loop-nested order, so the sides meet again as early as they can.
#include <fmt/core.h>

#include "fuzz/sim/exec/context.h"
#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {
namespace {

template <class T>
[[gnu::always_inline]] inline void copy_lanes(const Copy copy, std::byte* frame, uint32_t chunks, uint64_t lanes) {
  if (copy.to.step == 0) {
    put(frame, copy.to, 0, Vec<T>(get_lane<T>(frame, copy.from, first_lane(lanes))));
    return;
  }
  // Hidden from the optimizer, which would make a masked store of this; those are slow on AMD's processors.
  const std::byte* same_frame = frame;
  asm("" : "+r"(same_frame));
#pragma nounroll
  for (uint32_t chunk = 0; chunk < chunks; ++chunk, lanes >>= kChunkLanes) {
    const auto own = static_cast<uint16_t>(lanes);
    if (own == 0) continue;
    const auto value = get<Vec<T>>(frame, copy.from, chunk);
    put(frame, copy.to, chunk, own == 0xffff ? value : blend(own, value, get<Vec<T>>(same_frame, copy.to, chunk)));
  }
}

void copy_all(const Edge& edge, std::byte* frame, uint32_t chunks, uint64_t lanes) {
  const bool whole = lanes == ~0ULL >> (64 - chunks * kChunkLanes);
  for (const Copy copy : edge.copies) {
    if (whole && copy.to.step == sizeof(U32)) {
      const auto move = [&](uint32_t chunk) { put(frame, copy.to, chunk, get<U32>(frame, copy.from, chunk)); };
      for (const uint32_t chunk : {0, 1}) move(chunk);
      if (chunks == 2) continue;
      for (const uint32_t chunk : {2, 3}) move(chunk);
    } else if (copy.lane_bytes == 4) {
      copy_lanes<uint32_t>(copy, frame, chunks, lanes);
    } else {
      copy_lanes<uint64_t>(copy, frame, chunks, lanes);
    }
  }
}

[[gnu::always_inline]] inline void cross(Wave& wave, const Edge& edge, uint64_t lanes) {
  wave.context.cover(edge.coverage);
  if (edge.copies.empty()) return;
  copy_all(edge, wave.registers(), wave.chunks, lanes);
  if (wave.twinned) copy_all(edge, wave.twin_registers(), wave.chunks, lanes);
}

void park(Wave& wave, uint32_t block, uint64_t lanes) {
  auto at = wave.parked.end();
  while (at != wave.parked.begin() && at[-1].block < block) --at;
  if (at != wave.parked.begin() && at[-1].block == block) {
    at[-1].lanes |= lanes;
  } else {
    wave.parked.insert(at, {block, lanes});
  }
}

[[gnu::always_inline]] inline const Op* enter(const Op* op, Wave& wave, uint32_t block) {
  const Op* next = wave.start_of(block);
  if (--wave.slice > 0) return next;
  wave.last_site = op->site;
  return pause(wave, next);
}

const Op* resume_earliest(const Op* op, Wave& wave) {
  if (wave.parked.empty()) return pause(wave, nullptr, Wave::State::kDone);
  const Wave::Parked earliest = wave.parked.back();
  wave.parked.pop_back();
  wave.exec = earliest.lanes;
  return enter(op, wave, earliest.block);
}

[[gnu::always_inline]] inline const Op* follow(const Op* op, Wave& wave, const Edge& edge) {
  cross(wave, edge, wave.exec);
  if (wave.parked.empty() || edge.block < wave.parked.back().block) return enter(op, wave, edge.block);
  park(wave, edge.block, wave.exec);
  return resume_earliest(op, wave);
}

const Op* jump(const Op* op, std::byte* /*frame*/, Wave& wave) {
  return follow(op, wave, wave.program.edges[op->immediate]);
}

[[gnu::always_inline]] inline uint64_t true_lanes(const Op* op, const std::byte* frame, const Wave& wave) {
  if (op->slots[0].step == 0) return get_lane<uint32_t>(frame, op->slots[0], 0) != 0 ? wave.exec : 0;
  return wave.exec & lanes_where(wave.chunks, [&](uint32_t chunk) { return get<U32>(frame, op->slots[0], chunk); });
}

const Op* branch(const Op* op, std::byte* frame, Wave& wave) {
  if (wave.twinned && wave.origin.kind == FaultKind::kUninitializedRead) {
    const uint64_t differing = twin_differs<uint32_t>(wave, op->slots[0]);
    if (differing != 0) report_dependence(wave, op->site, first_lane(differing), "a branch");
  }
  const Edge* edges = &wave.program.edges[op->immediate];
  const uint64_t taken = true_lanes(op, frame, wave);
  if (taken == wave.exec) return follow(op, wave, edges[0]);
  if (taken == 0) return follow(op, wave, edges[1]);
  wave.context.cover(edges[1].coverage + 1);
  const uint64_t others = wave.exec & ~taken;
  cross(wave, edges[0], taken);
  cross(wave, edges[1], others);
  park(wave, edges[0].block, taken);
  park(wave, edges[1].block, others);
  return resume_earliest(op, wave);
}

const Op* leave(const Op* op, std::byte* /*frame*/, Wave& wave) { return resume_earliest(op, wave); }

const Op* barrier(const Op* op, std::byte* /*frame*/, Wave& wave) {
  const Site& site = wave.program.sites[op->site];
  for (const Wave::Parked& parked : wave.parked) {
    // Lanes on their way out are no loss: returning early before a barrier is common, and works.
    if (!wave.program.blocks[parked.block].cooperates || !wave.context.is_new(FaultKind::kBarrierDivergence, site))
      continue;
    wave.context.report(
        FaultKind::kBarrierDivergence, site,
        fmt::format("{} reaches this barrier, but {} goes past it to another barrier or to shared memory",
                    wave.context.who(wave.agent.now, first_lane(wave.exec)),
                    wave.context.who(wave.agent.now, first_lane(parked.lanes))));
  }
  wave.last_site = op->site;
  return pause(wave, op + 1, Wave::State::kAtBarrier);
}

const Op* assume(const Op* op, std::byte* frame, Wave& wave) {
  const uint64_t broken = wave.exec & ~true_lanes(op, frame, wave);
  const Site& site = wave.program.sites[op->site];
  if (broken != 0 && wave.context.is_new(FaultKind::kBrokenAssumption, site)) {
    wave.context.report(FaultKind::kBrokenAssumption, site,
                        fmt::format("what the compiler was told to assume is false in {}",
                                    wave.context.who(wave.agent.now, first_lane(broken))));
  }
  return op + 1;
}

const Op* crash(const Op* op, Wave& wave, const char* what) {
  wave.context.report(FaultKind::kCrash, wave.program.sites[op->site],
                      fmt::format("{} {}", wave.context.who(wave.agent.now, first_lane(wave.exec)), what));
  throw Abort{};
}

template <class T>
const Op* compared(const Op* op, std::byte* frame, Wave& wave) {
  // The first workgroup's operands stand for all.
  if (wave.context.feedback.compared != nullptr && wave.index == 0 && wave.workgroup.id == Dim3{}) {
    wave.context.feedback.compared(op, get_lane<T>(frame, op->slots[0], 0), get_lane<T>(frame, op->slots[1], 0));
  }
  return op + 1;
}

}  // namespace

void add_control_primitives(PrimitiveTable& table) {
  const auto effect = [&](const char* name, Handler run) { table.add(name, run, Primitive::Kind::kEffect); };
  effect("jump", jump);
  effect("branch", branch);
  effect("return", leave);
  effect("barrier", barrier);
  effect("assume", assume);
  effect("compared.i32", compared<uint32_t>);
  effect("compared.i64", compared<uint64_t>);
  effect("trap", [](const Op* op, std::byte*, Wave& wave) { return crash(op, wave, "traps"); });
  effect("assertion", [](const Op* op, std::byte*, Wave& wave) { return crash(op, wave, "fails this assertion"); });
  effect("unreachable", [](const Op* op, std::byte*, Wave& wave) {
    return crash(op, wave, "reaches code that the compiler took to be unreachable, so its behaviour is undefined");
  });
  effect("bad.call", [](const Op* op, std::byte*, Wave& wave) {
    return crash(op, wave, "calls through a pointer that points to no device function of that type");
  });
  effect("set", [](const Op* op, std::byte* frame, Wave& wave) {
    wave.settings[op->immediate] = get_lane<uint32_t>(frame, op->slots[0], first_lane(wave.exec));
    return op + 1;
  });
  effect("unsupported", [](const Op* op, std::byte*, Wave& wave) -> const Op* {
    throw Unsupported(wave.program.unsupported[op->immediate]);
  });
  effect("release", [](const Op* op, std::byte*, Wave& wave) {
    wave.context.ordering.release(wave.agent, static_cast<Scope>(op->immediate));
    return op + 1;
  });
  effect("acquire", [](const Op* op, std::byte*, Wave& wave) {
    Ordering::acquire(wave.agent, static_cast<Scope>(op->immediate));
    return op + 1;
  });
}

}  // namespace wavefuzz::sim
