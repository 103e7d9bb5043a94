// A target made ready to be fuzzed: its op, its space, and the case in hand.
#pragma once

#include <mutex>

#include "fuzz/device/device.h"
#include "fuzz/device/mirror.h"
#include "fuzz/driver/protocol.h"
#include "fuzz/driver/worker/declared.h"
#include "fuzz/sim/inspector.h"

namespace wavefuzz {

/// A case that has been admitted.
struct Instance {
  Case values;
  Layout layout;
  uint64_t work = 0;  ///< Its elements, and a share of its multiplications.
  int64_t seed = 0;
  int calls = 1;
  int compute_units = 0;
  uint64_t schedule = 0;
  /// Whether each rank's input is overwritten as soon as its own call is done.
  bool reuses_input = false;
  /// Whether the last call is made again, with other poison.
  bool repeats = false;

  [[nodiscard]] Source source(int call) const { return Source(seed).fork(call); }
  [[nodiscard]] bool reuses(const TensorSpec& spec) const { return reuses_input && spec.role == Role::kInput; }
  // On hardware, the schedule's lowest bit places the tensors, and the others vary the timing.
  [[nodiscard]] Fence fence() const { return schedule % 2 == 0 ? Fence::kAfter : Fence::kBefore; }
  [[nodiscard]] uint64_t timing() const { return schedule / 2; }
};

class Subject {
 public:
  /// Throws bad input, also if the domain is empty.
  Subject(const Declared& declared, const Device& device, const std::vector<std::string>& settings);

  /// Makes `values` consistent, and the case in hand. Returns its work, or nothing if it is outside the domain.
  std::optional<uint64_t> admit(Case& values);
  /// The same for another instance than the one in hand, on any thread.
  std::optional<uint64_t> admit(Case& values, Instance& instance) const;
  /// Why `admit` last said no.
  [[nodiscard]] std::string objection() const;

  [[nodiscard]] const Space& space() const { return domain_.space; }
  [[nodiscard]] Opened describe() const;
  [[nodiscard]] int most_world() const;
  [[nodiscard]] size_t schedule_index() const { return schedule_; }

  // Of the case in hand.
  [[nodiscard]] const Instance& in_hand() const { return in_hand_; }
  [[nodiscard]] const Case& values() const { return in_hand_.values; }
  [[nodiscard]] const Layout& layout() const { return in_hand_.layout; }
  [[nodiscard]] int64_t seed() const { return in_hand_.seed; }
  [[nodiscard]] int calls() const { return in_hand_.calls; }
  [[nodiscard]] bool reuses_input() const { return in_hand_.reuses_input; }
  [[nodiscard]] std::array<int64_t, 2> tile() const;
  [[nodiscard]] sim::Conditions conditions() const;

  [[nodiscard]] static double allowed_seconds(uint64_t work);

  const Declared& declared;
  /// Held while a hook runs, since a target need not be safe for threads. The ranks of one call share it.
  mutable std::mutex hook_mutex;

 private:
  enum class Objection : uint8_t { kNone, kRange, kComputeUnits, kShape, kWhere, kMemory };

  Objection examine(Case& values, Instance& instance) const;
  Objection ask_hooks(Instance& instance) const;
  /// The first parameter outside its range. An entry from another device keeps that device's conditions.
  [[nodiscard]] std::optional<size_t> outsider(const Case& values) const;
  void add_device_parameters();
  void require_a_case(bool pinned);

  const Device& device_;
  Domain domain_;

 public:
  const std::unique_ptr<const Op> op;
  const Contracts contracts;
  const bool deterministic;

 private:
  size_t calls_;
  std::optional<size_t> reuse_;
  std::vector<size_t> tile_;
  size_t compute_units_ = 0;
  bool whole_share_ = false;
  size_t straddle_ = 0;
  size_t schedule_ = 0;
  size_t seed_ = 0;

  Instance in_hand_;
  Objection objection_ = Objection::kRange;
};

/// A case, as one rank's hooks see it.
class RankCall final : public link::Call {
 public:
  /// Without mirrors, tensors have no memory.
  RankCall(const Subject& subject, const Instance& instance, int own_rank, std::span<const Mirror> mirrors = {},
           void* own_stream = nullptr);

  [[nodiscard]] double scalar(const char* name) const override;
  [[nodiscard]] int knob(const char* name) const override;
  [[nodiscard]] Tensor tensor(const char* name, int of_rank) const override;
  void refuse(const char* reason) const override { refusal = reason != nullptr ? reason : ""; }

  [[nodiscard]] const Layout& layout() const { return instance_.layout; }
  [[nodiscard]] int64_t seed() const { return instance_.seed; }

  uint8_t poison = 0xff;  ///< What outputs and guards were filled with.
  mutable std::optional<std::string> refusal;
  /// With a refusal: the case is not wanted just now, and does not count.
  mutable bool postponed = false;

 private:
  const Subject& subject_;
  const Instance& instance_;
  std::span<const Mirror> mirrors_;
  mutable size_t cursor_ = 0;
};

}  // namespace wavefuzz
