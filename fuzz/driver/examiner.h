#pragma once

#include "fuzz/driver/worker_process.h"

namespace wavefuzz {

/// Runs single cases, in a worker that it replaces whenever a case has cost it.
class Examiner {
 public:
  explicit Examiner(Setup setup) : setup_(std::move(setup)) {}

  const Opened& opened() { return worker().opened; }
  Verdict run(const Run& request, double patience = 1);
  /// On hardware a race shows only now and then, so this repeats a case that passes, each time with other timing.
  Verdict insist(Run request);
  /// The next case meets no state that earlier ones left in the target.
  void refresh() { worker_.reset(); }

 private:
  WorkerProcess& worker();

  Setup setup_;
  Worker worker_;
};

}  // namespace wavefuzz
