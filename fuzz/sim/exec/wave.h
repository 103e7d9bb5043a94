// The state of running kernels: launches, their resident workgroups, and those workgroups' waves.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "fuzz/sim/exec/region.h"

namespace wavefuzz::sim {

using Dim3 = std::array<uint32_t, 3>;

struct Context;
struct Launch;
struct Workgroup;

/// Shared or private variables with the memory behind them.
class Variables {
 public:
  /// Each variable is repeated `copies` times.
  Variables(const std::vector<Variable>& variables, Region::Space space, uint32_t copies, History* history);
  void resize_first(uint32_t bytes);
  /// Takes away every value.
  void reset();
  /// The variable whose window holds `address`.
  Region* find(uint64_t address) {
    const uint32_t index = static_cast<uint32_t>(address) >> kWindowBits;
    return index < regions_.size() ? &regions_[index] : nullptr;
  }
  std::vector<Region>& regions() { return regions_; }

 private:
  struct Storage {
    std::vector<std::byte> data;
    std::vector<Stamp> writes;
    std::vector<Stamp> reads;
  };
  void allocate(size_t index, uint32_t bytes);

  uint32_t copies_;
  std::vector<Region> regions_;
  std::vector<Storage> storage_;
};

struct Wave {
  enum class State : uint8_t { kRunning, kAtBarrier, kPolling, kDone };
  /// Lanes that wait for their turn at a block.
  struct Parked {
    uint32_t block;
    uint64_t lanes;
  };

  Wave(const Program& program, Workgroup& workgroup, Context& context);

  uint64_t exec = 0;  ///< The active lanes.
  uint32_t chunks;
  int64_t slice = 0;  ///< Blocks left until another wave gets a turn.
  const Program& program;
  Workgroup& workgroup;
  Context& context;
  const Op* next = nullptr;
  std::vector<Parked> parked;  ///< The earliest block is last.
  State state = State::kRunning;
  uint32_t index = 0;
  uint64_t blocks_run = 0;
  uint32_t comparisons_left = 0;  ///< That it may still pass to `Feedback::compared`.
  bool has_stored = false;
  /// By the load's site: reports of races with its workgroup, which count only if this wave stores anything.
  std::vector<std::pair<uint32_t, std::function<void()>>> racing_reads;
  uint32_t last_site = 0;              ///< Of the barrier, poll or branch where it last stopped.
  std::array<uint32_t, 2> settings{};  ///< By `Setting`.
  Agent agent;
  std::vector<Line> frame;
  /// For each block, the latest launch whose invariants from it are in the frame.
  std::vector<uint64_t> prepared;
  uint64_t launch_number = 0;
  Variables privates;

  /// Once the wave has loaded a value that it must not depend on, a twin frame runs beside the real one with another
  /// value in that place. The kernel depends on it exactly where the two frames differ.
  bool twinned = false;
  std::vector<Line> twin;
  Origin origin;

  /// Hashes of recent polls. Meeting one again means that the wave is waiting.
  std::array<uint32_t, 32> polls{};
  struct {
    const Region* region;
    uint64_t offset;
    uint32_t bytes;
    uint32_t lane;
    uint64_t value;
  } polled{};

  /// For each lane, the format and arguments of the printf that it is in.
  std::vector<std::vector<std::variant<uint64_t, std::string>>> printing;

  const Op* start_of(uint32_t block) {
    const Block& ops = program.blocks[block];
    ++ops.entries;
    return &program.ops[std::exchange(prepared[block], launch_number) == launch_number ? ops.body_op : ops.first_op];
  }
  [[nodiscard]] bool is_whole() const { return exec == all_lanes(chunks); }
  std::byte* registers() { return reinterpret_cast<std::byte*>(frame.data()); }
  std::byte* twin_registers() { return reinterpret_cast<std::byte*>(twin.data()); }
};

struct Workgroup {
  Workgroup(const Program& program, Context& context)
      : program(program), context(context), shared(program.shared, Region::Space::kShared, 1, &history) {}

  const Program& program;
  Context& context;
  Launch* launch = nullptr;
  Dim3 id{};
  History history;  ///< Of shared memory, since the last barrier.
  Variables shared;
  std::vector<std::unique_ptr<Wave>> waves;  ///< May hold spares beyond `wave_count`.
  uint32_t wave_count = 0;
  uint32_t running = 0;
  uint32_t at_barrier = 0;
  /// Two barriers that waves took for one. The hardware allows that, so it counts only once a race follows.
  std::optional<std::array<uint32_t, 2>> crossed_barriers;
};

/// Two unordered stores of different values, kept until the launch ends and shows whose row it was.
struct Collision {
  Region* region;
  uint64_t offset;
  Stamp earlier;
  Stamp later;
  Gap gap;
};

struct Launch {
  Launch(const Program& program, Dim3 grid, Dim3 block, uint32_t dynamic_shared_bytes, void** arguments);

  const Program& program;
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes;
  std::vector<std::byte> argument_bytes;
  Region arguments;

  Identity identity{};  ///< The stream's part; waves fill in the rest.
  SharedClock start_clock;
  Clock end_clock;
  uint64_t number = 0;  ///< From 1, and never reused.
  uint64_t started = 0;
  uint64_t finished = 0;
  std::vector<Collision> collisions;

  [[nodiscard]] uint64_t workgroups() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  [[nodiscard]] uint32_t threads() const { return block[0] * block[1] * block[2]; }
  [[nodiscard]] uint32_t waves() const { return (threads() + program.wave_size - 1) / program.wave_size; }
  [[nodiscard]] uint64_t shared_bytes() const { return program.static_shared_bytes() + dynamic_shared_bytes; }
};

/// Runs `wave` until it ends, waits, or has used its slice.
void run(Wave& wave);

}  // namespace wavefuzz::sim
