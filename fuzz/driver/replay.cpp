#include "fuzz/driver/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fuzz/driver/identity.h"
#include "fuzz/driver/illustration.h"
#include "fuzz/driver/second_opinion.h"
#include "reports/documents.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

double size_of(const Space& space, const Case& values) {
  double size = 0;
  for (size_t i = 0; i < space.size(); ++i) {
    if (space[i].kind == Parameter::Kind::kSize || space[i].kind == Parameter::Kind::kPadding)
      size += space[i].owner == Parameter::Owner::kOp ? std::log1p(values[i]) : 0;
  }
  return size;
}

}  // namespace

std::vector<fs::path> find_entries(const std::vector<std::string>& paths) {
  std::vector<fs::path> entries;
  for (const std::string& path : paths) {
    if (!fs::is_directory(path)) {
      entries.emplace_back(path);
      continue;
    }
    const auto first = std::ssize(entries);
    for (auto file = fs::recursive_directory_iterator(path); file != fs::end(file); ++file) {
      const std::string name = file->path().filename();
      if (name.starts_with('.')) file.disable_recursion_pending();
      if (strcasecmp(file->path().extension().c_str(), ".json") == 0 && name != kReportName && !file->is_directory())
        entries.push_back(*file);
    }
    std::sort(entries.begin() + first, entries.end());
  }
  return entries;
}

std::vector<std::string> replay_options(const TargetSpec& spec, const Setup& setup) {
  std::vector<std::string> options;
  if (!setup.built_in) options = {"--target", spec.text};
  if (setup.platform.kind != Platform::Kind::kSim) options.insert(options.end(), {"--device", setup.platform.name()});
  if (setup.black_box) options.emplace_back("--black-box");
  if (!spec.flags.empty()) options.emplace_back("--");
  options.insert(options.end(), spec.flags.begin(), spec.flags.end());
  return options;
}

bool was_killed(const std::string& error) { return error.find("died of SIGKILL") != std::string::npos; }

Rerun rerun(Examiner& examiner, const Setup& setup, const Entry& entry, RerunOptions options) {
  const Opened opened = despite_kills([&] { return examiner.opened(); });
  if (opened.op != entry.op)
    throw bad_input(fmt::format("the entry is a case of {}, but {} is a {}", entry.op, setup.name, opened.op));
  const Run request{case_of(entry, opened.space, options.other_target), entry.inputs, true};
  const auto run = [&] { return options.insist ? examiner.insist(request) : examiner.run(request); };
  const auto started = Clock::now();
  Verdict verdict = despite_kills(run);
  if (std::ranges::any_of(verdict.symptoms, may_be_the_machine)) verdict = despite_kills(run);
  if (verdict.state == Verdict::State::kOutside)
    throw cannot_check("its case is outside the target's domain: " + verdict.reason);
  if (verdict.state == Verdict::State::kRefused) throw cannot_check("its case was refused: " + verdict.reason);

  Rerun outcome{{},
                verdict.values,
                size_of(opened.space, verdict.values),
                std::chrono::duration<double>(Clock::now() - started).count()};
  std::ranges::sort(verdict.symptoms, {}, [&](const Symptom& symptom) {
    return std::tuple(symptom.kind != entry.finding.kind, symptom.key() != entry.finding.key(), symptom.key());
  });
  for (const Symptom& symptom : verdict.symptoms) {
    outcome.findings.push_back({symptom, opened.space.show(verdict.values), opened.space.summarize(verdict.values)});
    identify(outcome.findings.back(), setup.name);
  }
  return outcome;
}

Replayer::Replayer(Options options) : options_(std::move(options)) {
  if (!options_.target && fs::exists(kConfigName)) config_ = read_config(kConfigName);
}

