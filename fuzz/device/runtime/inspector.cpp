#include "fuzz/device/inspector.h"

namespace wavefuzz {

const Inspector* inspector() {
#ifdef WAVEFUZZ_ON_EXECUTOR
  static constexpr Inspector kInspector{sim::set_feedback, sim::architecture, sim::begin_checking, sim::describe,
                                        sim::end_checking, sim::last_writer,  sim::expect_threads, sim::leave_thread,
                                        sim::drain,        sim::line_reach};
  return &kInspector;
#else
  return nullptr;
#endif
}

std::vector<Symptom> symptoms_of(const sim::Outcome& outcome) {
  // In the order of sim::FaultKind.
  static constexpr std::array kKinds{"out-of-bounds", "cross-row-write",    "cross-row-read",    "input-modified",
                                     "race",          "uninitialized-read", "misaligned",        "barrier-divergence",
                                     "deadlock",      "launch-error",       "broken-assumption", "crash",
                                     "timeout"};
  static_assert(kKinds.size() == static_cast<size_t>(sim::FaultKind::kTimeout) + 1);
  std::vector<Symptom> symptoms;
  symptoms.reserve(outcome.faults.size());
  for (const sim::Fault& fault : outcome.faults) {
    const sim::Site& site = fault.site;
    symptoms.push_back({kKinds[static_cast<size_t>(fault.kind)], site.location.substr(site.location.rfind('/') + 1),
                        fault.message, site.location, site.stack});
  }
  return symptoms;
}

}  // namespace wavefuzz
