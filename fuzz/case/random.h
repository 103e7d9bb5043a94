// Chance for the search. It uses no distribution of the standard library's, so a seed means the same everywhere.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>

namespace wavefuzz {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t below(uint64_t bound) { return static_cast<uint64_t>((__uint128_t{engine_()} * bound) >> 64); }
  bool chance(uint64_t percent) { return below(100) < percent; }
  /// How many tosses of a coin come before the first head.
  int tails() { return std::countr_zero(engine_()); }
  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(below(high - low + 1)); }
  /// As likely in each power of two.
  int64_t log_uniform(int64_t low, int64_t high) {
    const auto span = static_cast<uint64_t>(high - low + 1);
    const uint64_t octave = 1ULL << below(std::bit_width(span));
    return low - 1 + static_cast<int64_t>(octave + below(std::min(octave, span - octave + 1)));
  }
  template <class Range>
  const auto& one_of(const Range& range) {
    return range[below(range.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace wavefuzz
