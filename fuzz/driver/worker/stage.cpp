#include "fuzz/driver/worker/stage.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "fuzz/check/guards.h"
#include "fuzz/device/inspector.h"

namespace wavefuzz {
namespace {

using ViewRole = sim::TensorView::Role;

ViewRole view_role(Role role) {
  switch (role) {
    case Role::kInput: return ViewRole::kInput;
    case Role::kOutput: return ViewRole::kOutput;
    case Role::kUpdated: return ViewRole::kUpdated;
    case Role::kScratch: return ViewRole::kScratch;
    case Role::kFlags:
    case Role::kPersistent: break;
  }
  return ViewRole::kState;
}

}  // namespace

void check_mirrors(const Instance& instance, std::span<const Mirror> mirrors, std::vector<Symptom>& symptoms) {
  const int world = instance.layout.world;
  for (const Mirror& mirror : mirrors) {
    const TensorSpec& spec = mirror.image.spec;
    check_guards(mirror.image, world, {mirror.lead, mirror.tail}, mirror.poison, symptoms);
    if (spec.role == Role::kInput && !instance.reuses(spec)) check_unchanged(mirror.image, world, symptoms);
  }
}

bool same_results(const Image& first, const Image& second) {
  const TensorSpec& spec = first.spec;
  std::array<std::vector<float>, 2> values;
  for (int64_t row = 0; row < spec.rows; ++row) {
    if (std::memcmp(first.row_after(row), second.row_after(row), spec.row_bytes()) == 0) continue;
    if (format(spec.dtype).min_normal == 0) return false;
    for (const int run : {0, 1}) {
      values[run].resize(spec.columns);
      decode(spec.dtype, (run == 0 ? first : second).row_after(row), values[run]);
    }
    const auto bits = [](float value) { return std::isnan(value) ? ~0U : std::bit_cast<uint32_t>(value); };
    if (!std::ranges::equal(values[0], values[1], {}, bits, bits)) return false;
  }
  return true;
}

Stage::Stage(const Subject& subject, Device& device, bool white_box)
    : arena(device, subject.most_world(), !white_box),
      ranks(subject, device, white_box),
      subject_(subject),
      device_(device),
      white_box_(white_box) {}

bool Stage::set() {
  const Instance& instance = subject_.in_hand();
  device_.set_world(instance.layout.world);
  mirrors_.clear();
  mirrors_.add(instance.layout, instance.fence(), 0);
  mirrors_.reserve(mirrors_.need(instance.layout, instance.fence()).host_bytes);
  mirrors_.arrange();
  return mirrors_.place(true);
}

void Stage::describe_tensors(const Variation& variation) const {
  const Instance& instance = subject_.in_hand();
  for (const Mirror& mirror : mirrors_.all()) {
    const TensorSpec& spec = mirror.image.spec;
    sim::TensorView view{label(spec, instance.layout.world),
                         mirror.address,
                         static_cast<uint64_t>(spec.rows),
                         static_cast<uint64_t>(spec.row_bytes()),
                         static_cast<uint64_t>(spec.stride_bytes()),
                         format(spec.dtype).bits,
                         instance.reuses(spec) ? ViewRole::kReusedInput : view_role(spec.role)};
    if (!mirror.sparse()) view.fill = variation.poison;
    if (spec.isolated) view.isolated_row = variation.isolated_row;
    inspector()->describe(view);
  }
}

void Stage::add_faults(sim::Outcome outcome, Execution& execution) const {
  const Instance& instance = subject_.in_hand();
  for (sim::Fault& fault : outcome.faults) {
    const auto is_overwritten = [&](const TensorSpec& spec) {
      return instance.reuses(spec) && label(spec, instance.layout.world) == fault.tensor;
    };
    if (fault.kind != sim::FaultKind::kRace || std::ranges::none_of(instance.layout.tensors, is_overwritten)) continue;
    fault.message +=
        ". A rank's input is overwritten as soon as its own call ends, so a closing barrier is missing or is passed "
        "too soon";
  }
  // The executor's account of a failed launch is better than the error code, or than what the launcher made of it.
  if (outcome.incomplete()) {
    execution.symptoms.clear();
    execution.complete = false;
  }
  std::ranges::move(symptoms_of(outcome), std::back_inserter(execution.symptoms));
  execution.straddled = outcome.straddled;
}

void Stage::await_copies() const {
  if (const auto stop = device_.synchronize()) throw cannot_check("cannot copy tensors: " + stop->message);
}

Execution Stage::execute(const Variation& variation) {
  const Instance& instance = subject_.in_hand();
  for (Mirror& mirror : mirrors_.all()) mirror.poison = variation.poison;
  mirrors_.prepare(variation.first_call);
  mirrors_.upload(variation.first_call);
  await_copies();
  if (white_box_) {
    inspector()->begin_checking(variation.conditions);
    describe_tensors(variation);
  } else if (instance.layout.world == 1 && instance.timing() % 4 == 1) {
    device_.disturb(instance.timing() / 4);
  }
  Execution execution = ranks.call(instance, mirrors_.all(), variation.first_call, true);
  sim::Outcome outcome = inspector() != nullptr ? inspector()->end_checking() : sim::Outcome{};
  // What was found before the executor had to give up still counts.
  if (!outcome.unsupported.empty() && (outcome.faults.empty() || !white_box_)) throw cannot_check(outcome.unsupported);
  if (white_box_) add_faults(std::move(outcome), execution);
  if (!execution.complete) return execution;
  mirrors_.download();
  await_copies();
  check_mirrors(instance, mirrors_.all(), execution.symptoms);
  return execution;
}

std::optional<sim::Site> Stage::writer(const Mismatch& mismatch) const {
  if (!white_box_) return std::nullopt;
  const TensorSpec& spec = mismatch.image->spec;
  return inspector()->last_writer(mirrors_.all()[mismatch.image - images().data()].address +
                                  mismatch.row * spec.stride_bytes() + mismatch.column * format(spec.dtype).bits / 8);
}

}  // namespace wavefuzz
