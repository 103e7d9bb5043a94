#include "fuzz/cli/reporter.h"

#include <fmt/core.h>
#include <unistd.h>

#include "reports/documents.h"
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
  if (result.failure != Status::kClean) fmt::print(stderr, "wavefuzz: {}\n", printable(describe_error(result)));
  report_.results.push_back(std::move(result));
}

void Reporter::add(const Error& error) {
  Result result;
  result.fail(error);
  add(std::move(result));
}

void Reporter::add(Report report) {
  for (Result& result : report.results) add(std::move(result));
  report_.shards = std::move(report.shards);
  if (!json && report_.is_campaign()) fmt::print("{}", format_summary(report_));
}

void Reporter::say(const std::string& line) {
  if (json) return report_.results.push_back({.notes = {line}});
  fmt::print("{}\n", printable(line));
}

Status Reporter::finish() {
  try {
    if (!out.empty()) write_documents(report_, out);
  } catch (const Error& error) {
    add(error);
  }
  if (json) fmt::print("{}", format_json(report_));
  return report_.status();
}

}  // namespace wavefuzz
