// What all running waves share: memory, order, and the faults found so far.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/sim/exec/heap.h"
#include "fuzz/sim/exec/wave.h"

namespace wavefuzz::sim {

/// Thrown when a fault leaves nothing to run on with, as a trap does.
struct Abort {};

struct Context {
  const Architecture* architecture = kArchitectures.data();
  Conditions conditions;
  Feedback feedback;
  std::array<uint8_t, 64> no_counters{};
  std::span<uint8_t> counters = no_counters;  ///< The feedback's, if it has any.
  History history;                            ///< Of global memory.
  Heap heap{history};
  Ordering ordering;
  Outcome outcome;
  /// Counts stores that changed memory, and waves that ended: while it stands still, a poll sees nothing new.
  uint64_t changes = 0;
  /// The device's clock: what it will show when the running wave has used its slice.
  uint64_t ticks = 0;
  /// What a load reads that has no lanes.
  std::vector<std::byte> zeros = std::vector<std::byte>(kLargestDelta + kSlackBytes);

  [[nodiscard]] StraddleRule straddle() const { return conditions.straddle.value_or(architecture->straddle); }
  /// What is left of an access whose first `bytes` are below a buffer's bound.
  uint32_t bytes_below_bound(uint32_t bytes) {
    outcome.straddled |= bytes % 4 != 0;
    return straddle() == StraddleRule::kDword ? bytes & ~3U : bytes;
  }
  [[nodiscard]] int compute_units() const {
    return conditions.compute_units > 0 ? conditions.compute_units : architecture->compute_units;
  }
  void cover(uint32_t counter) const { counters[counter & (counters.size() - 1)] = 1; }

  /// Whether this fault is not yet in `outcome`. Asked first, so that a repeated fault costs no message.
  bool is_new(FaultKind kind, const Site& site) { return reported_.emplace(kind, &site).second; }
  void report(FaultKind kind, const Site& site, std::string message);
  void publish() const {
    if (feedback.reported != nullptr) feedback.reported(outcome);
  }
  Outcome take_outcome();
  /// Drops the records of who did what. Nothing may be in flight.
  void forget();

  [[nodiscard]] const Site& site(const Record& record) const;
  /// "thread 3 of workgroup 1", with the device where there are several.
  [[nodiscard]] std::string who(const Moment& moment, uint32_t lane) const;

 private:
  std::set<std::pair<FaultKind, const Site*>> reported_;
};

/// Reports that the value from `wave.origin` decides `use`, such as "a branch".
void report_dependence(Wave& wave, uint32_t site, uint32_t lane, const std::string& use);

}  // namespace wavefuzz::sim
