// One build of one target on one device, in a campaign.
#pragma once

#include "fuzz/driver/campaign/state.h"
#include "fuzz/driver/replay.h"

namespace wavefuzz {

/// Every finding comes from replaying an entry, be that old or just saved. So it is the same finding, with the same
/// companions, on the night that it is found and on all that follow. Failures go into the work's result.
class Job {
 public:
  /// The work may be that of an earlier start.
  Job(Setup setup, Work& work, const Corpus& corpus, bool illustrated)
      : setup_(std::move(setup)), work_(work), corpus_(corpus), illustrated_(illustrated) {}

  void replay(std::span<const std::filesystem::path> entries);
  void take_turn(const Budget& budget, const Progress& progress);

  [[nodiscard]] const Work& work() const { return work_; }
  [[nodiscard]] const Setup& setup() const { return setup_; }
  /// Whether another turn would be of no use.
  [[nodiscard]] bool has_failed() const { return failed_; }
  /// How long it takes to get through the kept cases, before anything new is tried.
  [[nodiscard]] double warm_up_seconds() const;

 private:
  /// The lower, the better an entry stands for a finding.
  using Rank = std::tuple<bool, bool, double>;

  void recall();
  void replay(Examiner& examiner, const std::filesystem::path& path);
  size_t add(Finding finding, Rank rank);
  void adopt(Examiner& examiner, Finding found);
  /// Repeats and illustrates the findings that have a new entry.
  void study(Examiner& examiner);
  void add_turn(Result turn, uint64_t earlier_discoveries);
  /// Goes on after a failure.
  void attempt(const std::function<void()>& step);

  Setup setup_;
  Work& work_;
  const Corpus& corpus_;
  bool illustrated_;
  Space space_;
  Carried carried_;
  std::vector<Rank> ranks_;  // Beside the findings.
  std::set<size_t> unstudied_;
  std::set<std::string> open_kinds_;                                       // Of findings that were there last time.
  std::map<std::pair<std::string, std::string>, std::string> conditions_;  // By id and smallest case.
  int kills_ = 0;                                                          // Turns in a row that one ended at once.
  bool failed_ = false;
};

}  // namespace wavefuzz
