#include "fuzz/driver/exploration.h"

#include <fmt/format.h>

#include <sstream>

#include "fuzz/driver/identity.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeading = "wavefuzz cases, format 1";

/// Leaves milestones about evenly spaced, and the last.
void thin(std::vector<Milestone>& timeline) {
  constexpr size_t kMost = 128;
  if (timeline.size() <= kMost) return;
  const Milestone last = timeline.back();
  const auto step = [&](const Milestone& milestone) {
    return static_cast<int>(milestone.seconds / last.seconds * kMost / 2);
  };
  timeline.erase(std::ranges::unique(timeline, {}, step).begin(), timeline.end());
  timeline.back() = last;
}

std::vector<FileCoverage> coverage_of(const sim::LineReach& reach) {
  std::vector<FileCoverage> files;
  for (const auto& [path, lines] : reach) {
    FileCoverage& file = files.emplace_back(FileCoverage{with_short_paths(path)});
    const auto text = source_lines(file.file);
    for (const auto& [line, reached] : lines) {
      if (reached) file.reached.push_back(line);
      if (!reached) file.missed[line] = line - 1 < text.size() ? text[line - 1] : "";
    }
  }
  return files;
}

}  // namespace

void KeptCases::load(const fs::path& folder) {
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    if (file.extension() != kCasesExtension) continue;
    std::istringstream text;
    try {
      text.str(read_file(file));
    } catch (const Error&) {
      // Another run has replaced it meanwhile.
      if (!fs::exists(file)) continue;
      throw;
    }
    std::string line;
    if (!std::getline(text, line) || line.substr(0, line.find('\r')) != kHeading)
      throw bad_input(fmt::format("{} does not start with \"{}\"", file.string(), kHeading));
    while (std::getline(text, line)) lines.insert(line);
    if (file.stem().stem() == owner) replaces.insert(file.filename());
  }
}

void KeptCases::save(const fs::path& folder) {
  if (lines.empty()) return;
  const std::string text = fmt::format("{}\n{}\n", kHeading, fmt::join(lines, "\n"));
  const std::string name =
      fmt::format("{}.{}{}", target_folder(owner, false).string(), short_hash(text), kCasesExtension);
  write_file(folder / name, text);
  for (const fs::path& file : fs::directory_iterator(folder)) {
    std::error_code gone;
    if (file.filename() != name && replaces.contains(file.filename())) fs::remove(file, gone);
  }
  replaces.insert(name);
}

std::vector<Case> KeptCases::in(const Space& space) const {
  std::set<Case> cases;
  for (const std::string& line : lines) {
    Case values = space.simplest();
    std::istringstream settings(line);
    for (std::string setting; settings >> setting;) {
      const size_t equals = setting.find('=');
      const auto index = space.find(setting.substr(0, equals));
      const auto value = index ? space[*index].parse(setting.substr(equals + 1)) : std::nullopt;
      if (value && space[*index].contains(*value)) values[*index] = *value;
    }
    cases.insert(std::move(values));
  }
  return {cases.begin(), cases.end()};
}

void KeptCases::assign(std::span<const Case> cases, const Space& space) {
  lines.clear();
  for (const Case& values : cases) lines.insert(space.summarize(values));
}

std::string build_name(const TargetSpec& spec, const Setup& setup, int variant) {
  const std::string origin =
      fmt::format("{}\n{}\n{}\n{}", setup.name, source_of(spec).filename().string(), variant, setup.black_box);
  return target_folder(setup.platform.name() + "-" + short_hash(origin), false);
}

Result explore(const Setup& setup, const Budget& budget, const fs::path& corpus, const Progress& progress,
               Carried& carried, std::vector<Milestone> timeline) {
  const Milestone start = timeline.empty() ? Milestone() : timeline.back();
  const std::set<Case> seeds(carried.kept.begin(), carried.kept.end());
  const auto pass = [&](const Result& so_far, size_t discoveries) {
    // The clock goes back when time spent on shrinking is taken out.
    const double seconds = start.seconds + std::max(so_far.seconds, 0.0);
    while (!timeline.empty() && timeline.back().seconds > seconds) timeline.pop_back();
    timeline.push_back({seconds, start.discoveries + discoveries});
    thin(timeline);
  };
  const auto watch = [&](const Result& so_far, size_t kept) {
    // The seeds are kept again first, and libFuzzer's own first input with them.
    pass(so_far, kept - std::min(kept, seeds.size() + 1));
    if (progress) progress(so_far, kept);
  };
  Result result = fuzz_target(setup, budget, corpus, watch, &carried);
  pass(result, std::ranges::count_if(carried.kept, [&](const Case& values) { return !seeds.contains(values); }));
  for (size_t i = timeline.size() - 1; i > 0; --i)
    timeline[i - 1].discoveries = std::min(timeline[i - 1].discoveries, timeline[i].discoveries);
  if (!setup.on_hardware()) result.timeline = std::move(timeline);
  result.coverage = coverage_of(carried.reach);
  for (Finding& finding : result.findings) identify(finding, setup.name);
  return result;
}

void add_reach(std::span<const FileCoverage> coverage, sim::LineReach& reach) {
  for (const FileCoverage& file : coverage) {
    auto& lines = reach[fs::absolute(file.file)];
    for (const uint32_t line : file.reached) lines[line] = true;
    for (const auto& [line, text] : file.missed) lines.try_emplace(line, false);
  }
}

}  // namespace wavefuzz
