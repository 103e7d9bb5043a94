// libFuzzer's side of a worker. An input is a case's values as they lie in memory; our mutator makes them all.
#pragma once

#include "fuzz/case/mutator.h"
#include "fuzz/driver/worker/trial.h"

namespace wavefuzz {

/// Where the executor reports coverage and comparisons.
sim::Feedback fuzzing_feedback();

/// Runs the case that an input of libFuzzer's holds, and passes on what it reached. `turn` counts such calls.
Verdict run_input(std::span<const uint8_t> input, const Space& space, Trial& trial, Mutator& mutator, uint64_t turn);
/// A fresh case if the input holds none.
std::optional<Case> mutate_input(std::span<const uint8_t> input, const Space& space, Mutator& mutator);

/// Ends the process when the runs are done or the board's deadline has passed.
[[noreturn]] void fuzz(const Fuzz& request, Subject& subject, Trial& trial, Board& board, const std::string& library);

}  // namespace wavefuzz
