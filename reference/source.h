// Random numbers for inputs. Entries name this generator instead of holding large inputs, so its output, and what the
// ops' input families make of it, must never change: it uses integer arithmetic and exact conversions only.
#pragma once

#include <cstdint>
#include <span>

namespace wavefuzz {

inline constexpr int kGeneratorVersion = 1;

/// Holds no state: a source gives the same numbers every time, and its forks give others.
class Source {
 public:
  explicit Source(uint64_t seed);
  [[nodiscard]] Source fork(uint64_t tag) const { return Source(key_ + tag); }

  [[nodiscard]] int64_t below(int64_t bound) const;
  /// Integers from `low` to `high`, which are less than 2^16 apart, times 2^exponent.
  void integers(std::span<float> values, int low, int high, int exponent) const;
  /// Full mantissas of either sign, with exponents from `exponent` - 3 to `exponent`.
  void reals(std::span<float> values, int exponent) const;

 private:
  uint64_t key_;
};

}  // namespace wavefuzz
