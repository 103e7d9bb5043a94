#include "fuzz/cli/reporter.h"

#include <fmt/core.h>
#include <unistd.h>

#include "reports/documents.h"
#include "reports/files.h"
#include "reports/terminal.h"

namespace wavefuzz {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

Progress Reporter::progress() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return
      [](const Result& result, size_t kept) { fmt::print(stderr, "{}{}", kClearLine, format_progress(result, kept)); };
}

void Reporter::add(Result result) {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "{}", kClearLine);
  if (!json) fmt::print("{}", format_result(result));
  std::fflush(stdout);
  const std::string& subject = result.entry.empty() ? result.target : result.entry;
  if (result.failure != Status::kClean)
    fmt::print(stderr, "wavefuzz: {}\n", printable(subject.empty() ? result.error : subject + ": " + result.error));
  results_.push_back(std::move(result));
}

void Reporter::add(const Error& error) {
  Result result;
  result.fail(error);
  add(std::move(result));
}

Status Reporter::finish() {
  try {
    for (const auto& [name, format] : {std::pair("report.json", &format_json),
                                       {"junit.xml", format_junit},
                                       {"findings.sarif", format_sarif},
                                       {"report.html", format_html}}) {
      if (!out.empty()) write_file(std::filesystem::path(out) / name, format(results_));
    }
  } catch (const Error& error) {
    add(error);
  }
  if (json) fmt::print("{}", format_json(results_));
  Status status = Status::kClean;
  for (const Result& result : results_) status = worse(status, result.status());
  return status;
}

}  // namespace wavefuzz
