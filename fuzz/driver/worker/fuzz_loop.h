// libFuzzer's side of a worker. An input is a case's values as they lie in memory; our mutator makes them all.
#pragma once

#include "fuzz/driver/worker/trial.h"

namespace wavefuzz {

/// Where the executor reports coverage and comparisons.
sim::Feedback fuzzing_feedback();

/// Ends the process when the runs are done or the board's deadline has passed.
[[noreturn]] void fuzz(const Fuzz& request, Subject& subject, Trial& trial, Board& board, const std::string& library);

}  // namespace wavefuzz
