// Draws and mutates cases as structures. Sizes favour the values where kernels break: primes, powers of two and
// multiples of other parameters, each give or take one, and the thresholds that the target was seen to compare against.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <span>

#include "fuzz/case/space.h"

namespace wavefuzz {

/// Makes a case consistent, and says how much work it is, in elements. Empty if it is outside the domain.
using Admit = std::function<std::optional<uint64_t>(Case&)>;

class Mutator {
 public:
  Mutator(const Space& space, Admit admit, uint64_t seed);

  /// Each is empty if it found no case in the domain.
  std::optional<Case> draw();
  std::optional<Case> mutate(const Case& parent);

  /// Takes note of comparisons made while `values` ran.
  void learn(const Case& values, std::span<const std::array<uint64_t, 2>> comparisons);

 private:
  uint64_t below(uint64_t bound) { return static_cast<uint64_t>((__uint128_t{random_()} * bound) >> 64); }
  bool chance(uint64_t percent) { return below(100) < percent; }
  int64_t give_or_take_one(int64_t value) { return value - 1 + static_cast<int64_t>(below(3)); }
  /// As likely in each power of two.
  int64_t log_uniform(int64_t low, int64_t high);
  int64_t related_size(const Case& values, size_t index);
  int64_t draw_size(const Case& values, size_t index);
  int64_t draw_padding(const Parameter& parameter);
  int64_t draw_value(const Case& values, size_t index);
  /// Pads one tensor so that its last row starts beyond what 31 or 32 bits can count.
  void stretch(Case& values);
  /// Lowers sizes other than the one at `kept` until the case is as small as a case mostly should be.
  bool fit(Case& values, size_t kept);

  const Space& space_;
  Admit admit_;
  std::mt19937_64 random_;
  std::vector<size_t> free_;  // The parameters that are not fixed.
  std::vector<size_t> long_paddings_;
  std::vector<std::vector<int64_t>> thresholds_;
  std::deque<std::pair<size_t, int64_t>> untried_;  // A parameter and a new threshold, which gets one case soon.
};

}  // namespace wavefuzz
