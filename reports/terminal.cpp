#include "reports/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

std::string headline(const Result& result, const Symptom& symptom) {
  return fmt::format("{}: {}: {}\n", symptom.location.empty() ? result.target : symptom.location, symptom.kind,
                     symptom.message);
}

/// What a campaign or a config says of the finding.
std::string standing_of(const Finding& finding) {
  if (!finding.accepted.empty()) return fmt::format("{}, accepted: {}", finding.id, finding.accepted);
  return finding.standing == Standing::kUntracked ? "" : fmt::format("{}, {}", finding.id, name_of(finding.standing));
}

std::string format_cause(const Result& result, std::vector<const Finding*> findings) {
  const bool fuzzed = result.entry.empty();
  if (fuzzed)
    std::ranges::sort(findings, {}, [](const Finding* finding) { return std::pair(precedence(*finding), finding); });
  const Finding& lead = *findings[0];
  std::string text = headline(result, lead.symptom);
  for (size_t i = 0; lead.symptom.stack.size() > 1 && i < lead.symptom.stack.size(); ++i)
    text += fmt::format("  {:<14} {}\n", i == 0 ? "at" : "called from", lead.symptom.stack[i]);
  if (!lead.smallest.empty()) text += fmt::format("  {:<14} {}\n", fuzzed ? "smallest case" : "case", lead.smallest);
  if (!lead.conditions.empty()) text += fmt::format("  {:<14} {}\n", "fails when", lead.conditions);
  if (fuzzed && !lead.entry.empty()) text += fmt::format("  {:<14} {}\n", "replay", replay_command(result, lead));
  if (const std::string standing = standing_of(lead); !standing.empty())
    text += fmt::format("  {:<14} {}\n", "id", standing);
  if (findings.size() > 1) text += "  seen with it:\n";
  for (const Finding* other : std::span(findings).subspan(1)) {
    text += "    " + headline(result, other->symptom);
    if (fuzzed && !other->entry.empty())
      text += fmt::format("      {}{}\n", nearby(other->entry),
                          other->conditions.empty() ? "" : "; fails when " + other->conditions);
    if (const std::string standing = standing_of(*other); !standing.empty()) text += "      id " + standing + "\n";
  }
  return text + "\n";
}

}  // namespace

std::string shell_word(const std::string& word) {
  if (!word.empty() && std::ranges::all_of(word, [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+=/.,:").find(c) != std::string_view::npos;
      }))
    return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string nearby(const std::string& path) {
  const std::string relative = fs::path(path).lexically_proximate(fs::current_path());
  return relative.starts_with("..") ? path : relative;
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const unsigned char c : text)
    safe += std::iscntrl(c) != 0 && c != '\n' && c != '\t' ? fmt::format("\\x{:02x}", c)
                                                           : std::string(1, static_cast<char>(c));
  return safe;
}

std::string replay_command(const Result& result, const Finding& finding) {
  std::string command = "wavefuzz replay " + shell_word(nearby(finding.entry));
  for (const std::string& option : result.replay_options) command += " " + shell_word(option);
  return command;
}

std::string format_result(const Result& result) {
  std::map<size_t, std::vector<const Finding*>> causes;
  for (const Finding& finding : result.findings) causes[finding.cause].push_back(&finding);
  std::string text;
  for (const auto& [cause, findings] : causes) text += format_cause(result, findings);
  if (result.cases == 0 && result.findings.empty()) return "";

  std::string verdict = result.findings.empty() ? "no findings" : count(result.findings.size(), "finding");
  if (result.findings.size() > causes.size()) verdict += " with " + count(causes.size(), "cause");
  if (result.failure != Status::kClean) verdict += ", but the run was cut short";
  if (result.is_program) return printable(text + fmt::format("{} on {}: {}\n", result.target, result.device, verdict));
  if (result.entry.empty()) {
    text +=
        fmt::format("{} on {}: {} in {:.1f} s{}, {}\n", result.target, result.device, count(result.cases, "case"),
                    result.seconds, result.refused > 0 ? fmt::format(" and {} refused", result.refused) : "", verdict);
  } else {
    text += fmt::format("{} with {} on {}: {}\n", nearby(result.entry), result.target, result.device, verdict);
  }
  for (const std::string& note : result.notes) text += "  " + note + "\n";
  return printable(text);
}

std::string format_summary(const Report& report) {
  const std::vector<Item> items = distinct_findings(report);
  std::string text = "\n";
  for (const std::span<const Item> group : by_cause(items)) {
    const Item& item = group[0];
    if (item.label() == "known" || item.label() == "accepted") continue;
    const Symptom& symptom = item.finding->symptom;
    text += fmt::format("{:<6} {}  {}: {}{}{}\n", item.label(), item.finding->id, item.result->target, symptom.kind,
                        symptom.location.empty() ? "" : " " + symptom.location,
                        group.size() > 1 ? fmt::format(", and {} seen with it", group.size() - 1) : "");
  }
  for (const Result& result : report.results) {
    if (result.cases > 0 || !result.findings.empty()) continue;
    for (const std::string& note : result.notes) text += fmt::format("{}: {}\n", result.target, note);
  }
  for (const Shard& shard : report.shards) {
    if (shard.starts != 1 || shard.state != Shard::State::kFinished)
      text += fmt::format("{}: {}\n", report.shards.size() > 1 ? fmt::format("shard {}", shard.number) : "campaign",
                          describe(shard));
  }
  return printable(text + summarize(report, items) + "\n");
}

std::string format_progress(const Result& result, size_t kept) {
  return printable(fmt::format("{}: {:.0f} s, {}, {:.0f} a second, {} kept, {}", result.target, result.seconds,
                               count(result.cases, "case"), static_cast<double>(result.cases) / result.seconds, kept,
                               count(result.findings.size(), "finding")));
}

}  // namespace wavefuzz
