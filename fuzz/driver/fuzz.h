// Fuzzing one target with any number of workers.
#pragma once

#include <functional>

#include "fuzz/driver/worker_process.h"

namespace wavefuzz {

struct Budget {
  double seconds = 1e9;
  uint64_t runs = UINT64_MAX;
  uint64_t seed = 0;
  bool first_only = false;  ///< Ends the run at its first finding.
};

/// What one run of a target hands on to the next.
struct Carried {
  /// Run first, in order. After a run under the executor's coverage: the cases that reached something new, and those of
  /// before that had no turn.
  std::vector<Case> kept;
  std::vector<std::string> known;  ///< Keys of symptoms that need no triage.
  sim::LineReach reach;            ///< Is added to.
};

/// Called now and then with the result so far, and how many cases have reached something new.
using Progress = std::function<void(const Result&, size_t kept)>;

/// Failures are in the result, beside whatever was found before them.
Result fuzz_target(const Setup& setup, const Budget& budget, const std::filesystem::path& corpus,
                   const Progress& progress, Carried* carried = nullptr);

}  // namespace wavefuzz
