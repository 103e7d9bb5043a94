// Softmax:  out = exp(x - max(x)) / sum(exp(x - max(x))),  along each row.
#include <cmath>

#include "reference/rows.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kShifted,  ///< Far below zero, with a spike at the end: shows dropped tails and unmasked padding.
  kReals,
  kLarge,     ///< Overflows unless the maximum is subtracted.
  kMasked,    ///< Has -inf, though never first: a kernel may take its first maximum from there.
  kHostile,   ///< Every other row is NaN or infinite, and is not judged.
  kNegative,  ///< Underflows if the maximum starts at anything but the lowest number.
  kOutlier,   ///< Overflows if the maximum misses one element.
};

/// Many kernels park the exponentials in the output, and then divide by their sum from before or after that rounding.
bool fits_rounded_exponentials(const Image& out, int64_t row, const Eigen::ArrayXd& exponentials,
                               const Eigen::ArrayXd& widths, double summing, Bounds& bounds) {
  for (const bool sums_rounded : {false, true}) {
    bounds.around(exponentials, widths);
    if (sums_rounded) bounds.round(out.spec.dtype);
    const double least = bounds.low.cast<double>().sum() * (1 - summing);
    const double most = bounds.high.cast<double>().sum() * (1 + summing);
    bounds.round(out.spec.dtype);
    bounds.low = (bounds.low.cast<double>() / most).cast<float>();
    bounds.high = (bounds.high.cast<double>() / least).cast<float>();
    if (!bounds.check(out, row)) return true;
  }
  return false;
}

class Softmax final : public Op {
 public:
  explicit Softmax(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    const auto [m, n] = std::array{values[m_], values[n_]};
    layout.scalars.assign({{"m", m}, {"n", n}});
    return x_.place(values, layout, own_rows("x", Role::kInput, dtype, m, n)) &&
           out_.place(values, layout, own_rows("out", Role::kOutput, dtype, m, n));
  }

  void generate(const Case& values, Source source, Images images) const override {
    const int64_t n = values[n_];
    const int64_t family = values[family_];
    generate_rows(images[0], [&](int64_t i, Row& row) {
      const Source own = source.fork(i);
      own.reals(span_of(row), 1);
      if (family == kShifted) {
        row -= 30;
        row[n - 1] = -20;
      }
      if (family == kLarge) row += 100;
      if (family == kNegative) row -= own.below(2) == 0 ? 200 : 30000;
      if (family == kOutlier) row[own.below(2) == 0 ? n - 1 : own.fork(0).below(n)] = 200;
      if (family == kMasked) row.tail(n - 1) = (row.tail(n - 1) < 0).select(-INFINITY, row.tail(n - 1));
      if (family == kHostile) fill_hostile(source, images[0], i, row);
    });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    const auto n = static_cast<double>(values[n_]);
    // An online kernel may rescale its running sum at every element.
    const double summing = gamma(n + 4, sum_precision(images[0].spec.dtype, contracts)) + 5 * kUnit * n;
    return judge_each_row(images[0], contracts, [&](int64_t row, const Row& x, Bounds& bounds) {
      const double highest = x.maxCoeff();
      // exp(-700) stands in for 0.
      const auto shifted = [&](Chunk at) { return lanewise::max(at.wide(x) - highest, -700); };
      // Kernels often scale x and the maximum by log2(e) before they subtract.
      const auto error = [&](Chunk at) { return (3 * lanewise::abs(shifted(at)) + 4 + 4 * std::abs(highest)) * kUnit; };
      Eigen::ArrayXd exponentials(x.size());
      const double inverse = 1 / sum_of(x.size(), [&](Chunk at) {
                               const simd::F64 exponential = lanewise::exp(shifted(at));
                               at.put(exponentials.data(), exponential);
                               return exponential;
                             });
      const double of_sum = sum_of(x.size(), [&](Chunk at) { return at.wide(exponentials) * error(at); }) * inverse;
      bounds.fill(x.size(), [&](Chunk at) {
        const simd::F64 p = at.wide(exponentials) * inverse;
        return Bounds::ends_around(p, p * (error(at) + of_sum + summing));
      });
      const auto mismatch = bounds.check(images[1], row);
      if (!mismatch) return mismatch;
      Eigen::ArrayXd widths(x.size());
      for_chunks(x.size(), [&](Chunk at) { at.put(widths.data(), at.wide(exponentials) * error(at)); });
      return fits_rounded_exponentials(images[1], row, exponentials, widths, summing, bounds) ? std::nullopt : mismatch;
    });
  }

 private:
  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t n_ = domain_.size("n", 1, 8192);
  Placement x_{domain_, "x"};
  Placement out_{domain_, "out"};
  size_t family_ = family_parameter(domain_, {"shifted", "reals", "large", "masked", "hostile", "negative", "outlier"});
};

const OpRegistration kRegistration("Softmax", construct<Softmax>);

}  // namespace
}  // namespace wavefuzz
