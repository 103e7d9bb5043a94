// Streams of launches, copies and fills. Work is only queued until the host waits for some of it, so that everything
// that could overlap on a card is in flight together.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "fuzz/sim/exec/dispatcher.h"

namespace wavefuzz::sim {

/// The end of a task, which other tasks and the host can wait for.
struct Completion {
  bool done = false;
  Clock clock;
};

struct Task {
  std::unique_ptr<Launch> launch{};
  std::function<void(Agent&)> action{};  ///< Instead of a launch. A task with neither is a marker.
  std::vector<std::shared_ptr<const Completion>> after{};
  std::shared_ptr<Completion> completion{};
};

struct Stream {
  ActorId actor = 0;
  int device = 0;
  bool blocking = false;  ///< Whether it takes turns with its device's null stream.
  bool null = false;
  bool running = false;
  uint32_t finished = 0;
  std::deque<Task> tasks;
  std::shared_ptr<const Completion> last;  ///< Null once the host has waited for everything.
};

class Streams {
 public:
  explicit Streams(Context& context) : context_(context), dispatcher_(context) {}

  void reseed(uint64_t schedule) { dispatcher_.reseed(schedule); }
  Stream& create(int device, bool blocking);
  Stream& null_stream(int device);

  std::shared_ptr<const Completion> enqueue(Stream& stream, Task task);
  /// The last task of each stream on `device` that the host has not yet seen finish.
  [[nodiscard]] std::vector<std::shared_ptr<const Completion>> pending(int device) const;

  /// Runs until `satisfied`. False if it cannot get there, as in a deadlock. Throws Abort or Unsupported.
  bool run_until(const std::function<bool()>& satisfied);
  /// The host has waited for `completion`, so what it queues from now on comes after.
  void note_waited(const Completion& completion);
  void report_deadlock() { dispatcher_.report_deadlock(); }
  /// Marks every task done without running it.
  void abandon();
  /// Whether the host has waited for everything.
  [[nodiscard]] bool quiet() const { return busy_.empty(); }

 private:
  bool start_ready();
  void finish(Stream& stream);

  Context& context_;
  Dispatcher dispatcher_;
  std::deque<Stream> streams_;
  std::array<Stream*, kMaxDevices> null_streams_{};
  std::vector<Stream*> busy_;  // Those with a `last`, by device and then by age.
  Clock host_;
};

void copy(Context& context, Agent& agent, void* to, const void* from, uint64_t bytes);
void fill(Context& context, Agent& agent, void* to, std::span<const std::byte> pattern, uint64_t bytes);

}  // namespace wavefuzz::sim
