// Steers cases by the comparisons that a launcher or a kernel makes.
//
// A comparison comes out less, equal or greater. Together with how the two before it came out, that is a goal: so
// `m == 48 && n == 2880` is one, even where it was compiled without a branch. For a goal that no case has met, the
// closest case so far has one parameter shifted or scaled by what the operand lacks. That needs no formula for the
// operand, which may be a product of sizes or a count of tiles. A goal that few cases have met gets more of them.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "fuzz/case/random.h"
#include "fuzz/case/space.h"

namespace wavefuzz {

class Frontier {
 public:
  /// A case worth running.
  struct Lead {
    Case values;
    /// The parameter that was moved towards a goal. Without one, the case has met a rare goal and is to be varied.
    std::optional<size_t> moved;
    bool may_shrink = true;  ///< Whether the other sizes may be lowered.
  };
  /// A value at which a comparison was found to turn.
  struct Threshold {
    size_t parameter;
    int64_t value;
  };

  explicit Frontier(const Space& space) : space_(space) {}

  /// Called in order for the comparisons of a running case.
  void note(const void* place, int64_t left, int64_t right);
  /// Takes what has been noted since `forget` to come from `values`.
  std::optional<Threshold> learn(const Case& values, uint64_t work);
  void forget();

  /// Mostly empty once every goal has had its share of cases. It starts from no case of more than `most_work`.
  std::optional<Lead> next(Random& random, uint64_t most_work);
  /// Takes back the latest lead, until `next` allows that much work.
  void postpone(uint64_t work);
  /// Whether the latest lead has yet to be learned from.
  [[nodiscard]] bool awaits() const { return pending_.has_value(); }

 private:
  enum Outcome : uint8_t { kLess, kEqual, kGreater, kOutcomes };
  using Operands = std::array<int64_t, 2>;

  /// A way to change one operand, and how it has fared.
  struct Move {
    size_t parameter;
    int side;
    bool scales;
    uint32_t gains = 0;
    uint32_t losses = 0;
  };
  struct Place {
    uint64_t epoch = 0;
    uint32_t noted = 0;  // In that epoch.
    uint32_t cases = 0;
    Operands first{};
    std::array<bool, 2> varies{};
    std::array<bool, kOutcomes> met{};
    std::array<uint32_t, 16> goals{};  // By what came before: one more than the index of the first of three.
    std::vector<Move> moves;
    std::optional<Threshold> solution;  // The latest that made the operands equal.
  };
  struct Goal {
    Place* place;
    Outcome outcome;
    uint32_t hits = 0;
    uint32_t tries = 0;
    double distance = INFINITY;
    // Of the closest case.
    Case values{};
    uint64_t work = 0;
    Operands operands{};
  };
  struct Noted {
    Place* place;
    Operands operands;
  };
  struct Attempt {
    size_t goal;
    Move* move;
    Operands operands;
  };

  static double distance_to(Outcome outcome, Operands operands);
  void approach(Goal& goal, Operands operands, const Case& values, uint64_t work);
  [[nodiscard]] static std::optional<uint32_t> effort_on(const Goal& goal);
  [[nodiscard]] std::optional<int64_t> apply(const Move& move, const Goal& goal) const;
  std::vector<Move>& moves_at(Place& place) const;
  /// Draws a move by how well it has done at the goal's place, and makes it the pending attempt.
  std::optional<Lead> step_towards(size_t index, Random& random);
  std::optional<Lead> pursue(size_t index, Random& random);

  const Space& space_;
  std::unordered_map<const void*, Place> places_;
  std::vector<Goal> goals_;
  std::vector<Noted> noted_;
  uint64_t epoch_ = 1;
  uint32_t calls_ = 0;  // Of `note`, in this epoch.
  std::optional<Attempt> pending_;
};

}  // namespace wavefuzz
