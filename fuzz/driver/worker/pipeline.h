// Fuzzing on hardware. The main thread alone talks to the device and launches, while the other OpenMP threads fill
// batches for it and judge those that have come back:
//
//   draw, generate ──► ready ──► launch ──► in flight ──► landed ──► judge ──► tally ──► suspects run alone
//     any thread                main thread                        any thread             main thread
//
// Batches are numbered as they are drawn, and are launched and tallied in that order, so a seed gives the same cases
// with any number of threads. If the device stops, the board says which cases were on it, and the next worker runs
// those alone.
#pragma once

#include "fuzz/driver/worker/trial.h"

namespace wavefuzz {

/// Ends the process when the runs are done or the board's deadline has passed.
[[noreturn]] void fuzz_in_batches(const Fuzz& request, Subject& subject, Stage& stage, Trial& trial, Board& board);

}  // namespace wavefuzz
