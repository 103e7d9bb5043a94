// The lane map that the "move.lanes" primitive takes: for each lane a source lane, or one of these.
#pragma once

#include <cstdint>

namespace wavefuzz::sim {

inline constexpr uint32_t kNoSourceLane = 0x100;
inline constexpr uint32_t kDisabledLane = 0x200;

/// What "move.lanes" does where the source is missing or inactive; its `immediate`.
enum LaneMoveFlags : uint8_t {
  kKeepOld = 0,
  kZeroWithoutSource = 1,
  kFetchInactive = 2,
};

}  // namespace wavefuzz::sim
