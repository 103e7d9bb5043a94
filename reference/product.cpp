#include "reference/product.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavefuzz {
namespace {

using Eigen::ArrayXd;
using simd::F64;

/// The products of the distinct vectors. Column i is for vector i of A.
struct Sums {
  Sums(const Eigen::MatrixXf& a, const Eigen::MatrixXf& b)
      : value(b.cols(), a.cols()),
        magnitude(b.cols(), a.cols()),
        a_grain(grains(a)),
        b_grain(grains(b)),
        terms((a.array() != 0).colwise().count().cast<double>()) {
    // Eigen's own threads spin while they wait for each other, which takes very long on a busy machine.
    constexpr int64_t kBlock = 64;
    const Eigen::MatrixXd wide = b.cast<double>();
    const Eigen::MatrixXf sizes = b.cwiseAbs();
    for_rows((a.cols() + kBlock - 1) / kBlock, 2 * b.size(), [&](int64_t begin, int64_t end) {
      const auto block = Eigen::seq(begin * kBlock, std::min<int64_t>(end * kBlock, a.cols()) - 1);
      value(Eigen::all, block).noalias() = wide.transpose() * a(Eigen::all, block).cast<double>();
      magnitude(Eigen::all, block).noalias() = sizes.transpose() * a(Eigen::all, block).cwiseAbs();
    });
  }

  static ArrayXd grains(const Eigen::MatrixXf& vectors) {
    return ArrayXd::NullaryExpr(vectors.cols(), [&](Eigen::Index i) {
      return grain({vectors.col(i).data(), static_cast<size_t>(vectors.rows())});
    });
  }

  Eigen::MatrixXd value;
  Eigen::MatrixXf magnitude;  ///< Exact wherever the sum is, and elsewhere far closer than the bound needs.
  ArrayXd a_grain;
  ArrayXd b_grain;
  ArrayXd terms;
};

class RowJudge {
 public:
  RowJudge(const Product& product, const Sums& sums, const Contracts& contracts)
      : product_(product),
        sums_(sums),
        contracts_(contracts),
        n_(std::ssize(product.b.copies())),
        bounds_(contracts),
        bias_(Row::Zero(n_)),
        old_(bias_),
        indices_(n_),
        signs_(n_),
        value_(n_),
        rest_(n_),
        width_(n_) {
    if (product.epilogue.bias != nullptr) read_before(*product.epilogue.bias, 0, bias_);
    bias_grain_ = grain(span_of(bias_));
    for (int64_t j = 0; j < n_; ++j) {
      indices_[j] = product.b.copies()[j].index;
      signs_[j] = static_cast<float>(product.b.copies()[j].sign);
    }
  }

  std::optional<Mismatch> operator()(int64_t row) {
    const Operand::Copy copy = product_.a.copies()[row];
    row += product_.c.first_row;
    if (product_.epilogue.beta != 0 || copy.index != prepared_.index || copy.sign != prepared_.sign) prepare(copy, row);
    for (const Image* image : product_.c.images) {
      bounds_.fill(n_,
                   [&](Chunk at) { return Bounds::ends_around(at.wide(value_) + at.wide(rest_), at.wide(width_)); });
      const auto mismatch = bounds_.check(*image, row, product_.c.first_column);
      if (mismatch && !fits_rounded_product(*image, row)) return mismatch;
    }
    return std::nullopt;
  }

 private:
  void prepare(Operand::Copy copy, int64_t row) {
    prepared_ = copy;
    const auto [alpha, beta, bias] = product_.epilogue;
    double rest_grain = bias_grain_;
    if (beta != 0) {
      read_before(*product_.c.images[0], row, old_);
      rest_grain = std::min(rest_grain, grain_of(beta) * grain(span_of(old_)));
    }
    const int precision = sum_precision(product_.a.dtype(), contracts_);
    const double lost_bits = contracts_.tf32 && product_.a.dtype() == DType::kF32 ? 0x1p-9 : 0;
    const double inexact = gamma(sums_.terms[copy.index] + 3, precision) + lost_bits;
    const double a_grain = precision < 24 || lost_bits > 0 ? 0 : grain_of(alpha) * sums_.a_grain[copy.index];
    for_chunks(n_, [&](Chunk at) {
      const auto of_columns = [&](const auto& distinct) {
        return distinct.size() == n_ ? at.wide(distinct) : simd::to<double>(at.of(distinct, indices_));
      };
      const F64 old = beta * at.wide(old_);
      const F64 magnitude = of_columns(sums_.magnitude.col(copy.index)) * std::abs(alpha) +
                            lanewise::abs(at.wide(bias_)) + lanewise::abs(old);
      const F64 unit = a_grain == 0 ? F64(0) : lanewise::min(a_grain * of_columns(sums_.b_grain), rest_grain);
      at.put(value_.data(), of_columns(sums_.value.col(copy.index)) * at.wide(signs_) * (alpha * copy.sign));
      at.put(rest_.data(), at.wide(bias_) + old);
      at.put(width_.data(), magnitude < kExactLimit * unit ? F64(0) : magnitude * inexact);
    });
  }

