// Control flow. When a branch splits a wave, each side's lanes are parked at their block, and the wave always runs the
// earliest block that has lanes. Blocks are in loop-nested order, so the sides meet again as early as they can.
#include "fuzz/sim/exec/control.h"

#include <fmt/core.h>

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
  const bool whole = !edge.merges || lanes == all_lanes(chunks);
  for (const Copy copy : edge.copies) {
    if (whole && copy.to.step == sizeof(U32)) {
      const auto move = [&](uint32_t chunk) { put(frame, copy.to, chunk, get<U32>(frame, copy.from, chunk)); };
      for (const uint32_t chunk : {0, 1}) move(chunk);
      if (chunks == 2) continue;
      for (const uint32_t chunk : {2, 3}) move(chunk);
    } else if (copy.lane_bytes == 4) {
      copy_lanes<uint32_t>(copy, frame, chunks, lanes);
    } else {
      copy_lanes<uint64_t>(copy, frame, chunks, whole && copy.to.step != 0 ? ~0ULL : lanes);
    }
  }
}

[[gnu::always_inline]] inline void cross(Wave& wave, const Edge& edge, uint64_t lanes) {
  if (edge.copies.empty() || lanes == 0) return;
  copy_all(edge, wave.registers(), wave.chunks, lanes);
  if (wave.twinned) copy_all(edge, wave.twin_registers(), wave.chunks, lanes);
}

[[gnu::always_inline]] inline const Op* enter(const Op* op, Wave& wave, uint32_t block) {
  const Op* next = wave.start_of(block);
  if (--wave.slice > 0 || !wave.program.blocks[block].yields) return next;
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
  wave.context.cover(edge.coverage);
  if (wave.parked.empty() || edge.block < wave.parked.back().block) return enter(op, wave, edge.block);
  park(wave, edge.block, wave.exec);
  return resume_earliest(op, wave);
}

const Op* jump(const Op* op, std::byte* /*frame*/, Wave& wave) {
  const Edge& edge = wave.program.edges[op->immediate];
  cross(wave, edge, wave.exec);
  return follow(op, wave, edge);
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
  cross(wave, edges[0], taken);
  cross(wave, edges[1], wave.exec & ~taken);
  return depart(op, wave, taken);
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
  note_comparison(&wave, op, get_lane<T>(frame, op->slots[0], 0), get_lane<T>(frame, op->slots[1], 0));
  return op + 1;
}

}  // namespace

void park(Wave& wave, uint32_t block, uint64_t lanes) {
  std::vector<Wave::Parked>& parked = wave.parked;
  size_t at = parked.size();
  while (at > 0 && parked[at - 1].block < block) --at;
  if (at > 0 && parked[at - 1].block == block) {
    parked[at - 1].lanes |= lanes;
    return;
  }
  parked.emplace_back();
  for (size_t i = parked.size() - 1; i > at; --i) parked[i] = parked[i - 1];
  parked[at].block = block;
  parked[at].lanes = lanes;
}

const Op* depart(const Op* op, Wave& wave, uint64_t taken) {
  if (wave.exec == 0) return resume_earliest(op, wave);
  const Edge* edges = &wave.program.edges[op->immediate];
  if (taken == wave.exec || taken == 0) return follow(op, wave, edges[taken == 0 ? 1 : 0]);
  cover_sides(&wave, edges[0].coverage, edges[1].coverage, taken, wave.exec & ~taken);
  park(wave, edges[0].block, taken);
  park(wave, edges[1].block, wave.exec & ~taken);
  return resume_earliest(op, wave);
}

const Op* go_on_at(const Op* op, std::byte* frame, Wave& wave) {
  return wave.exec != 0 ? op->primitive->run(op, frame, wave) : resume_earliest(op, wave);
}

void prepare_block(Wave& wave, std::byte* frame, uint32_t block) {
  wave.prepared[block] = wave.launch_number;
  const Block& ops = wave.program.blocks[block];
  for (const Op& op : std::span(wave.program.ops).subspan(ops.first_op, ops.body_op - ops.first_op))
    op.primitive->run(&op, frame, wave);
}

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
