#include "fuzz/driver/worker/trial.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/check/diagnosis.h"
#include "fuzz/check/guards.h"
#include "fuzz/check/inputs.h"
#include "fuzz/device/inspector.h"
#include "fuzz/driver/worker/capture.h"

namespace wavefuzz {
namespace {

bool has_key(const std::vector<Symptom>& symptoms, const std::string& key) {
  return std::ranges::any_of(symptoms, [&](const Symptom& symptom) { return symptom.key() == key; });
}

void add(std::vector<Symptom>& symptoms, Symptom symptom) {
  if (!has_key(symptoms, symptom.key())) symptoms.push_back(std::move(symptom));
}

}  // namespace

Verdict Trial::run(const Run& request) {
  Verdict verdict{request.values};
  if (verdict.values.size() != subject_.space().size() || !subject_.admit(verdict.values)) {
    verdict.state = Verdict::State::kOutside;
    verdict.reason = subject_.objection();
    return verdict;
  }
  board_.value_count = verdict.values.size();
  std::ranges::copy(verdict.values, board_.values.begin());
  board_.last_word_bytes = 0;
  board_.allowed_seconds = Subject::allowed_seconds(subject_.in_hand().work);
  ++board_.steps;
  if (!stage_.set()) {
    verdict.state = Verdict::State::kRefused;
    verdict.reason = "the device has too little memory";
  } else if (!request.capture.empty()) {
    capture_case(request, subject_, stage_, verdict);
  } else {
    if (request.thorough) {
      subject_.op->generate(verdict.values, source(0), stage_.images());
      verdict.inputs = record_inputs(stage_.images(), subject_.layout().world);
    }
    if (request.execute) run_calls(request.inputs, subject_.conditions(), verdict);
    if (request.thorough && straddled_ && !verdict.symptoms.empty()) name_straddle_rule(request.inputs, verdict);
  }
  ++board_.steps;
  return verdict;
}

void Trial::run_calls(const Inputs& stored, const sim::Conditions& conditions, Verdict& verdict) {
  straddled_ = false;
  const bool repeats = subject_.in_hand().repeats;
  for (int call = 0; call < subject_.calls(); ++call) {
    subject_.op->generate(subject_.values(), source(call), stage_.images());
    if (call == 0 && stored.generator != 0) restore_inputs(stored, stage_.images(), subject_.layout().world);
    if (!execute_and_judge({kPoisons[0], call == 0, conditions}, source(call), !repeats, verdict)) return;
  }
  if (repeats) repeat({kPoisons[1], false, conditions}, source(subject_.calls() - 1), verdict);
}

bool Trial::execute_and_judge(const Variation& variation, Source source, bool probes, Verdict& verdict) {
  Execution execution = stage_.execute(variation);
  straddled_ |= execution.straddled;
  verdict.fatal = execution.fatal;
  if (execution.refusal) {
    verdict.state = execution.postponed ? Verdict::State::kOutside : Verdict::State::kRefused;
    verdict.reason = *execution.refusal;
    return false;
  }
  for (Symptom& symptom : execution.symptoms) add(verdict.symptoms, std::move(symptom));
  const auto mismatch = execution.complete
                            ? subject_.op->judge(subject_.values(), source, stage_.images(), subject_.contracts)
                            : std::nullopt;
  const bool passed = !mismatch && execution.complete && verdict.symptoms.empty();
  const bool referenced =
      std::ranges::all_of(stage_.images(), [](const Image& image) { return image.spec.has_reference; });
  if (!mismatch && (!passed || referenced || !probes)) return passed;

  const std::optional<sim::Site> writer = mismatch ? stage_.writer(*mismatch) : std::nullopt;
  const auto rerun = [&](uint8_t poison, std::optional<int64_t> isolated_row) -> std::vector<Symptom> {
    if (verdict.fatal) return {};
    Execution again = stage_.execute({poison, false, variation.conditions, isolated_row});
    verdict.fatal = again.fatal;
    return std::move(again.symptoms);
  };
  const Evidence evidence{*subject_.op,
                          subject_.values(),
                          source,
                          stage_.images(),
                          subject_.contracts,
                          subject_.layout().world,
                          variation.poison,
                          subject_.tile(),
                          stage_.white_box(),
                          writer.has_value(),
                          rerun};
  if (!mismatch) {
    if (auto symptom = probe_unreferenced(evidence)) add(verdict.symptoms, std::move(*symptom));
    return verdict.symptoms.empty() && !verdict.fatal;
  }
  Symptom symptom = diagnose(evidence, *mismatch);
  if (writer && symptom.location.empty())
    std::tie(symptom.location, symptom.stack) = std::tie(writer->location, writer->stack);
  add(verdict.symptoms, std::move(symptom));
  return false;
}

/// With other poison and another schedule, which shows results that were right by luck.
void Trial::repeat(Variation variation, Source source, Verdict& verdict) {
  const Images images = stage_.images();
  const auto is_compared = [&](size_t i) { return subject_.deterministic && images[i].spec.is_judged(); };
  first_results_.resize(std::max(first_results_.size(), images.size()));
  for (size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    if (is_compared(i))
      first_results_[i].assign(image.after, image.row_after(image.spec.rows - 1) + image.spec.row_bytes());
  }
  ++variation.conditions.schedule;
  if (!execute_and_judge(variation, source, false, verdict)) return;
  for (size_t i = 0; i < images.size(); ++i) {
    const TensorSpec& spec = images[i].spec;
    if (!is_compared(i) || same_results({spec, nullptr, first_results_[i].data(), images[i].pitch}, images[i]))
      continue;
    verdict.symptoms.push_back(
        {"nondeterministic", spec.name,
         fmt::format("two runs gave different bits in {}, though the target is declared .deterministic()",
                     label(spec, subject_.layout().world))});
    return;
  }
}

void Trial::name_straddle_rule(const Inputs& stored, Verdict& verdict) {
  sim::Conditions conditions = subject_.conditions();
  const bool per_byte = conditions.straddle.value_or(inspector()->architecture().straddle) == sim::StraddleRule::kByte;
  conditions.straddle = per_byte ? sim::StraddleRule::kDword : sim::StraddleRule::kByte;
  Verdict other;
  run_calls(stored, conditions, other);
  for (Symptom& symptom : verdict.symptoms) {
    if (std::ranges::count(other.symptoms, symptom.kind, &Symptom::kind) > 0) continue;
    symptom.message +=
        per_byte ? ". This depends on the per-byte straddle rule: a buffer access keeps the bytes below its bound"
                 : ". This depends on the per-dword straddle rule: a buffer access drops a whole dword that crosses "
                   "its bound";
  }
}

}  // namespace wavefuzz
