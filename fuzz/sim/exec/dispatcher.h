// Runs the launches that are in flight: starts their workgroups in order as compute units have room, interleaves the
// resident waves as the schedule's seed says, and holds them at barriers and spin-waits.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "fuzz/sim/exec/context.h"

namespace wavefuzz::sim {

class Dispatcher {
 public:
  explicit Dispatcher(Context& context) : context_(context) {}

  void reseed(uint64_t schedule);
  /// `launch` must live until `run` returns it, or until `abandon`.
  void add(Launch& launch) {
    launch.number = ++launches_added_;
    launches_.push_back(&launch);
  }
  /// Runs until a launch ends, and returns it. Null if every resident wave waits for something that nothing in
  /// flight will do. Throws Abort or Unsupported.
  Launch* run();
  /// Reports the waves that made `run` return null.
  void report_deadlock();
  /// Drops everything in flight.
  void abandon();

  /// How many of the launch's workgroups one compute unit holds, as far as waves and shared memory decide it.
  static uint32_t occupancy(const Architecture& architecture, uint32_t waves, uint64_t shared_bytes);

 private:
  uint64_t random(uint64_t bound);
  [[nodiscard]] uint64_t footprint(const Launch& launch) const;
  bool admit();
  void start_workgroup(Launch& launch);
  Launch* step(Wave& wave);
  void release_barrier(Workgroup& workgroup);
  Launch* retire(Workgroup& workgroup);
  bool wake_pollers();

  Context& context_;
  uint64_t random_ = 0;
  uint64_t burst_ = 1;  // Workgroups started together.
  int64_t slice_ = 0;
  uint64_t launches_added_ = 0;
  std::vector<Launch*> launches_;
  std::vector<Wave*> runnable_;
  std::vector<Wave*> polling_;
  std::array<uint64_t, kMaxDevices> load_{};
  std::unordered_map<const Workgroup*, std::unique_ptr<Workgroup>> workgroups_;
  std::unordered_map<const Program*, std::vector<Workgroup*>> spare_;
  uint64_t idle_changes_ = 0;
  uint64_t idle_polls_ = 0;
  uint64_t idle_rounds_ = 0;
};

}  // namespace wavefuzz::sim