const std::vector<Replayer::Home>& Replayer::prepared(TargetSpec spec, const Platform& platform) {
  const auto [at, added] = prepared_.try_emplace({spec.text, spec.flags, platform.name()});
  if (added) {
    spec.flags.insert(spec.flags.end(), options_.flags.begin(), options_.flags.end());
    try {
      Setup base{.platform = platform, .black_box = options_.black_box, .echo = true};
      // A config's sources are also loaded just to look for a target.
      if (options_.target) base.spare = std::make_shared<Worker>();
      for (Setup& setup : prepare_targets(spec, base)) std::get<0>(at->second).push_back({spec, std::move(setup)});
    } catch (const Error& error) {
      at->second = error;
    }
  }
  if (const auto* error = std::get_if<Error>(&at->second)) throw Error(*error);
  return std::get<0>(at->second);
}

std::vector<const Replayer::Home*> Replayer::find_homes(const Entry& entry, const Platform& platform) {
  std::vector<TargetSpec> places;
  if (options_.target) places = {{*options_.target}};
  for (const ConfiguredTarget& target : config_.targets) {
    if (entry.built_in ? target.spec.text == entry.target : !built_in_.contains(target.spec.text))
      places.push_back(target.spec);
  }
  if (places.empty() && entry.built_in && built_in_.contains(entry.target)) places = {{entry.target}};
  std::vector<const Home*> found;
  std::exception_ptr failure;
  for (const TargetSpec& place : places) {
    try {
      const std::vector<Home>& homes = prepared(place, platform);
      for (const Home& home : homes) {
        if (home.setup.name == entry.target || (options_.target && homes.size() == 1)) found.push_back(&home);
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

Examiner& Replayer::examiner(const Home& home) {
  // Entries come target by target, so only one target's workers are kept.
  if (!examiners_.empty() && examiners_.begin()->first->setup.name != home.setup.name) examiners_.clear();
  return examiners_.try_emplace(&home, home.setup).first->second;
}

std::pair<const Replayer::Home*, Rerun> Replayer::run(const Entry& entry) {
  Platform platform = options_.platform ? *options_.platform : Platform::parse(entry.device);
  if (!options_.platform && platform.kind != Platform::Kind::kSim) platform = executor_like(platform);
  std::optional<std::pair<const Home*, Rerun>> gravest;
  std::exception_ptr failure;
  for (const Home* home : find_homes(entry, platform)) {
    try {
      Rerun outcome = rerun(examiner(*home), home->setup, entry, {.other_target = options_.target.has_value()});
      accept(outcome.findings, config_.accepted);
      const bool fails = Result{.findings = outcome.findings}.status() != Status::kClean;
      if (!gravest || !outcome.findings.empty()) gravest.emplace(home, std::move(outcome));
      if (fails) break;
    } catch (const Error&) {
      // Another build may have a domain that holds the case.
      failure = std::current_exception();
    }
  }
  if (!gravest) std::rethrow_exception(failure);
  return std::move(*gravest);
}

Result Replayer::replay(const fs::path& path) {
  Result result{.entry = fs::absolute(path).lexically_normal()};
  try {
    const Entry entry = read_entry(path);
    result.target = entry.target;
    auto [home, outcome] = run(entry);
    result.target = home->setup.name;
    result.device = home->setup.platform.name();
    result.cases = 1;
    result.seconds = outcome.seconds;
    result.findings = std::move(outcome.findings);
    result.replay_options = replay_options(home->spec, home->setup);
    if (result.findings.empty() && entry.device.starts_with("sim") != result.device.starts_with("sim")) {
      result.notes.push_back(fmt::format(
          "the devices disagree: this entry failed on {}, and passes on {} (unless the kernel has been fixed since)",
          entry.device, result.device));
    }
    for (Finding& finding : result.findings) {
      finding.entry = result.entry;
      // A report shows each finding once.
      if (!illustrated_.insert(finding.id).second) {
        finding.exhibits = {};
      } else if (options_.illustrated) {
        illustrate(finding, examiner(*home));
      }
    }
  } catch (const Error& error) {
    result.fail(error);
  }
  return result;
}

}  // namespace wavefuzz
