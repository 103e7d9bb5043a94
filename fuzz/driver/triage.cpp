#include "fuzz/driver/triage.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/driver/interruption.h"

namespace wavefuzz {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMostRepeats = 200;
constexpr auto kRepeatTime = std::chrono::seconds(10);
constexpr double kShrinkSeconds = 30;
constexpr double kProbeSeconds = 10;

const Symptom* find(const Verdict& verdict, const std::string& key) {
  const auto found = std::ranges::find(verdict.symptoms, key, &Symptom::key);
  return found != verdict.symptoms.end() ? &*found : nullptr;
}

/// A case that has the fault may still pass with unlucky values or timing.
int attempts_for(const Symptom& symptom, const Setup& setup) {
  static const std::set<std::string> kCertain{"out-of-bounds", "misaligned", "launch-error",    "crash",
                                              "timeout",       "deadlock",   "unwritten-output"};
  if (kCertain.contains(symptom.kind)) return 1;
  return symptom.kind == "mismatch" || setup.on_hardware() ? 8 : 3;
}

}  // namespace

void Triage::note(const Verdict& verdict) {
  for (const Symptom& symptom : verdict.symptoms) {
    if (known_.insert(symptom.key()).second) leads_.push_back({symptom, verdict.values});
  }
}

void Triage::take(const Verdict& verdict, size_t most_findings) {
  for (note(verdict); !leads_.empty() && result_.findings.size() < most_findings; leads_.pop_front())
    pursue(leads_.front());
}

Verdict Triage::examine(const Run& request, double patience) {
  try {
    return examiner_.run(request, patience);
  } catch (const Error& error) {
    result_.fail(error);
    return {.state = Verdict::State::kOutside, .fatal = true};
  }
}

std::optional<Verdict> Triage::confirm(const Case& values, const std::string& key) {
  const Clock::time_point deadline = Clock::now() + kRepeatTime;
  for (int turn = 0; turn < (setup_.on_hardware() ? kMostRepeats : 1) && Clock::now() < deadline; ++turn) {
    Verdict verdict = examine({.values = with_other_timing(opened_.space, values, turn), .thorough = true});
    note(verdict);
    if (find(verdict, key) != nullptr) return verdict;
    if (verdict.fatal || interrupted != 0) break;
  }
  return std::nullopt;
}

Triage::Rate Triage::measure(const Case& values, const std::string& key) {
  constexpr int kRuns = 100;
  constexpr int kStreak = 20;
  // Each takes a new context.
  constexpr int kMostDeaths = 3;
  const Clock::time_point deadline = Clock::now() + kRepeatTime;
  Rate rate;
  for (int deaths = 0; setup_.on_hardware() && rate.runs < kRuns && deaths < kMostDeaths;) {
    if (interrupted != 0 || Clock::now() > deadline || (rate.runs == kStreak && rate.is_certain())) break;
    const Verdict verdict = examine({with_other_timing(opened_.space, values, ++rate.runs)}, patience_);
    rate.failures += find(verdict, key) != nullptr ? 1 : 0;
    deaths += verdict.fatal ? 1 : 0;
  }
  return rate;
}

Oracle Triage::oracle(const Symptom& symptom, Rate rate, double seconds) {
  gave_up_ = false;
  const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
  // Enough that a case which fails as often as the first passes them all once in a hundred times.
  const int attempts = rate.is_certain() ? attempts_for(symptom, setup_)
                                         : static_cast<int>(std::clamp<double>(4.6 / rate.share(), 8, kMostRepeats));
  return [this, key = symptom.key(), deadline, attempts](Case& values) {
    const Space& space = opened_.space;
    Case next = values;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      gave_up_ |= interrupted != 0 || Clock::now() > deadline;
      if (gave_up_) return Answer::kOutside;
      const Verdict verdict = examine({next}, patience_);
      if (verdict.state != Verdict::State::kChecked) return Answer::kOutside;
      note(verdict);
      values = verdict.values;
      if (find(verdict, key) != nullptr) return Answer::kFails;
      for (size_t i = 0; i < space.size(); ++i) {
        if (space[i].kind == Parameter::Kind::kSeed) next[i] = space[i].clamp(next[i] + 1);
      }
    }
    return Answer::kPasses;
  };
}

