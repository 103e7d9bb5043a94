#include "fuzz/driver/worker/ranks.h"

#include <chrono>

#include "fuzz/device/inspector.h"

namespace wavefuzz {
namespace {

using link::Occasion;
using namespace std::chrono_literals;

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

/// Whether `condition` came true in time. The waits are too short to sleep through.
template <class Condition>
bool wait_until(std::chrono::microseconds limit, Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

/// One schedule in four holds a rank back until the others have gone as far as they can without it.
std::optional<int> late_rank(const Instance& instance) {
  const uint64_t timing = instance.timing();
  const int world = instance.layout.world;
  return world > 1 && timing % 4 == 1 ? std::optional(static_cast<int>(timing / 4 % world)) : std::nullopt;
}

void overwrite_input(const Instance& instance, std::span<const Mirror> mirrors, int rank, Queue queue) {
  for (const Mirror& mirror : mirrors) {
    const TensorSpec& spec = mirror.image.spec;
    if (spec.rank != rank || !instance.reuses(spec)) continue;
    try {
      queue.fill(mirror.address, 0xff, spec.span_bytes());
    } catch (const Error&) {
      // It can fail only after a kernel has, which the wait that follows reports.
      return;
    }
  }
}

}  // namespace

void Ranks::run_hook(Occasion occasion, const Instance& instance, std::span<const Mirror> mirrors,
                     Execution& execution) {
  const link::Hook& hook = *subject_.declared.hook(occasion);
  const int world = instance.layout.world;
  const bool announced = inspector() != nullptr && world > 1;
  const bool overwrites = occasion == Occasion::kLaunch && instance.reuses_input;
  const std::optional<int> late = white_box_ ? std::nullopt : late_rank(instance);
  std::atomic<int> ahead = 0;
  std::vector<int> to_overwrite;
  std::mutex mutex;
  const auto run_rank = [&](int rank) {
    const Departure departure{announced};
    const Queue queue = device_.queue_of_rank(rank);
    if (rank == late) wait_until(1ms, [&] { return ahead == world - 1; });
    static_cast<void>(Device::launch_status());
    RankCall call(subject_, instance, rank, mirrors, queue.stream);
    if (!mirrors.empty()) call.poison = mirrors[0].poison;
    std::optional<Symptom> failure = call_hook(hook, call);
    const LaunchStatus status = Device::launch_status();
    if (!failure && !call.refusal) failure = status.error;
    // On a card, a fill that waits for one rank can hold up the launch of the peer that this rank waits for.
    const bool at_once =
        overwrites && (white_box_ || (late && rank != late && wait_until(50us, [&] { return queue.idle(); })));
    if (at_once) overwrite_input(instance, mirrors, rank, queue);
    ++ahead;
    const std::scoped_lock lock(mutex);
    if (overwrites && !at_once) to_overwrite.push_back(rank);
    if (call.refusal) execution.refusal = call.refusal;
    execution.postponed |= call.postponed;
    if (failure && execution.symptoms.empty()) execution.symptoms.push_back(*failure);
    if (!status.out_of_memory) return;
    // A new worker starts without whatever the launcher has leaked.
    execution.refusal = kLauncherOutOfMemory;
    execution.fatal = true;
  };
  const std::scoped_lock lock(subject_.hook_mutex);
  if (announced) inspector()->expect_threads(world);
  threads_.run(world, std::cref(run_rank));
  if (announced) inspector()->expect_threads(0);
  for (const int rank : to_overwrite) overwrite_input(instance, mirrors, rank, device_.queue_of_rank(rank));
}

Execution Ranks::call(const Instance& instance, std::span<const Mirror> mirrors, bool first_call, bool waits) {
  // Without a persistent workspace, nothing is left of the last set-up.
  const bool sets_up = first_call || subject_.declared.hook(Occasion::kPersistentWorkspace) == nullptr;
  Execution execution;
  for (const Occasion occasion : {Occasion::kSetUp, Occasion::kLaunch}) {
    if (!execution.complete || subject_.declared.hook(occasion) == nullptr ||
        (occasion == Occasion::kSetUp && !sets_up))
      continue;
    run_hook(occasion, instance, mirrors, execution);
    if (const auto stop = waits ? device_.synchronize() : std::nullopt) {
      execution.symptoms = {*stop};
      // A stop outweighs a refusal, unless it comes of an allocation that failed.
      if (!std::exchange(execution.fatal, true)) execution.refusal.reset();
    }
    execution.complete = execution.symptoms.empty() && !execution.refusal;
  }
  return execution;
}

}  // namespace wavefuzz