  /// Many kernels round the product to the output type before they add the rest.
  bool fits_rounded_product(const Image& image, int64_t row) {
    if (product_.epilogue.beta == 0 && product_.epilogue.bias == nullptr) return false;
    bounds_.around(value_, width_);
    bounds_.round(image.spec.dtype);
    bounds_.low = (bounds_.low.cast<double>() + rest_ - width_).cast<float>();
    bounds_.high = (bounds_.high.cast<double>() + rest_ + width_).cast<float>();
    return !bounds_.check(image, row, product_.c.first_column);
  }

  static double grain_of(double factor) { return grain(std::array{static_cast<float>(factor)}); }

  const Product& product_;
  const Sums& sums_;
  const Contracts& contracts_;
  int64_t n_;
  Bounds bounds_;
  Row bias_;
  double bias_grain_;
  Row old_;
  // Of each column of B: which distinct vector it copies.
  Eigen::ArrayXi indices_;
  Row signs_;
  Operand::Copy prepared_{-1, 0};
  ArrayXd value_;
  ArrayXd rest_;
  ArrayXd width_;
};

}  // namespace

std::optional<Mismatch> Product::judge(const Contracts& contracts) const {
  const Sums sums(a.read(), b.read());
  // Rows that are copies of one vector go together, and share their bounds.
  std::vector<int64_t> order(a.copies().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int64_t row) { return std::tuple(a.copies()[row].index, -a.copies()[row].sign, row); });
  return judge_rows(std::ssize(order), std::ssize(b.copies()) * std::ssize(c.images), [&](int64_t begin, int64_t end) {
    RowJudge judge(*this, sums, contracts);
    std::optional<Mismatch> mismatch;
    for (int64_t i = begin; i < end && !mismatch; ++i) mismatch = judge(order[i]);
    return mismatch;
  });
}

std::string Product::explain(const Mismatch& mismatch) const {
  const int64_t row = mismatch.row - c.first_row;
  const Operand::Copy left = a.copies()[row];
  const Operand::Copy right = b.copies()[mismatch.column - c.first_column];
  const Eigen::MatrixXf rows = a.read();
  const Eigen::MatrixXf columns = b.read();
  const int64_t k = rows.rows();
  std::vector<double> running(k + 1);
  for (int64_t i = 0; i < k; ++i)
    running[i + 1] =
        running[i] + epilogue.alpha * left.sign * right.sign * rows(i, left.index) * columns(i, right.index);
  const double deficit = (double{mismatch.low} + mismatch.high) / 2 - mismatch.actual;
  const double slack = std::ldexp(std::abs(mismatch.actual) + std::abs(mismatch.high),
                                  1 - format(mismatch.image->spec.dtype).precision) +
                       mismatch.high - mismatch.low;

  Product own = *this;
  own.c.images = {mismatch.image};
  const Contracts strict;
  int attempts = 6;
  const auto fits = [&](int64_t first, int64_t end) {
    // One element picks the candidates, and the whole row decides.
    const double part = running[end] - running[first];
    if (!(std::abs(part - deficit) <= slack) || std::abs(part) <= slack || attempts-- <= 0) return false;
    Eigen::MatrixXf without = rows;
    without.middleRows(first, end - first).setZero();
    const Sums sums(without, columns);
    return !RowJudge(own, sums, strict)(row);
  };
  for (int64_t i = k; k > 1 && i-- > 0;) {
    if (fits(i, i + 1)) return fmt::format("The row matches the product with element {} of k = {} left out", i, k);
  }
  for (int64_t count = 2; count <= k; ++count) {
    for (const int64_t first : {k - count, int64_t{0}}) {
      if (fits(first, first + count))
        return fmt::format("The row matches the product with elements {} to {} of k = {} left out", first,
                           first + count - 1, k);
    }
  }
  return "";
}

}  // namespace wavefuzz
