// What the ops that work row by row have in common.
#pragma once

#include <atomic>

#include "reference/bounds.h"
#include "reference/parameters.h"

namespace wavefuzz {

/// A matrix whose row i belongs to row i of the op.
inline TensorSpec own_rows(const char* name, Role role, DType dtype, int64_t rows, int64_t columns) {
  return {.name = name, .role = role, .dtype = dtype, .rows = rows, .columns = columns, .isolated = true};
}

/// Calls `fill(index, row)` for each row of an input.
void generate_rows(const Image& image, const std::function<void(int64_t, Row&)>& fill);

/// In the family "hostile", every other row is NaN or infinite. Leaves the others as they are.
void fill_hostile(Source source, const Image& image, int64_t index, Row& row);

/// Calls `judge(index, values, bounds)`, under an `Arithmetic`, for each row of `input` but the hostile ones.
std::optional<Mismatch> judge_each_row(
    const Image& input, const Contracts& contracts,
    const std::function<std::optional<Mismatch>(int64_t, const Row&, Bounds&)>& judge);

/// Kernels in common use round at some points of a formula and not at others. One variant must explain a whole row.
class Variants {
 public:
  explicit Variants(int count) : count_(count) {}

  /// `check(variant)` judges a row under a variant below `count`. Gives the closest mismatch if none explains it.
  template <class Check>
  std::optional<Mismatch> explain(Check check) {
    const int first = latest_.load(std::memory_order_relaxed);
    const std::optional<Mismatch> likeliest = check(first);
    std::optional<Mismatch> closest;
    for (int variant = 0; likeliest && variant < count_; ++variant) {
      const std::optional<Mismatch> mismatch = variant == first ? likeliest : check(variant);
      if (!mismatch) {
        latest_.store(variant, std::memory_order_relaxed);
        return std::nullopt;
      }
      keep_closer(closest, *mismatch);
    }
    return closest;
  }

 private:
  int count_;
  std::atomic<int> latest_ = 0;  // To explain a row, and so most likely the next one too.
};

/// The `eps` of a norm.
class Epsilon {
 public:
  explicit Epsilon(Domain& domain);
  [[nodiscard]] float of(const Case& values) const;

 private:
  size_t index_;
};

}  // namespace wavefuzz
