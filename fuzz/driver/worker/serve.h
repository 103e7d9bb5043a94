// A worker: loads one file of targets, and runs one of them as the supervisor asks.
#pragma once

#include "fuzz/driver/worker/subject.h"

namespace wavefuzz {

/// What differs between a worker for compiled targets and one for Python's.
class Loader {
 public:
  virtual ~Loader() = default;

  /// Throws bad input.
  virtual const Library& load(const std::string& path, Device& device, Board& board) = 0;
  virtual void begin_fuzzing() {}
  /// Adds to the verdict of a single case what only the target's language knows.
  virtual void annotate(Verdict& /*verdict*/) {}
};

/// Ends the process when it is done. The caller must catch nothing, since errors are reported by std::terminate.
[[noreturn]] void serve(Loader& loader);

}  // namespace wavefuzz
