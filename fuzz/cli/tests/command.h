// Running the wavefuzz command as a user would.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "fuzz/toolchain/process.h"
#include "reports/files.h"

namespace wavefuzz {

inline std::filesystem::path source_path(const std::string& relative) {
  return std::filesystem::path(WAVEFUZZ_SOURCE_FOLDER) / relative;
}

struct Outcome {
  int status;
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
  /// Of the findings that --json printed.
  [[nodiscard]] std::vector<std::string> kinds() const;
  /// The first of this kind, or an exception.
  [[nodiscard]] nlohmann::json finding(const std::string& kind) const;
};

/// Each test has a folder of its own, in which the command runs.
class CommandTest : public testing::Test {
 protected:
  CommandTest() { std::filesystem::current_path(folder_.path()); }
  ~CommandTest() override;

  static Outcome wavefuzz(Arguments arguments);

 private:
  ScratchFolder folder_;
};

}  // namespace wavefuzz
