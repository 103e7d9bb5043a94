#include "fuzz/driver/worker/stage.h"

#include <algorithm>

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

/// Runs a hook. What it throws is its own crash, unless it comes from wavefuzz.
std::optional<Symptom> call_hook(const link::Hook& hook, const RankCall& call) {
  try {
    hook(call);
  } catch (const Error&) {
    throw;
  } catch (const LauncherFailure& failure) {
    return failure.symptom;
  } catch (const std::exception& exception) {
    return Symptom{"crash", "exception", std::string("the launcher threw an exception: ") + exception.what()};
  } catch (...) {
    return Symptom{"crash", "exception", "the launcher threw an exception"};
  }
  return std::nullopt;
}

/// Tells the executor, however a rank's thread leaves its scope, that no more work will come from it.
struct Departure {
  bool announced;
  ~Departure() {
    if (announced) inspector()->leave_thread();
  }
};

}  // namespace

bool Stage::set() {
  const Layout& layout = subject_.layout();
  device_.set_world(layout.world);
  if (mirrors_.size() < layout.tensors.size()) mirrors_.resize(layout.tensors.size());
  images_.clear();
  for (const TensorSpec& spec : layout.tensors) {
    Mirror& mirror = mirrors_[images_.size()];
    if (!mirror.assign(spec, device_.card(spec.rank))) return false;
    images_.push_back(mirror.image);
  }
  return true;
}

void Stage::describe_tensors(const Variation& variation) const {
  for (size_t i = 0; i < images_.size(); ++i) {
    const TensorSpec& spec = images_[i].spec;
    sim::TensorView view{label(spec, subject_.layout().world),
                         mirrors_[i].address(),
                         static_cast<uint64_t>(spec.rows),
                         static_cast<uint64_t>(spec.row_bytes()),
                         static_cast<uint64_t>(spec.stride_bytes()),
                         format(spec.dtype).bits,
                         is_reused(spec) ? ViewRole::kReusedInput : view_role(spec.role)};
    if (!mirrors_[i].sparse()) view.fill = variation.poison;
    if (spec.isolated) view.isolated_row = variation.isolated_row;
    inspector()->describe(view);
  }
}

void Stage::overwrite_input(int rank) {
  for (const Mirror& mirror : mirrors()) {
    const TensorSpec& spec = mirror.image.spec;
    if (spec.rank == rank && is_reused(spec)) device_.fill_after_work(rank, mirror.address(), 0xff, spec.span_bytes());
  }
}

void Stage::launch(link::Occasion occasion, uint8_t poison, Execution& execution) {
  const link::Hook* hook = subject_.declared.hook(occasion);
  if (hook == nullptr) return;
  const int world = subject_.layout().world;
  const bool announced = inspector() != nullptr && world > 1;
  if (announced) inspector()->expect_threads(world);
  std::mutex mutex;
  threads_.run(world, [&](int rank) {
    const Departure departure{announced};
    device_.select(rank);
    static_cast<void>(Device::launch_error());
    RankCall call(subject_, rank, mirrors(), device_.stream(rank));
    call.poison = poison;
    std::optional<Symptom> failure = call_hook(*hook, call);
    if (!failure && !call.refusal) failure = Device::launch_error();
    if (announced && occasion == link::Occasion::kLaunch) overwrite_input(rank);
    const std::scoped_lock lock(mutex);
    if (call.refusal) execution.refusal = call.refusal;
    execution.postponed |= call.postponed;
    if (failure && execution.symptoms.empty()) execution.symptoms.push_back(*failure);
  });
  if (announced) inspector()->expect_threads(0);
  // On a card, a fill that waits for one rank can hold up the launch of the peer that this rank waits for.
  for (int rank = 0; !announced && occasion == link::Occasion::kLaunch && rank < world; ++rank) overwrite_input(rank);
  if (const auto stop = device_.synchronize()) {
    execution.symptoms = {*stop};
    execution.fatal = true;
  }
  execution.complete = execution.symptoms.empty() && !execution.refusal;
}

Execution Stage::execute(const Variation& variation) {
  const int world = subject_.layout().world;
  for (Mirror& mirror : mirrors()) {
    if (world > 1) device_.select(mirror.image.spec.rank);
    mirror.upload(variation.poison, variation.first_call);
  }
  // A rank must not start before its peers' inputs have arrived.
  if (world > 1) static_cast<void>(device_.synchronize());
  if (white_box_) {
    inspector()->begin_checking(variation.conditions);
    describe_tensors(variation);
  }
  Execution execution;
  // Without a persistent workspace, nothing is left of the last set-up.
  if (variation.first_call || subject_.declared.hook(link::Occasion::kPersistentWorkspace) == nullptr)
    launch(link::Occasion::kSetUp, variation.poison, execution);
  if (execution.complete) launch(link::Occasion::kLaunch, variation.poison, execution);
  const sim::Outcome outcome = inspector() != nullptr ? inspector()->end_checking() : sim::Outcome{};
  // What was found before the executor had to give up still counts.
  if (!outcome.unsupported.empty() && (outcome.faults.empty() || !white_box_)) throw cannot_check(outcome.unsupported);
  if (white_box_) {
    // The executor's account of a failed launch is better than the error code, or than what the launcher made of it.
    if (outcome.incomplete()) {
      execution.symptoms.clear();
      execution.complete = false;
    }
    std::ranges::move(symptoms_of(outcome), std::back_inserter(execution.symptoms));
    for (Symptom& symptom : execution.symptoms) {
      if (!subject_.reuses_input() || symptom.kind != "race" || symptom.message.find("'s in[") == std::string::npos)
        continue;
      symptom.message +=
          ". A rank's input is overwritten as soon as its own call ends, so a closing barrier is missing or is passed "
          "too soon";
    }
    execution.straddled = outcome.straddled;
  }
  if (!execution.complete) return execution;
  for (Mirror& mirror : mirrors()) {
    mirror.download();
    check_guards(mirror.image, world, Mirror::kGuardBytes, variation.poison, execution.symptoms);
    if (mirror.image.spec.role == Role::kInput && !is_reused(mirror.image.spec))
      check_unchanged(mirror.image, world, execution.symptoms);
  }
  return execution;
}

std::optional<sim::Site> Stage::writer(const Mismatch& mismatch) const {
  if (!white_box_) return std::nullopt;
  const TensorSpec& spec = mismatch.image->spec;
  return inspector()->last_writer(mirrors_[mismatch.image - images_.data()].address() +
                                  mismatch.row * spec.stride_bytes() + mismatch.column * format(spec.dtype).bits / 8);
}

}  // namespace wavefuzz
