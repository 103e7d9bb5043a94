// The executor's controls, for code that is also linked into workers that have no executor.
#pragma once

#include "fuzz/sim/inspector.h"
#include "reports/finding.h"

namespace wavefuzz {

struct Inspector {
  decltype(&sim::set_feedback) set_feedback;
  decltype(&sim::architecture) architecture;
  decltype(&sim::begin_checking) begin_checking;
  decltype(&sim::describe) describe;
  decltype(&sim::end_checking) end_checking;
  decltype(&sim::last_writer) last_writer;
  decltype(&sim::expect_threads) expect_threads;
  decltype(&sim::leave_thread) leave_thread;
  decltype(&sim::drain) drain;
  decltype(&sim::line_reach) line_reach;
};

/// Null on a GPU.
const Inspector* inspector();

std::vector<Symptom> symptoms_of(const sim::Outcome& outcome);

}  // namespace wavefuzz
