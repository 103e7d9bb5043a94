#include "fuzz/driver/upkeep.h"

#include "fuzz/driver/identity.h"
#include "fuzz/driver/triage.h"
#include "reports/files.h"

namespace wavefuzz {

namespace fs = std::filesystem;

Result minimize(Replayer& replayer, const Entry& entry, const fs::path& corpus) {
  // Smaller cases get their inputs from the generator, so this one must fail with those too.
  Entry generated = entry;
  generated.inputs = {};
  const auto [home, outcome] = replayer.run(generated);
  if (outcome.findings.empty()) throw cannot_check("its case passes, so there is nothing to shrink");
  Result result{.target = home->setup.name, .device = home->setup.platform.name(), .cases = 1};
  result.replay_options = replay_options(home->spec, home->setup);
  try {
    Triage(home->setup, corpus, {}, result)
        .take({.values = outcome.values, .symptoms = {outcome.findings[0].symptom}}, 1);
  } catch (const Error& error) {
    result.fail(error);
  }
  for (Finding& finding : result.findings) identify(finding, result.target);
  return result;
}

void Pruner::consider(Replayer& replayer, const fs::path& path) {
  const Entry entry = read_entry(path);
  // A file that is named twice must not pass for its own duplicate.
  if (!considered_.insert(fs::canonical(path)).second) return;
  const auto [home, outcome] = replayer.run(entry);
  if (outcome.findings.empty() || outcome.findings[0].symptom.kind != entry.finding.kind) return;
  std::vector<Sighting>& sightings = failing_[{outcome.size, path}];
  for (const Finding& finding : outcome.findings)
    sightings.emplace_back(home, finding.id, finding.symptom.kind == entry.finding.kind);
}

std::vector<fs::path> Pruner::needless() const {
  std::vector<fs::path> paths;
  std::set<Sighting> shown;
  for (const auto& [place, sightings] : failing_) {
    const size_t before = shown.size();
    for (const auto& [home, id, is_own] : sightings) shown.insert({{home, id, is_own}, {home, id, false}});
    if (shown.size() == before) paths.push_back(place.second);
  }
  return paths;
}

std::vector<fs::path> stale_drafts(const fs::path& folder) {
  std::vector<fs::path> drafts;
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code unknown;
  for (const fs::path& file : fs::recursive_directory_iterator(folder, unknown)) {
    if (is_draft(file) && fs::last_write_time(file, unknown) < long_ago && !unknown) drafts.push_back(file);
  }
  return drafts;
}

}  // namespace wavefuzz
