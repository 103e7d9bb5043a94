// Judging rows. A reference gives each element an interval in fp64; a result is right if it lies between the interval's
// ends, once those are rounded to its type. docs/numerics.md derives the widths.
#pragma once

#include <Eigen/Core>
#include <functional>

#include "reference/op.h"
#include "wavefuzz/real.h"

namespace wavefuzz {

using Row = Eigen::ArrayXf;

inline std::span<float> span_of(Eigen::Ref<Row> row) { return {row.data(), static_cast<size_t>(row.size())}; }

/// fp32's unit roundoff.
inline constexpr double kUnit = 0x1p-24;
/// Integers below this are exact in fp32.
inline constexpr double kExactLimit = 0x1p24;

/// Bounds the error of a sum of `terms` terms, relative to the sum of their magnitudes, in any order and on units that
/// truncate. `precision` is the accumulator's.
inline double gamma(double terms, int precision = 24) {
  const double first_order = 4 * terms / static_cast<double>(1 << precision);
  // Beyond this the textbook form has its pole, and a sum that has lost every bit is no further off than its size.
  return first_order < 0.5 ? first_order / (1 - first_order) : 1;
}
/// The precision of partial sums over values of `dtype`.
int sum_precision(DType dtype, const Contracts& contracts);

void read_before(const Image& image, int64_t row, Row& values);
void read_after(const Image& image, int64_t row, Row& values);
void write_before(const Image& image, int64_t row, Row& values);

class Bounds {
 public:
  explicit Bounds(const Contracts& contracts) : contracts_(contracts) {}

  template <class Value, class Width>
  void around(const Value& value, const Width& half_width) {
    low = (value - half_width).template cast<float>();
    high = (value + half_width).template cast<float>();
  }
  void exactly(const Row& values) { low = high = values; }
  /// For a result of type `dtype`.
  void set(std::span<const Real> values, DType dtype);
  /// Each factor is exact, and the product is rounded to fp32.
  void multiply(const Row& factors);
  /// As a conversion in the kernel would.
  void round(DType dtype);

  /// Compares the bounds, rounded to the image's type, with its row from `first_column` on.
  std::optional<Mismatch> check(const Image& image, int64_t row, int64_t first_column = 0);

  Row low;
  Row high;
  std::vector<int64_t> unbounded;  ///< The columns that `set` found no bounds for, in order.
  bool excuses_unbounded = false;  ///< Whether those may even be NaN.

 private:
  const Contracts& contracts_;
  Row spare_;
};

/// Of two mismatches from two explanations of a row, keeps the one with fewer wrong elements.
void keep_closer(std::optional<Mismatch>& kept, const Mismatch& other);

/// Calls `visit(begin, end)` on parts of `rows` rows of `columns` elements, on several threads where that pays.
void for_rows(int64_t rows, int64_t columns, const std::function<void(int64_t, int64_t)>& visit);
/// The same, for the mismatch in the earliest part that has one.
std::optional<Mismatch> judge_rows(int64_t rows, int64_t columns,
                                   const std::function<std::optional<Mismatch>(int64_t, int64_t)>& judge);

}  // namespace wavefuzz
