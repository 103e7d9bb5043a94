#include "fuzz/sim/hip/runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>

namespace wavefuzz::sim {
namespace {

bool all_done(const Runtime::Completions& completions) { return std::ranges::all_of(completions, &Completion::done); }

}  // namespace

int device_count() {
  static const int kCount = [] {
    const char* text = std::getenv("WAVEFUZZ_SIM_DEVICES");
    int count = kMaxDevices;
    // A value that is no count leaves no device, as a bad HIP_VISIBLE_DEVICES does.
    return text != nullptr && llvm::StringRef(text).getAsInteger(10, count) ? 0 : std::clamp(count, 0, kMaxDevices);
  }();
  return kCount;
}

Runtime& Runtime::get() {
  // Never destroyed: programs call HIP from their own static destructors.
  static Runtime& runtime = *new Runtime;
  return runtime;
}

Stream& Runtime::stream(hipStream_t handle) {
  // Small values name the null stream's variants, such as hipStreamPerThread.
  return reinterpret_cast<uintptr_t>(handle) <= 2 ? streams.null_stream(device) : *reinterpret_cast<Stream*>(handle);
}

Allocation* Runtime::live_allocation(const void* pointer) {
  Allocation* allocation = context.heap.find(reinterpret_cast<uint64_t>(pointer));
  return allocation != nullptr && allocation->live ? allocation : nullptr;
}

void Runtime::stop() {
  streams.abandon();
  context.outcome.aborted = true;
  if (!checking) sticky_error = hipErrorLaunchFailure;
  context.publish();
}

void Runtime::give_up(const std::string& why) {
  if (context.outcome.unsupported.empty()) context.outcome.unsupported = why;
  stop();
}

bool Runtime::advance(const std::function<bool()>& satisfied) {
  try {
    const size_t known_faults = context.outcome.faults.size();
    const bool reached = streams.run_until(satisfied);
    if (checking && context.outcome.faults.size() > known_faults) context.publish();
    return reached;
  } catch (const Abort&) {
    stop();
  } catch (const Unsupported& unsupported) {
    give_up(unsupported.what());
  }
  return true;
}

bool Runtime::may_hear_from_host() const {
  // A target's threads are announced, and its cases have a budget. A whole program may have any others.
  if (!checking || threaded || context.conditions.wave_budget != UINT64_MAX) return false;
  std::error_code unknown;
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task", unknown)) > 1;
}

hipError_t Runtime::wait(const Completions& completions) {
  // Kernels run only once every announced thread has queued its work, so that a case repeats exactly. A thread that
  // waits for another outside HIP would stall that, hence the time limit.
  constexpr auto kPatience = std::chrono::milliseconds(250);
  const auto waiter = waiters_.insert(waiters_.end(), &completions);
  const auto someone_can_go_on = [&] {
    return std::ranges::any_of(waiters_, [](const Completions* c) { return all_done(*c); });
  };
  constexpr int kPatientRounds = 1000;
  int idle_rounds = 0;
  if (threaded) --busy_threads;
  while (!all_done(completions)) {
    const auto is_my_turn = [&] { return all_done(completions) || (busy_threads <= 0 && !someone_can_go_on()); };
    const bool everyone_waits = is_my_turn() || progress.wait_for(mutex, kPatience, is_my_turn);
    if (all_done(completions)) break;
    const uint64_t changes = context.changes;
    const bool stuck = !advance(someone_can_go_on) && everyone_waits;
    if (!stuck || context.changes != changes) idle_rounds = 0;
    if (stuck && ++idle_rounds < kPatientRounds && may_hear_from_host()) {
      progress.wait_for(mutex, std::chrono::milliseconds(1));
    } else if (stuck) {
      streams.report_deadlock();
      stop();
    }
    progress.notify_all();
  }
  if (threaded) ++busy_threads;
  waiters_.erase(waiter);
  return poll(completions);
}

void Runtime::drain() {
  for (int each = 0; each < kMaxDevices; ++each) static_cast<void>(wait(streams.pending(each)));
}

hipError_t Runtime::poll(const Completions& completions) {
  if (!all_done(completions)) advance([&] { return all_done(completions); });
  if (!all_done(completions)) return hipErrorNotReady;
  for (const auto& completion : completions) streams.note_waited(*completion);
  // Nobody asks who wrote what in a long run, so its history need not pile up.
  constexpr size_t kLongHistory = 1 << 20;
  if (streams.quiet() && context.history.size() + context.ordering.identities() > kLongHistory) context.forget();
  if (!checking && !context.outcome.faults.empty()) {
    const Outcome taken = context.take_outcome();
    const std::vector<Fault>& faults = taken.faults;
    context.outcome.unsupported = taken.unsupported;
    if (std::ranges::count(faults, FaultKind::kOutOfBounds, &Fault::kind) > 0) sticky_error = hipErrorIllegalAddress;
  }
  return sticky_error;
}

std::string Runtime::host_location(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return "";
  static llvm::symbolize::LLVMSymbolizer symbolizer;
  const std::string path = object->l_name[0] != '\0' ? object->l_name : "/proc/self/exe";
  const uint64_t offset = reinterpret_cast<uint64_t>(address) - object->l_addr - 1;
  auto frames = symbolizer.symbolizeInlinedCode(path, {offset, llvm::object::SectionedAddress::UndefSection});
  if (!frames) llvm::consumeError(frames.takeError());
  for (uint32_t i = 0; frames && i < frames->getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& frame = frames->getFrame(i);
    if (frame.Line == 0 || frame.FileName.find("/include/hip/") != std::string::npos) continue;
    return std::filesystem::path(frame.FileName).lexically_normal().string() + ":" + std::to_string(frame.Line);
  }
  return "";
}

}  // namespace wavefuzz::sim
