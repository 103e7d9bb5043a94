#include "fuzz/driver/triage.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/driver/interruption.h"

namespace wavefuzz {
namespace {

constexpr double kShrinkSeconds = 30;
constexpr double kProbeSeconds = 10;

const Symptom* find(const Verdict& verdict, const std::string& key) {
  const auto found = std::ranges::find(verdict.symptoms, key, &Symptom::key);
  return found != verdict.symptoms.end() ? &*found : nullptr;
}

/// A case that has the fault may still pass with unlucky values or timing.
int attempts_for(const Symptom& symptom, const Platform& platform) {
  static const std::set<std::string> kCertain{"out-of-bounds", "misaligned", "launch-error",    "crash",
                                              "timeout",       "deadlock",   "unwritten-output"};
  if (kCertain.contains(symptom.kind)) return 1;
  return symptom.kind == "mismatch" || platform.kind != Platform::Kind::kSim ? 8 : 3;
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
  for (int attempt = 0; attempt < (setup_.platform.kind == Platform::Kind::kSim ? 1 : 30); ++attempt) {
    Verdict verdict = examine({.values = values, .thorough = true});
    note(verdict);
    if (find(verdict, key) != nullptr) return verdict;
    if (verdict.fatal) break;
  }
  return std::nullopt;
}

Oracle Triage::oracle(const Symptom& symptom, double seconds) {
  gave_up_ = false;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  const int attempts = attempts_for(symptom, setup_.platform);
  return [this, key = symptom.key(), deadline, attempts](Case& values) {
    const Space& space = opened_.space;
    Case next = values;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      gave_up_ |= interrupted != 0 || std::chrono::steady_clock::now() > deadline;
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

  const Case smallest = shrink(opened_.space, first->values, oracle(lead.symptom, kShrinkSeconds));
  examiner_.refresh();
  const std::optional<Verdict> last = confirm(smallest, key);
  if (!last) return record(*first, key, "");
  if (setup_.platform.kind != Platform::Kind::kSim && !last->fatal) {
    constexpr int kRepeats = 10;
    int failures = 0;
    for (int i = 0; i < kRepeats && interrupted == 0 && !gave_up_; ++i)
      failures += find(examine({last->values}), key) != nullptr ? 1 : 0;
    if (interrupted != 0 || gave_up_) return record(*last, key, "");
    if (failures < kRepeats)
      return record(*last, key, fmt::format("the timing is right: in {} of {} more runs", failures, kRepeats));
  }
  // Probing is the slow part, and says little that is new about a second place where the same case goes wrong.
  const auto is_sibling = [&](const Finding& other) {
    return other.symptom.kind == lead.symptom.kind && find(*last, other.symptom.key()) != nullptr;
  };
  if (std::ranges::any_of(result_.findings, is_sibling)) return record(*last, key, "");
  const std::string conditions = describe_conditions(opened_.space, last->values, oracle(lead.symptom, kProbeSeconds));
  record(*last, key, gave_up_ ? "" : conditions);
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
