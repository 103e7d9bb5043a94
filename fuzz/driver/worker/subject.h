// A target made ready to be fuzzed: its op, its space, and the case in hand.
#pragma once

#include <mutex>

#include "fuzz/device/mirror.h"
#include "fuzz/driver/protocol.h"
#include "fuzz/driver/worker/declared.h"
#include "fuzz/sim/inspector.h"

namespace wavefuzz {

class Subject {
 public:
  /// Throws bad input, also if the domain is empty.
  Subject(const Declared& declared, const Device& device, const std::vector<std::string>& settings);

  /// Makes `values` consistent, and the case in hand. Returns its elements and a share of its multiplications, or
  /// nothing if it is outside the domain.
  std::optional<uint64_t> admit(Case& values);
  /// Why `admit` last said no.
  [[nodiscard]] std::string objection() const;

  [[nodiscard]] const Space& space() const { return domain_.space; }
  [[nodiscard]] Opened describe() const;

  // Of the case in hand.
  [[nodiscard]] const Case& values() const { return values_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] int64_t seed() const { return values_[seed_]; }
  [[nodiscard]] int calls() const { return static_cast<int>(values_[calls_]); }
  /// Whether each rank's input is overwritten as soon as its own call is done.
  [[nodiscard]] bool reuses_input() const { return reuse_ && values_[*reuse_] != 0; }
  [[nodiscard]] std::array<int64_t, 2> tile() const;
  [[nodiscard]] sim::Conditions conditions() const;
  [[nodiscard]] double allowed_seconds() const;

  const Declared& declared;

 private:
  friend class RankCall;
  enum class Objection : uint8_t { kRange, kShape, kWhere, kMemory };

  bool add_workspace();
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

  Case values_;
  Layout layout_;
  uint64_t work_ = 0;
  Objection objection_ = Objection::kRange;
};

/// The case in hand, as one rank's hooks see it.
class RankCall final : public link::Call {
 public:
  /// Without mirrors, tensors have no memory.
  RankCall(const Subject& subject, int own_rank, std::span<const Mirror> mirrors = {}, void* own_stream = nullptr);

  [[nodiscard]] double scalar(const char* name) const override;
  [[nodiscard]] int knob(const char* name) const override;
  [[nodiscard]] Tensor tensor(const char* name, int of_rank) const override;
  void refuse(const char* reason) const override { refusal = reason != nullptr ? reason : ""; }

  [[nodiscard]] const Layout& layout() const { return subject_.layout(); }
  [[nodiscard]] int64_t seed() const { return subject_.seed(); }

  uint8_t poison = 0xff;  ///< What outputs and guards were filled with.
  mutable std::optional<std::string> refusal;
  /// With a refusal: the case is not wanted just now, and does not count.
  mutable bool postponed = false;

 private:
  const Subject& subject_;
  std::span<const Mirror> mirrors_;
  mutable size_t cursor_ = 0;
};

}  // namespace wavefuzz
