// Leaves on the board what the supervisor needs to describe this process's death.
#pragma once

#include "fuzz/driver/protocol.h"
#include "fuzz/sim/inspector.h"

namespace wavefuzz {

/// Handles fatal signals and exit() from here on. A later call goes before exit handlers that were added in between.
void watch_for_death(Board& board, const std::string& library);
/// For sim::Feedback::reported.
void record_outcome(const sim::Outcome& outcome);

}  // namespace wavefuzz
