#pragma once

#include <string>
#include <vector>

#include "fuzz/driver/fuzz.h"

namespace wavefuzz {

/// Collects results. It prints each as it comes, or all as JSON at the end; errors go to stderr either way.
class Reporter {
 public:
  bool json = false;
  std::string out;  ///< A folder for the report files, or empty.

  void add(Result result);
  void add(const Error& error);
  /// Keeps one line up to date, if stderr is a terminal.
  [[nodiscard]] static Progress progress();
  /// Returns the exit status.
  Status finish();

 private:
  std::vector<Result> results_;
};

}  // namespace wavefuzz
