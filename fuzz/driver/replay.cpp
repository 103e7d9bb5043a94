#include "fuzz/driver/replay.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/driver/config.h"

namespace wavefuzz {

namespace fs = std::filesystem;

std::vector<fs::path> find_entries(const std::vector<std::string>& paths) {
  std::vector<fs::path> entries;
  for (const std::string& path : paths) {
    if (!fs::is_directory(path)) {
      entries.emplace_back(path);
      continue;
    }
    const auto first = std::ssize(entries);
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(path)) {
      if (strcasecmp(file.path().extension().c_str(), ".json") == 0 && !file.is_directory()) entries.push_back(file);
    }
    std::sort(entries.begin() + first, entries.end());
  }
  return entries;
}

const std::vector<Setup>& Replayer::prepared(TargetSpec spec, const Platform& platform) {
  const auto [at, added] = prepared_.try_emplace({spec.text, platform.name()});
  if (added) {
    spec.flags.insert(spec.flags.end(), options_.flags.begin(), options_.flags.end());
    try {
      at->second = prepare_targets(spec, {.platform = platform, .black_box = options_.black_box, .echo = true});
    } catch (const Error& error) {
      at->second = error;
    }
  }
  if (const auto* error = std::get_if<Error>(&at->second)) throw Error(*error);
  return std::get<0>(at->second);
}

const Setup& Replayer::find_target(const Entry& entry, const Platform& platform) {
  std::vector<TargetSpec> places;
  if (options_.target) {
    places = {{*options_.target}};
  } else if (entry.built_in) {
    if (built_in_targets().contains(entry.target)) places = {{entry.target}};
  } else if (fs::exists(kConfigName)) {
    for (const ConfiguredTarget& target : read_config(kConfigName)) {
      if (!built_in_targets().contains(target.spec.text)) places.push_back(target.spec);
    }
  }
  for (const TargetSpec& place : places) {
    const std::vector<Setup>& setups = prepared(place, platform);
    const auto found = std::ranges::find(setups, entry.target, &Setup::name);
    if (found != setups.end()) return *found;
    if (options_.target && setups.size() == 1) return setups[0];
  }
  if (options_.target)
    throw bad_input(fmt::format("{0} has several targets, and none is {1}; pick one with --target {0}:NAME",
                                *options_.target, entry.target));
  throw cannot_check(fmt::format("its target {} is neither built in nor in {}; name its source with --target",
                                 entry.target, kConfigName));
}

void Replayer::replay(const Entry& entry, Result& result) {
  const Platform platform = options_.platform
                                ? *options_.platform
                                : Platform::parse(entry.device.starts_with("sim") ? entry.device : kDefaultDevice);
  result.target = entry.target;
  result.device = platform.name();
  const Setup& setup = find_target(entry, platform);
  result.target = setup.name;
  // Entries come target by target, so one worker at a time is enough.
  if (!examiners_.contains(&setup)) examiners_.clear();
  Examiner& examiner = examiners_.try_emplace(&setup, setup).first->second;
  const Opened opened = examiner.opened();
  if (opened.op != entry.op)
    throw bad_input(fmt::format("the entry is a case of {}, but {} is a {}", entry.op, setup.name, opened.op));

  const Run request{case_of(entry, opened.space, setup.name != entry.target), entry.inputs, true};
  const auto started = std::chrono::steady_clock::now();
  Verdict verdict = examiner.run(request);
  // On a GPU a race shows only now and then.
  for (int repeat = 0; platform.kind != Platform::Kind::kSim && verdict.symptoms.empty() && repeat < 30; ++repeat) {
    verdict = examiner.run(request);
    if (std::chrono::steady_clock::now() - started > std::chrono::seconds(1)) break;
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  if (verdict.state == Verdict::State::kOutside)
    throw cannot_check("its case is outside the target's domain: " + verdict.reason);
  if (verdict.state == Verdict::State::kRefused) throw cannot_check("its case was refused: " + verdict.reason);
  result.cases = 1;
  for (const Symptom& symptom : verdict.symptoms) {
    result.findings.push_back(
        {symptom, opened.space.show(verdict.values), opened.space.summarize(verdict.values), "", result.entry});
  }
  const auto own = std::ranges::find(result.findings, entry.finding.kind,
                                     [](const Finding& finding) { return finding.symptom.kind; });
  if (own != result.findings.end()) std::rotate(result.findings.begin(), own, own + 1);
}

Result Replayer::replay(const fs::path& path) {
  Result result{.entry = fs::absolute(path).lexically_normal()};
  try {
    replay(read_entry(path), result);
  } catch (const Error& error) {
    result.fail(error);
  }
  return result;
}

}  // namespace wavefuzz
