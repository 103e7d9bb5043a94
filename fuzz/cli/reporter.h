#pragma once

#include <string>
#include <vector>

#include "fuzz/driver/fuzz.h"
#include "reports/report.h"

namespace wavefuzz {

/// Collects results. It prints each as it comes, or all as JSON at the end; errors go to stderr either way.
class Reporter {
 public:
  bool json = false;
  std::string out;  ///< A folder for the report files, or empty.

  void add(Result result);
  void add(const Error& error);
  /// A campaign's ends with its summary.
  void add(Report report);
  /// Under --json it becomes a note.
  void say(const std::string& line);
  /// Keeps one line up to date, if stderr is a terminal.
  [[nodiscard]] static Progress progress();
  /// Returns the exit status.
  Status finish();

 private:
  Report report_;
};

}  // namespace wavefuzz
