// All that one command has to say, and the view of it that the writers share.
#pragma once

#include <span>

#include "reports/finding.h"

namespace wavefuzz {

/// One machine's part of a campaign.
struct Shard {
  enum class State : uint8_t { kMissing, kUnfinished, kFinished };

  int number = 1;  ///< From 1.
  State state = State::kMissing;
  int starts = 0;       ///< More than 1 if it was resumed.
  int64_t started = 0;  ///< In milliseconds since 1970.
  double seconds = 0;
  uint64_t cases = 0;
};

struct Report {
  std::vector<Result> results;
  std::vector<Shard> shards;  ///< Of a campaign, which has at least one.

  [[nodiscard]] bool is_campaign() const { return !shards.empty(); }
  [[nodiscard]] Status status() const;
};

/// A finding, once for all the results that have it.
struct Item {
  const Result* result;
  const Finding* finding;
  Standing standing;
  bool shown;  ///< Whether it showed in this run.
  std::vector<std::string> devices;

  /// "new", "known", "flaky", "accepted", "fixed", or outside a campaign "found".
  [[nodiscard]] std::string label() const;
  [[nodiscard]] bool fails() const { return shown && finding->accepted.empty(); }
};

/// What matters most comes first. Within that, findings of one cause are together.
std::vector<Item> distinct_findings(const Report& report);

/// The runs of `distinct_findings` that have one cause and one label. The first of each says most about it.
std::vector<std::span<const Item>> by_cause(std::span<const Item> items);

/// Each label that occurs, with its count. A campaign always has the first four.
std::vector<std::pair<std::string, size_t>> tally(const Report& report, std::span<const Item> items);

/// Among findings of one cause, the lowest says most about it.
size_t precedence(const Finding& finding);

/// Empty for a finding that no campaign tracks.
const char* name_of(Standing standing);
/// "finished", "finished after 2 starts", "unfinished" or "missing".
std::string describe(const Shard& shard);
/// "3 new, 1 fixed; 1,200 cases on 4 targets", and what could not be checked.
std::string summarize(const Report& report, std::span<const Item> items);
/// The target and the entry that an error is about, and the error.
std::string describe_error(const Result& result);

/// Of kernel lines: how many were reached, and how many there are.
std::pair<size_t, size_t> count_lines(const Result& result);

/// "1,200"
std::string with_commas(uint64_t number);
/// "1,200 cases"
std::string count(uint64_t number, const char* noun);
/// "2027-01-04 11:09 UTC"
std::string format_time(int64_t milliseconds);

}  // namespace wavefuzz
