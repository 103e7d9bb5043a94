#include "fuzz/sim/inspector.h"

#include "fuzz/sim/hip/runtime.h"

namespace wavefuzz::sim {
namespace {

template <class Body>
auto locked(Body body) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  return body(runtime);
}

}  // namespace

void set_feedback(const Feedback& feedback) {
  locked([&](Runtime& runtime) {
    runtime.context.feedback = feedback;
    runtime.context.counters = feedback.counters.empty() ? runtime.context.no_counters : feedback.counters;
  });
}

const Architecture& architecture() { return *Runtime::get().context.architecture; }

void begin_checking(const Conditions& conditions) {
  locked([&](Runtime& runtime) {
    runtime.checking = true;
    runtime.context.conditions = conditions;
    runtime.context.ticks = 0;
    runtime.context.forget();
    runtime.streams.reseed(conditions.schedule);
  });
}

void describe(const TensorView& view) {
  locked([&](Runtime& runtime) { runtime.context.heap.view(view); });
}

Outcome end_checking() {
  return locked([](Runtime& runtime) {
    runtime.checking = false;
    runtime.context.heap.close_views();
    return runtime.context.take_outcome();
  });
}

std::optional<Site> last_writer(const void* address) {
  return locked([&](Runtime& runtime) -> std::optional<Site> {
    const Context& context = runtime.context;
    const Stamp stamp = context.heap.last_write(reinterpret_cast<uint64_t>(address));
    if (!context.history.holds(stamp)) return std::nullopt;
    return context.site(context.history[stamp]);
  });
}

void expect_threads(int count) {
  locked([&](Runtime& runtime) {
    runtime.busy_threads = count;
    runtime.threaded = count > 0;
  });
}

LineReach line_reach() {
  return locked([](Runtime& runtime) {
    LineReach reach;
    for (const auto& [address, symbol] : runtime.symbols) {
      if (symbol.program == nullptr) continue;
      for (const Block& block : symbol.program->blocks) {
        for (const uint32_t line : block.lines) reach[symbol.program->file][line] |= block.entries > 0;
      }
    }
    return reach;
  });
}

void drain() {
  locked([](Runtime& runtime) { runtime.drain(); });
}

void leave_thread() {
  locked([](Runtime& runtime) {
    if (--runtime.busy_threads == 0) runtime.progress.notify_all();
  });
}

}  // namespace wavefuzz::sim
