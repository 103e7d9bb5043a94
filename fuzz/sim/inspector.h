// The executor's controls beyond the HIP API: what to simulate, what memory means, and what went wrong.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/sim/architecture.h"

namespace wavefuzz::sim {

enum class FaultKind : uint8_t {
  kOutOfBounds,
  kCrossRowWrite,
  kCrossRowRead,
  kInputModified,
  kRace,
  kUninitializedRead,
  kMisaligned,
  kBarrierDivergence,
  kDeadlock,
  kLaunchError,
  kBrokenAssumption,
  kCrash,
  kTimeout,
};

/// A place in device source.
struct Site {
  std::string location;            ///< "file:line", the innermost in the kernel's own file.
  std::string key;                 ///< Tells it from other sites on that line, by the calls that lead there.
  std::vector<std::string> stack;  ///< "file:line in function", from the innermost call out.
};

/// Something that a kernel did wrong.
struct Fault {
  FaultKind kind;
  Site site;
  std::string message;
  std::string tensor{};  ///< For a race on a tensor, the name of its `TensorView`.
};

/// Gives part of an allocation the shape of a tensor. Accesses to the rest of the allocation are out of bounds.
struct TensorView {
  enum class Role : uint8_t {
    kInput,        ///< Nothing writes it.
    kReusedInput,  ///< Kernels must not write it, but a copy or a fill may.
    kOutput,       ///< Holds no values yet.
    kUpdated,      ///< An output that starts with values.
    kScratch,      ///< Holds no values yet, and is no output.
    kState,        ///< Holds values, and is no output.
  };
  std::string name;
  void* data;
  uint64_t rows;
  uint64_t row_bytes;
  uint64_t stride_bytes;
  int element_bits;
  Role role;
  /// The byte that fills the stride padding and every element without a value. Empty if the padding is not all filled.
  std::optional<uint8_t> fill;
  /// When set, a load from an input's other rows that reaches this row of an output is a cross-row read.
  std::optional<uint64_t> isolated_row;
};

struct Conditions {
  uint64_t schedule = 0;  ///< Seeds the interleaving; 0 runs workgroups in order.
  int compute_units = 0;  ///< 0 for the architecture's own.
  std::optional<StraddleRule> straddle;
  uint64_t wave_budget = UINT64_MAX;  ///< Basic blocks that one wave may run before it counts as hung.
};

struct Outcome {
  std::vector<Fault> faults;
  std::string unsupported;  ///< Why the program could not be run to its end, if the executor is to blame.
  bool aborted = false;     ///< Whether work was dropped half done.
  bool straddled = false;   ///< Whether the straddle rule decided any access.

  /// Whether some work never ran, which explains whatever the host code did next.
  [[nodiscard]] bool incomplete() const {
    return aborted || std::ranges::count(faults, FaultKind::kLaunchError, &Fault::kind) > 0;
  }
};

/// How execution reports to its caller as it goes.
struct Feedback {
  std::span<uint8_t> counters;  ///< The size is a power of two.
  void (*compared)(const void* place, uint64_t, uint64_t) = nullptr;
  /// Called whenever the outcome has grown, since the host code may not live to ask for it.
  void (*reported)(const Outcome&) = nullptr;
};

void set_feedback(const Feedback& feedback);
/// The architecture that the loaded device code was compiled for.
const Architecture& architecture();

/// Turns the checks on. All streams must be idle.
void begin_checking(const Conditions& conditions);
/// Holds until `end_checking`.
void describe(const TensorView& view);
Outcome end_checking();

/// The store that last wrote `address` between the latest `begin_checking` and `end_checking`.
std::optional<Site> last_writer(const void* address);

/// Says that `count` host threads are about to queue work. A wait counts as stuck only once all of them have called
/// `leave_thread` or are waiting too.
void expect_threads(int count);
void leave_thread();

/// By file and line: whether any wave has reached it. It has the lines of the kernels launched so far, in their own
/// files.
using LineReach = std::map<std::string, std::map<uint32_t, bool>>;
LineReach line_reach();

/// Runs all work that is still queued, on every device.
void drain();

}  // namespace wavefuzz::sim
