// From a failing case to a finding: confirm, shrink, probe, save.
#pragma once

#include <deque>
#include <set>

#include "fuzz/case/shrink.h"
#include "fuzz/driver/examiner.h"
#include "fuzz/driver/second_opinion.h"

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

  struct Rate {
    int failures = 0;
    int runs = 0;

    [[nodiscard]] bool is_certain() const { return failures == runs; }
    [[nodiscard]] double share() const { return is_certain() ? 1 : static_cast<double>(failures) / runs; }
  };

  void note(const Verdict& verdict);
  /// A case that cannot be checked must not cost the finding in hand, so its error only goes into the result.
  Verdict examine(const Run& request, double patience = 1);
  void pursue(const Lead& lead);
  /// The first of a few thorough runs that shows the symptom.
  std::optional<Verdict> confirm(const Case& values, const std::string& key);
  /// How often the case shows the symptom as the timing varies. On the executor, which repeats exactly, it takes no
  /// run.
  Rate measure(const Case& values, const std::string& key);
  /// Gives up, by answering "outside", after `seconds`.
  Oracle oracle(const Symptom& symptom, Rate rate, double seconds);
  void record(const Verdict& verdict, const std::string& key, std::string conditions);
  void record(Verdict verdict, const std::string& key, Rate rate);

  const Setup& setup_;
  std::filesystem::path corpus_;
  Result& result_;
  Examiner examiner_;
  SecondOpinion second_opinion_{setup_};
  Opened opened_;
  std::set<std::string> known_;
  std::deque<Lead> leads_;
  std::vector<std::set<std::string>> companions_;  // Beside the findings: the keys that each one's case shows.
  double patience_ = 1;
  bool gave_up_ = false;
};

}  // namespace wavefuzz
