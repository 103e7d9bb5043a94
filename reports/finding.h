// What a run has to say.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "reports/exhibits.h"
#include "reports/status.h"

namespace wavefuzz {

using Value = std::variant<int64_t, std::string>;
using Params = std::vector<std::pair<std::string, Value>>;

inline std::string to_text(const Value& value) {
  return std::holds_alternative<int64_t>(value) ? std::to_string(std::get<int64_t>(value))
                                                : std::get<std::string>(value);
}

/// One thing that went wrong in one case.
struct Symptom {
  std::string kind;
  std::string site;  ///< Tells it from others of its kind: a source line without its folder, or a tensor's name.
  std::string message;
  std::string location;            ///< "file:line", where that is known.
  std::vector<std::string> stack;  ///< The calls inlined at that place, from the innermost out.

  [[nodiscard]] std::string key() const { return kind + " " + site; }
  [[nodiscard]] std::optional<std::pair<std::string, int>> file_and_line() const {
    const size_t colon = location.rfind(':');
    int line = 0;
    if (colon != std::string::npos) std::from_chars(&location[colon + 1], location.data() + location.size(), line);
    return line > 0 ? std::optional(std::pair(location.substr(0, colon), line)) : std::nullopt;
  }
};

/// What a campaign makes of a finding, given the earlier ones.
enum class Standing : uint8_t { kUntracked, kNew, kKnown, kFlaky, kFixed };

/// A symptom with the smallest case that shows it.
struct Finding {
  Symptom symptom;
  Params params;
  std::string smallest;    ///< The case in brief.
  std::string conditions;  ///< When nearby cases fail too.
  std::string entry;       ///< An absolute path.
  size_t cause = 0;        ///< The same for findings of one result that go together.
  std::string id;          ///< The same in every run, wherever its line has moved.
  Standing standing = Standing::kUntracked;
  int64_t first_seen = 0;  ///< In milliseconds since 1970.
  std::string accepted;    ///< Why it does not fail the run, if it does not.
  Exhibits exhibits;
};

/// What came of fuzzing one target, replaying one entry, or running one program.
struct Result {
  std::string target;
  std::string device;
  std::string entry;  ///< That was replayed.
  bool is_program = false;
  uint64_t cases = 0;
  uint64_t refused = 0;
  double seconds = 0;
  std::vector<Finding> findings;
  std::vector<std::string> notes;           ///< What was left unexplored, and the like.
  std::vector<std::string> replay_options;  ///< What `replay` needs beside an entry of this target.
  Status failure = Status::kClean;          ///< Of `error`.
  std::string error;
  std::vector<Finding> absent;  ///< Findings of earlier campaigns that did not show.
  std::vector<FileCoverage> coverage;
  std::vector<Milestone> timeline;  ///< Takes in earlier campaigns.

  void fail(const Error& cause) {
    failure = cause.status;
    error = cause.what();
  }
  [[nodiscard]] Status status() const {
    const bool passes = std::ranges::none_of(findings, [](const Finding& finding) { return finding.accepted.empty(); });
    return worse(failure, passes ? Status::kClean : Status::kFindings);
  }
};

}  // namespace wavefuzz
