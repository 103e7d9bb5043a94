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

/// Called now and then with the result so far, and how many cases have reached something new.
using Progress = std::function<void(const Result&, size_t kept)>;

/// Failures are in the result, beside whatever was found before them.
Result fuzz_target(const Setup& setup, const Budget& budget, const std::filesystem::path& corpus,
                   const Progress& progress);

}  // namespace wavefuzz
