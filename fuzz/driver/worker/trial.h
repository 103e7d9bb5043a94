// A case from its parameters to its verdict.
#pragma once

#include "fuzz/driver/worker/stage.h"

namespace wavefuzz {

class Trial {
 public:
  Trial(Subject& subject, Stage& stage, Board& board) : subject_(subject), stage_(stage), board_(board) {}

  /// Puts the case on the board before any of the target's kernels runs.
  Verdict run(const Run& request);

 private:
  void run_calls(const Inputs& stored, const sim::Conditions& conditions, Verdict& verdict);
  /// False if there is no point in going on with the case. With `probes`, outputs that have no reference are probed,
  /// which leaves anything in the images.
  bool execute_and_judge(const Variation& variation, Source source, bool probes, Verdict& verdict);
  void repeat(Variation variation, Source source, Verdict& verdict);
  void name_straddle_rule(const Inputs& stored, Verdict& verdict);
  [[nodiscard]] Source source(int call) const { return subject_.in_hand().source(call); }

  Subject& subject_;
  Stage& stage_;
  Board& board_;
  bool straddled_ = false;
  std::vector<std::vector<std::byte>> first_results_;  // Of each tensor, while a call is repeated.
};

}  // namespace wavefuzz
