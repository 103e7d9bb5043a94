// The parts of control flow that compiled code needs.
#pragma once

#include "fuzz/sim/exec/context.h"
#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {

/// Sends the lanes in `taken` along the first edge of `op`, a jump or a branch, and any other active ones along the
/// second. The edges' copies must have been made. Returns what a handler does.
const Op* depart(const Op* op, Wave& wave, uint64_t taken);
/// Interprets `op`, unless no lane is active.
const Op* go_on_at(const Op* op, std::byte* frame, Wave& wave);
void park(Wave& wave, uint32_t block, uint64_t lanes);
/// Runs the ops before the block's body.
void prepare_block(Wave& wave, std::byte* frame, uint32_t block);

inline bool is_prepared(const Wave* wave, uint32_t block) { return wave->prepared[block] == wave->launch_number; }
inline uint64_t active_lanes(const Wave* wave) { return wave->exec; }

/// The lanes in which `words` is not zero.
inline uint64_t nonzero_lanes(const U32* words, uint32_t chunks) {
  return lanes_where(chunks, [&](uint32_t chunk) { return words[chunk]; });
}

/// Makes `lanes` the active ones, after the wave has entered so many `blocks`.
inline void take_up(Wave* wave, uint64_t lanes, uint64_t blocks) {
  wave->exec = lanes;
  wave->slice -= static_cast<int64_t>(blocks);
}

/// Counts the edges of a branch that have lanes, and whether it split the wave.
inline void cover_sides(Wave* wave, uint32_t first_edge, uint32_t second_edge, uint64_t first, uint64_t second) {
  const std::span<uint8_t> counters = wave->context.counters;
  const auto cover = [&](uint32_t counter, bool reached) { counters[counter & (counters.size() - 1)] |= reached; };
  cover(first_edge, first != 0);
  cover(second_edge, second != 0);
  cover(second_edge + 1, (first != 0) & (second != 0));
}

/// What `depart` does when all lanes go round a loop again, after so many more `blocks` than its header. False if
/// their slice ends there.
inline bool loop_again(Wave* wave, uint32_t edge, uint64_t blocks) {
  const int64_t left = wave->slice - static_cast<int64_t>(blocks) - 1;
  if (left <= 0) return false;
  wave->slice = left;
  wave->context.cover(edge);
  return true;
}

inline void note_comparison(Wave* wave, const Op* op, uint64_t left, uint64_t right) {
  if (wave->comparisons_left == 0) [[likely]]
    return;
  --wave->comparisons_left;
  wave->context.feedback.compared(op, left, right);
}

}  // namespace wavefuzz::sim
