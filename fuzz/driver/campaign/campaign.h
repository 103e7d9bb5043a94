// A campaign: replay the corpus, fuzz each target in turns, and say what has changed since the last.
#pragma once

#include "fuzz/driver/campaign/state.h"

namespace wavefuzz {

/// Seconds for each target, where nothing says how long to run.
inline constexpr double kDefaultSeconds = 10;

/// A source on a device. It is the least that a shard takes, since its targets are known only once it is compiled.
struct Unit {
  TargetSpec spec;
  std::optional<Platform> platform;  ///< Empty for the source's default.
};

struct Plan {
  std::vector<Unit> units;
  Acceptances accepted;
  std::optional<double> seconds;
  std::optional<uint64_t> runs;  ///< For each target.
  std::optional<uint64_t> seed;
  bool first_only = false;
  Setup base;
  std::filesystem::path corpus;
  std::filesystem::path out;  ///< Empty if there will be no report files.
  /// Its number and how many there are. A shard keeps its journal in `out`, and leaves the history to the merge.
  std::optional<std::pair<int, int>> shard;
};

/// Goes on from where the same plan was interrupted, if the targets are still the same.
Report run_campaign(const Plan& plan, const Progress& progress);

}  // namespace wavefuzz
