#include "reports/report.h"

#include <fmt/format.h>

#include <ctime>
#include <set>

namespace wavefuzz {
namespace {

constexpr std::array<std::string_view, 6> kLabels{"new", "fixed", "flaky", "known", "found", "accepted"};

}  // namespace

Status Report::status() const {
  Status status = Status::kClean;
  for (const Result& result : results) status = worse(status, result.status());
  return status;
}

std::string Item::label() const {
  if (shown && !finding->accepted.empty()) return "accepted";
  return standing == Standing::kUntracked ? "found" : name_of(standing);
}

std::vector<Item> distinct_findings(const Report& report) {
  std::vector<Item> items;
  std::map<std::string_view, size_t> places;
  for (const bool shown : {true, false}) {
    for (const Result& result : report.results) {
      for (const Finding& finding : shown ? result.findings : result.absent) {
        const size_t place =
            finding.id.empty() ? items.size() : places.try_emplace(finding.id, items.size()).first->second;
        if (place == items.size()) items.push_back({&result, &finding, finding.standing, shown});
        Item& item = items[place];
        if (item.shown != shown) continue;
        // It is new, or fixed, only if it is so on every device.
        item.standing = shown ? std::max(item.standing, finding.standing) : std::min(item.standing, finding.standing);
        if (std::ranges::count(item.devices, result.device) == 0) item.devices.push_back(result.device);
      }
    }
  }
  std::ranges::sort(items, {}, [](const Item& item) {
    return std::tuple(std::ranges::find(kLabels, item.label()), item.result, item.finding->cause,
                      precedence(*item.finding), item.finding);
  });
  return items;
}

std::vector<std::span<const Item>> by_cause(std::span<const Item> items) {
  std::vector<std::span<const Item>> groups;
  const auto cause = [](const Item& item) {
    return std::tuple(item.result, item.finding->cause, item.shown, item.label());
  };
  while (!items.empty()) {
    const auto end = std::ranges::find_if(items, [&](const Item& item) { return cause(item) != cause(items[0]); });
    groups.emplace_back(items.begin(), end);
    items = {end, items.end()};
  }
  return groups;
}

std::vector<std::pair<std::string, size_t>> tally(const Report& report, std::span<const Item> items) {
  std::vector<std::pair<std::string, size_t>> counts;
  for (const std::string_view label : kLabels) {
    const size_t number = std::ranges::count(items, label, &Item::label);
    if (number > 0 || (report.is_campaign() && counts.size() < 4)) counts.emplace_back(label, number);
  }
  return counts;
}

size_t precedence(const Finding& finding) {
  static const std::vector<std::string> kOrder{"deadlock",      "barrier-divergence", "cross-row-write", "race",
                                               "out-of-bounds", "uninitialized-read", "cross-row-read"};
  const std::string& kind = finding.symptom.kind;
  if (kind == "mismatch" || kind == "unwritten-output") return kOrder.size() + 1;
  return std::ranges::find(kOrder, kind) - kOrder.begin();
}

const char* name_of(Standing standing) {
  constexpr std::array kNames{"", "new", "known", "flaky", "fixed"};
  return kNames.at(static_cast<size_t>(standing));
}

std::string describe(const Shard& shard) {
  constexpr std::array kNames{"missing", "unfinished", "finished"};
  return kNames.at(static_cast<size_t>(shard.state)) +
         (shard.starts > 1 ? fmt::format(" after {} starts", shard.starts) : "");
}

std::string summarize(const Report& report, std::span<const Item> items) {
  std::vector<std::string> parts;
  for (const auto& [label, number] : tally(report, items)) parts.push_back(with_commas(number) + " " + label);
  const size_t causes = by_cause(items).size();
  if (causes < items.size()) parts.push_back("with " + count(causes, "cause"));
  uint64_t cases = 0;
  size_t errors = 0;
  std::set<std::string_view> targets;
  for (const Result& result : report.results) {
    cases += result.cases;
    errors += result.failure != Status::kClean ? 1 : 0;
    if (result.cases > 0) targets.insert(result.target);
  }
  return fmt::format("{}; {} on {}{}", parts.empty() ? "no findings" : fmt::to_string(fmt::join(parts, ", ")),
                     count(cases, "case"), count(targets.size(), "target"),
                     errors > 0 ? fmt::format("; {} not checked", with_commas(errors)) : "");
}

std::string describe_error(const Result& result) {
  const std::string& subject = result.entry.empty() ? result.target : result.entry;
  return subject.empty() ? result.error : subject + ": " + result.error;
}

std::pair<size_t, size_t> count_lines(const Result& result) {
  size_t reached = 0;
  size_t missed = 0;
  for (const FileCoverage& file : result.coverage) {
    reached += file.reached.size();
    missed += file.missed.size();
  }
  return {reached, reached + missed};
}

std::string with_commas(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string count(uint64_t number, const char* noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string format_time(int64_t milliseconds) {
  const std::time_t seconds = milliseconds / 1000;
  std::tm time{};
  gmtime_r(&seconds, &time);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R UTC", &time)};
}

}  // namespace wavefuzz
