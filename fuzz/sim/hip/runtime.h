// The state behind the HIP API. One lock guards it all; kernels run on whichever host thread is waiting for them.
#pragma once

#include <hip/hip_runtime_api.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <unordered_map>

#include "fuzz/sim/decode/module.h"
#include "fuzz/sim/exec/streams.h"

namespace wavefuzz::sim {

struct Runtime {
  /// What the compiler's registration calls tie to a host-side address.
  struct Symbol {
    Module* module;
    std::string name;
    const Program* program = nullptr;
  };
  using Completions = std::vector<std::shared_ptr<const Completion>>;

  static Runtime& get();
  static inline thread_local int device = 0;
  static inline thread_local hipError_t last_error = hipSuccess;

  Stream& stream(hipStream_t handle);
  /// The allocation that holds `pointer`, unless it was freed.
  Allocation* live_allocation(const void* pointer);
  /// Blocks the calling thread, which must hold `mutex`.
  hipError_t wait(const Completions& completions);
  /// Waits for every device.
  void drain();
  /// Runs what can be run, without blocking.
  hipError_t poll(const Completions& completions);
  /// With nothing in flight and nothing to check, a copy or fill of these bytes has no order to keep.
  bool is_unobserved(const void* pointer, size_t bytes) {
    return !checking && streams.quiet() && context.heap.is_unwatched(pointer, bytes);
  }
  /// Drops all queued work, after a fault or at the executor's limit.
  void stop();
  void give_up(const std::string& why);
  /// "file:line" of the HIP call that `address` returns from, or nothing.
  static std::string host_location(const void* address);

  std::mutex mutex;
  Context context;
  Streams streams{context};
  std::list<Module> modules;
  std::unordered_map<const void*, Symbol> symbols;
  int hip_major = HIP_VERSION_MAJOR;  ///< Of the headers that the program was compiled with.
  bool checking = false;
  /// With the checks off, a fatal fault fails every later call, as on a card.
  hipError_t sticky_error = hipSuccess;

  int busy_threads = 0;  ///< Of those announced, the ones that are neither done nor waiting.
  bool threaded = false;
  std::condition_variable_any progress;

 private:
  bool advance(const std::function<bool()>& satisfied);
  /// Whether another host thread could yet set a flag or launch a kernel that stuck waves wait for.
  [[nodiscard]] bool may_hear_from_host() const;

  std::list<const Completions*> waiters_;
};

/// Runs the body of an API function under the lock, and records its error.
template <class Body>
hipError_t api(Body body) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  hipError_t error = runtime.sticky_error;
  try {
    if (error == hipSuccess) error = body(runtime);
  } catch (const Unsupported& unsupported) {
    runtime.give_up(unsupported.what());
    error = hipErrorNotSupported;
  } catch (const std::bad_alloc&) {
    error = hipErrorOutOfMemory;
  }
  if (error != hipSuccess && error != hipErrorNotReady) Runtime::last_error = error;
  return error;
}

/// For a function that only answers through `out`.
template <class T, class Answer>
hipError_t answer(T* out, Answer compute) {
  return api([&](Runtime& runtime) {
    if (out == nullptr) return hipErrorInvalidValue;
    *out = compute(runtime);
    return hipSuccess;
  });
}

int device_count();
inline bool is_device(int device) { return device >= 0 && device < device_count(); }

}  // namespace wavefuzz::sim
