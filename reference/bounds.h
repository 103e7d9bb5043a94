// Judging rows. A reference gives each element an interval in fp64; a result is right if it lies between the interval's
// ends, once those are rounded to its type. docs/numerics.md derives the widths.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <functional>

#include "reference/lanes.h"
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
template <class Number>
  requires(!std::integral<Number>)
Number gamma(Number terms, int precision = 24) {
  const Number first_order = terms * (kUnit * static_cast<double>(4 << (24 - precision)));
  // Beyond this the textbook form has its pole, and a sum that has lost every bit is no further off than its size.
  return first_order < 0.5 ? first_order / (1 - first_order) : Number(1);
}
/// The precision of partial sums over values of `dtype`.
int sum_precision(DType dtype, const Contracts& contracts);

void read_before(const Image& image, int64_t row, Row& values);
void read_after(const Image& image, int64_t row, Row& values);
void write_before(const Image& image, int64_t row, Row& values);

/// Rounds the ends of intervals as a conversion to `dtype` in the kernel would.
void round_ends(DType dtype, const Contracts& contracts, std::span<float> low, std::span<float> high);

class Bounds {
 public:
  explicit Bounds(const Contracts& contracts) : contracts_(contracts) {}

  /// `ends(chunk)` gives both ends of each element.
  template <class Ends>
  void fill(int64_t columns, Ends ends) {
    low.resize(columns);
    high.resize(columns);
    for_chunks(columns, [&, lows = low.data(), highs = high.data()](Chunk chunk) {
      const auto [least, most] = ends(chunk);
      chunk.put(lows, least);
      chunk.put(highs, most);
    });
  }
  static std::array<simd::F64, 2> ends_around(simd::F64 value, simd::F64 half_width) {
    return {value - half_width, value + half_width};
  }
  void around(const Eigen::Ref<const Eigen::ArrayXd>& value, const Eigen::Ref<const Eigen::ArrayXd>& half_width);
  void exactly(const Row& values) { low = high = values; }
  /// `formula(chunk)` gives a `Pack`; real_pack.h has that, and this function's body.
  template <class Formula>
  void set(int64_t columns, Formula formula);
  void set(std::span<const Real> values);
  /// Each factor is exact, and the product is rounded to fp32.
  void multiply(const Row& factors);
  void round(DType dtype) { round_ends(dtype, contracts_, span_of(low), span_of(high)); }

  /// Compares the bounds, rounded to the image's type, with its row from `first_column` on.
  std::optional<Mismatch> check(const Image& image, int64_t row, int64_t first_column = 0);

  Row low;
  Row high;
  /// Whether an element that `set` finds no bounds for may even be NaN. Its bounds are then NaN.
  bool excuses_unbounded = false;

 private:
  const Contracts& contracts_;
  Row actual_;
};

/// Of two mismatches from two explanations of a row, keeps the one with fewer wrong elements.
void keep_closer(std::optional<Mismatch>& kept, const Mismatch& other);

/// Calls `visit(begin, end)` on parts of `rows` rows of `columns` elements, on several threads where that pays.
void for_rows(int64_t rows, int64_t columns, const std::function<void(int64_t, int64_t)>& visit);
/// The same, for the mismatch in the earliest part that has one.
std::optional<Mismatch> judge_rows(int64_t rows, int64_t columns,
                                   const std::function<std::optional<Mismatch>(int64_t, int64_t)>& judge);

}  // namespace wavefuzz
