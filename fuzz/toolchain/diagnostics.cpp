#include "fuzz/toolchain/diagnostics.h"

#include <fmt/core.h>

#include <regex>
#include <sstream>

#include "fuzz/toolchain/installation.h"

namespace wavefuzz {
namespace {

/// Calls `visit` with the match in each line that has one. Only a line's start counts, since std::regex recurses.
template <class Visit>
void match_lines(const std::string& output, const std::regex& pattern, Visit visit) {
  constexpr size_t kLongest = 2000;
  std::istringstream lines(output);
  std::smatch match;
  for (std::string line; std::getline(lines, line);) {
    line.resize(std::min(line.size(), kLongest));
    if (std::regex_match(line, match, pattern)) visit(match);
  }
}

}  // namespace

/// Clang writes FILE:LINE:COLUMN, and nvcc FILE(LINE).
std::vector<Complaint> complaints(const std::string& output) {
  static const std::regex pattern(R"((.+?)[:(](\d{1,9})(?::\d+|\)): error.*)");
  std::vector<Complaint> found;
  match_lines(output, pattern,
              [&](const std::smatch& match) { found.push_back({match[1], std::stoi(match[2]), match[0]}); });
  return found;
}

std::string missing_header(const std::string& output) {
  static const std::regex pattern(".*fatal error: (?:'(.+)' file not found.*|(.+): No such file or directory)");
  std::string header;
  match_lines(output, pattern, [&](const std::smatch& match) { header = match.str(1) + match.str(2); });
  return header;
}

Error compile_error(const std::string& output) {
  std::string message = "the compiler failed:\n" + output;
  if (const std::string header = missing_header(output); header.starts_with("hip") || header.starts_with("roc")) {
    message += fmt::format("That header is not among the ROCm headers in {}. Set ROCM_PATH to a ROCm that has it.\n",
                           hip_headers().string());
  }
  return bad_input(message.substr(0, message.find_last_not_of('\n') + 1));
}

}  // namespace wavefuzz
