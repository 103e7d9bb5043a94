#include "reference/operands.h"

#include <algorithm>
#include <cmath>

#include "reference/parameters.h"

namespace wavefuzz {
namespace {

constexpr int64_t kPrototypes = 128;

}  // namespace

size_t product_family_parameter(Domain& domain) {
  return family_parameter(domain, {"integers", "cancellation", "one_hot", "ties", "sparse", "reals", "prototypes"});
}

void settle_family(int64_t& family, double products) {
  if (products > 0x1p32) family = static_cast<int64_t>(ProductFamily::kPrototypes);
}

Operand::Operand(const Image& image, Side side, int64_t batch, ProductFamily family, Source source)
    : image_(image),
      side_(side),
      family_(family),
      source_(source.fork(batch)),
      stored_as_rows_((side == Side::kLeft) != image.spec.transposed),
      stored_rows_(image.spec.rows / image.spec.batch),
      first_row_(batch * stored_rows_),
      depth_(stored_as_rows_ ? image.spec.columns : stored_rows_),
      copies_(stored_as_rows_ ? stored_rows_ : image.spec.columns) {
  distinct_ = family == ProductFamily::kPrototypes ? std::min(std::ssize(copies_), kPrototypes) : std::ssize(copies_);
  for (int i = 0; i < std::ssize(copies_); ++i) {
    const auto pick = i < distinct_ ? 2 * i : static_cast<int>(source_.fork(i).below(2 * distinct_));
    copies_[i] = {pick / 2, pick % 2 == 0 ? 1 : -1};
  }
}

void Operand::fill(Source source, DType out_type, Eigen::Ref<Row> vector) const {
  using enum ProductFamily;
  const Format& own = format(dtype());
  const bool left = side_ == Side::kLeft;
  const bool whole = own.min_normal == 0;
  // The products' magnitudes sum to at most 2^23 units, and the unit keeps that sum within fp16's range.
  const int most = std::clamp(static_cast<int>(std::sqrt(0x1p23 / static_cast<double>(depth_))), 1,
                              (1 << std::min(own.precision, 12)) - 1);
  const int exponent = whole ? 0 : (own.bits == 8 ? -2 : -5);
  const bool full_mantissas = !whole && (family_ == kSparse || family_ == kReals || (family_ == kOneHot && !left));
  if (full_mantissas) {
    source.reals(span_of(vector), 0);
  } else {
    source.integers(span_of(vector), -most, most, exponent);
  }

  if (family_ == kCancellation) {
    const int64_t half = (depth_ - 1) / 2;
    vector.head(half) = vector.head(half).abs();
    vector.segment(half, half) = vector.head(half).reverse() * (left ? -1 : 1);
    source.integers(span_of(vector.tail(depth_ - 2 * half)), 1, 3, exponent);
  } else if (family_ == kTies) {
    // The first product is the least power of two from which odd sums are ties.
    const int bits = std::min({format(out_type).precision, 20, 2 * std::ilogb(own.max)});
    source.integers(span_of(vector), -1, 1, exponent);
    vector[0] = std::ldexp(1.0F, exponent + (left ? bits / 2 : bits - bits / 2));
  } else if (left && (family_ == kOneHot || family_ == kSparse)) {
    const Row dense = vector;
    vector = 0;
    for (int i = 0; i < (family_ == kOneHot ? 1 : 8); ++i) {
      // The last element is the one most often lost.
      const int64_t at = source.fork(i).below(4) == 0 ? depth_ - 1 : source.fork(8 + i).below(depth_);
      vector[at] = family_ == kOneHot ? 1 : dense[at];
    }
  }
}

void Operand::generate(DType out_type) const {
  Eigen::ArrayXXf vectors(depth_, distinct_);
  for (int64_t i = 0; i < distinct_; ++i) fill(source_.fork(i), out_type, vectors.col(i));
  if (!stored_as_rows_) vectors.transposeInPlace();
  for_rows(stored_rows_, image_.spec.columns, [&](int64_t begin, int64_t end) {
    Row row(image_.spec.columns);
    for (int64_t i = begin; i < end; ++i) {
      if (stored_as_rows_) {
        row = vectors.col(copies_[i].index) * copies_[i].sign;
      } else {
        row.head(distinct_) = vectors.col(i);
        for (int64_t j = distinct_; j < row.size(); ++j)
          row[j] = row[copies_[j].index] * static_cast<float>(copies_[j].sign);
      }
      write_before(image_, first_row_ + i, row);
    }
  });
}

Eigen::MatrixXf Operand::read() const {
  Eigen::ArrayXXf vectors(stored_as_rows_ ? depth_ : distinct_, stored_as_rows_ ? distinct_ : depth_);
  for (int64_t i = 0; i < vectors.cols(); ++i)
    decode(dtype(), image_.row_before(first_row_ + i), span_of(vectors.col(i)));
  if (stored_as_rows_) return vectors;
  return vectors.transpose();
}

}  // namespace wavefuzz