void Triage::pursue(const Lead& lead) {
  opened_ = examiner_.opened();
  const std::string key = lead.symptom.key();
  const std::optional<Verdict> first = confirm(lead.values, key);
  if (!first && may_be_the_machine(lead.symptom)) {
    result_.notes.push_back(fmt::format("a worker stalled or was killed at {}, but that did not repeat",
                                        opened_.space.summarize(lead.values)));
    known_.erase(key);
    return;
  }
  if (!first) return record({.values = lead.values, .symptoms = {lead.symptom}}, key, "");
  if (may_be_the_machine(lead.symptom)) patience_ = kShortPatience;

  const Rate first_rate = measure(first->values, key);
  // Each failure then takes a new context.
  const bool costly = first->fatal && setup_.on_hardware();
  const Case start =
      costly ? keep_few(opened_.space, first->values, oracle(lead.symptom, first_rate, kProbeSeconds)) : first->values;
  const Case smallest = shrink(opened_.space, start, oracle(lead.symptom, first_rate, kShrinkSeconds));
  examiner_.refresh();
  const std::optional<Verdict> last = confirm(smallest, key);
  if (!last) return record(*first, key, first_rate);
  const Rate rate = costly && first_rate.is_certain() ? first_rate : measure(last->values, key);
  // A smaller case is no gain if a replay would miss it.
  constexpr double kRare = 0.03;
  if (rate.share() < std::min(kRare, first_rate.share())) return record(*first, key, first_rate);
  if (!rate.is_certain() || costly) return record(*last, key, rate);
  // Probing is the slow part, and says little that is new about a second place where the same case goes wrong.
  const auto is_sibling = [&](const Finding& other) {
    return other.symptom.kind == lead.symptom.kind && find(*last, other.symptom.key()) != nullptr;
  };
  if (std::ranges::any_of(result_.findings, is_sibling)) return record(*last, key, "");
  const std::string conditions =
      describe_conditions(opened_.space, last->values, oracle(lead.symptom, rate, kProbeSeconds));
  record(*last, key, gave_up_ ? "" : conditions);
}

void Triage::record(Verdict verdict, const std::string& key, Rate rate) {
  if (rate.is_certain()) return record(verdict, key, "");
  std::ranges::find(verdict.symptoms, key, &Symptom::key)->message +=
      fmt::format(". That showed in {} of {} more runs", rate.failures, rate.runs);
  record(verdict, key, "the timing is right");
}

void Triage::record(const Verdict& verdict, const std::string& key, std::string conditions) {
  const Space& space = opened_.space;
  Finding finding{
      *find(verdict, key),    space.show(verdict.values), space.summarize(verdict.values), std::move(conditions), "",
      result_.findings.size()};
  if (verdict.inputs.generator == 0 && !verdict.fatal)
    finding.symptom.message += ". It did not repeat when the case was run by itself";
  // A worker that died has said nothing about its inputs.
  const Inputs inputs = verdict.inputs.generator != 0
                            ? verdict.inputs
                            : examiner_.run({.values = verdict.values, .thorough = true, .execute = false}).inputs;

  second_opinion_.add_to(finding.symptom, {.op = opened_.op, .params = finding.params, .inputs = inputs});

  std::set<std::string>& own = companions_.emplace_back();
  for (const Symptom& symptom : verdict.symptoms) own.insert(symptom.key());
  std::vector<Finding>& findings = result_.findings;
  Finding& added = findings.emplace_back(std::move(finding));
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!own.contains(findings[i].symptom.key()) && !companions_[i].contains(key)) continue;
    const auto [kept, dropped] = std::minmax({findings[i].cause, added.cause});
    for (Finding& other : findings) other.cause = other.cause == dropped ? kept : other.cause;
  }
  added.entry = save_entry(
      {setup_.name, setup_.built_in, setup_.platform.name(), opened_.op, added.symptom, added.params, inputs}, corpus_);
}

}  // namespace wavefuzz
