// What the executor makes of a case that failed on a GPU.
#pragma once

#include "fuzz/driver/examiner.h"

namespace wavefuzz {

/// The executor that is most like a GPU. Its architecture need not be known.
Platform executor_like(const Platform& gpu);

class SecondOpinion {
 public:
  explicit SecondOpinion(const Setup& setup) : setup_(setup) {}

  /// Adds the source line that the executor finds, or says that it disagrees or could not be asked. Does nothing if the
  /// symptom is the executor's own.
  void add_to(Symptom& symptom, const Entry& entry);

 private:
  /// Builds the target when it is first needed. Throws if that fails.
  Examiner& examiner();

  const Setup& setup_;
  std::optional<Examiner> examiner_;
  std::optional<Error> failure_;
};

}  // namespace wavefuzz
