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
  const auto [at, added] = prepared_.try_emplace({spec.text, spec.flags, platform.name()});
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

std::vector<const Setup*> Replayer::find_targets(const Entry& entry, const Platform& platform) {
  std::vector<TargetSpec> places;
  if (options_.target) {
    places = {{*options_.target}};
  } else {
    for (const ConfiguredTarget& target :
         fs::exists(kConfigName) ? read_config(kConfigName).targets : std::vector<ConfiguredTarget>{}) {
      if (entry.built_in ? target.spec.text == entry.target : !built_in_targets().contains(target.spec.text))
        places.push_back(target.spec);
    }
    if (places.empty() && entry.built_in && built_in_targets().contains(entry.target)) places = {{entry.target}};
  }
  std::vector<const Setup*> found;
  std::exception_ptr failure;
  for (const TargetSpec& place : places) {
    try {
      const std::vector<Setup>& setups = prepared(place, platform);
      for (const Setup& setup : setups) {
        if (setup.name == entry.target || (options_.target && setups.size() == 1)) found.push_back(&setup);
      }
    } catch (const Error&) {
      // It matters only if no other source has the target.
      failure = std::current_exception();
    }
  }
  if (!found.empty()) return found;
  if (failure) std::rethrow_exception(failure);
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
  // A config may build one target with several sets of flags.
  for (const Setup* setup : find_targets(entry, platform)) {
    if (result.findings.empty()) replay(entry, *setup, result);
  }
}

void Replayer::replay(const Entry& entry, const Setup& setup, Result& result) {
  result.target = setup.name;
  // Entries come target by target, so only one target's workers are kept.
  if (!examiners_.empty() && examiners_.begin()->first->name != setup.name) examiners_.clear();
  Examiner& examiner = examiners_.try_emplace(&setup, setup).first->second;
  const Opened opened = examiner.opened();
  if (opened.op != entry.op)
    throw bad_input(fmt::format("the entry is a case of {}, but {} is a {}", entry.op, setup.name, opened.op));

  const Run request{case_of(entry, opened.space, options_.target.has_value()), entry.inputs, true};
  const auto started = std::chrono::steady_clock::now();
  Verdict verdict = examiner.run(request);
  // On a GPU a race shows only now and then.
  for (int repeat = 0; setup.platform.kind != Platform::Kind::kSim && verdict.symptoms.empty() && repeat < 30;
       ++repeat) {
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
