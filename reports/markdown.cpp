// One screen for a CI job's summary, in GitHub's Markdown.
#include <fmt/format.h>

#include "reports/documents.h"
#include "reports/terminal.h"

namespace wavefuzz {
namespace {

/// GitHub refuses a summary of more than 1 MiB.
constexpr size_t kMostRows = 50;
constexpr size_t kMostCellBytes = 300;

/// As code, in which nothing is markup, a link or a mention.
std::string literal(std::string text) {
  if (text.empty()) return "";
  if (text.size() > kMostCellBytes) {
    size_t end = kMostCellBytes;
    while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
    text = text.substr(0, end) + "...";
  }
  std::string code;
  for (const char c : printable(text)) {
    // Only an escaped bar stays in its cell, and a backslash before that must not take the escape for its own.
    if (c == '|') code += code.ends_with('\\') ? " \\" : "\\";
    code += c == '\n' ? ' ' : c;
  }
  std::string fence = "`";
  while (code.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0} {1} {0}", fence, code);
}

class Table {
 public:
  Table(const char* title, std::initializer_list<std::string> head) : text_(fmt::format("\n### {}\n\n", title)) {
    line(head);
    line(std::vector<std::string>(head.size(), "---"));
  }

  void add(std::initializer_list<std::string> cells) {
    if (++rows_ <= kMostRows) line(cells);
  }
  [[nodiscard]] std::string text() const {
    if (rows_ <= kMostRows) return rows_ > 0 ? text_ : "";
    return text_ + fmt::format("\n{} more are in report.html.\n", with_commas(rows_ - kMostRows));
  }

 private:
  void line(std::span<const std::string> cells) { text_ += fmt::format("| {} |\n", fmt::join(cells, " | ")); }

  std::string text_;
  size_t rows_ = 0;
};

}  // namespace

std::string format_markdown(const Report& report) {
  const std::vector<Item> items = distinct_findings(report);
  Table findings("Findings", {"state", "id", "target", "kind", "where", "smallest case", "seen with it"});
  for (const std::span<const Item> group : by_cause(items)) {
    const Item& item = group[0];
    const Finding& finding = *item.finding;
    findings.add({item.label(), literal(finding.id), literal(item.result->target), literal(finding.symptom.kind),
                  literal(finding.symptom.location), literal(finding.smallest),
                  group.size() > 1 ? std::to_string(group.size() - 1) : ""});
  }
  Table errors("Not checked", {"what", "why"});
  Table unreached("Not reached", {"target", "device", "file", "lines"});
  for (const Result& result : report.results) {
    if (result.failure != Status::kClean)
      errors.add({literal(result.entry.empty() ? result.target : nearby(result.entry)), literal(result.error)});
    for (const FileCoverage& file : result.coverage) {
      std::vector<uint32_t> lines;
      lines.reserve(file.missed.size());
      for (const auto& [line, text] : file.missed) lines.push_back(line);
      if (!lines.empty())
        unreached.add({literal(result.target), literal(result.device), literal(file.file),
                       literal(fmt::to_string(fmt::join(lines, ", ")))});
    }
  }
  Table shards("Shards that were disturbed", {"shard", "state"});
  for (const Shard& shard : report.shards) {
    if (shard.starts != 1 || shard.state != Shard::State::kFinished)
      shards.add({std::to_string(shard.number), describe(shard)});
  }
  return fmt::format("## wavefuzz: {}\n", summarize(report, items)) + findings.text() + errors.text() + shards.text() +
         unreached.text();
}

}  // namespace wavefuzz
