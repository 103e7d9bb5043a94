// From a failing case to a finding: confirm, shrink, probe, save.
#pragma once

#include <deque>
#include <set>

#include "fuzz/case/shrink.h"
#include "fuzz/driver/examiner.h"

namespace wavefuzz {

class Triage {
 public:
  Triage(const Setup& setup, std::filesystem::path corpus, const std::vector<std::string>& known, Result& result)
      : setup_(setup),
        corpus_(std::move(corpus)),
        result_(result),
        examiner_(setup),
        known_(known.begin(), known.end()) {}

  /// Adds to the result a finding for each symptom that is new, and for those that turn up on the way.
  void take(const Verdict& verdict, size_t most_findings);
  [[nodiscard]] std::vector<std::string> known() const { return {known_.begin(), known_.end()}; }
  [[nodiscard]] double patience() const { return patience_; }

 private:
  struct Lead {
    Symptom symptom;
    Case values;
  };

  void note(const Verdict& verdict);
  /// A case that cannot be checked must not cost the finding in hand, so its error only goes into the result.
  Verdict examine(const Run& request, double patience = 1);
  void pursue(const Lead& lead);
  /// The first of a few thorough runs that shows the symptom.
  std::optional<Verdict> confirm(const Case& values, const std::string& key);
  /// Gives up, by answering "outside", after `seconds`.
  Oracle oracle(const Symptom& symptom, double seconds);
  void record(const Verdict& verdict, const std::string& key, std::string conditions);

  const Setup& setup_;
  std::filesystem::path corpus_;
  Result& result_;
  Examiner examiner_;
  Opened opened_;
  std::set<std::string> known_;
  std::deque<Lead> leads_;
  std::vector<std::set<std::string>> companions_;  // Beside the findings: the keys that each one's case shows.
  double patience_ = 1;
  bool gave_up_ = false;
};

}  // namespace wavefuzz
