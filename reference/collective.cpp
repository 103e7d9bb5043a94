#include "reference/collective.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reference/bounds.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kIntegers,  ///< They fill the type's mantissa, so their sums are exact in fp32 and in nothing narrower.
  kReals,
  kCancellation,  ///< The first and last ranks cancel, and leave the small rest.
};

const Image& in_of(Images images, int rank) { return images[size_t{2} * rank]; }
const Image& out_of(Images images, int rank) { return images[size_t{2} * rank + 1]; }

void read_stretch(const Image& in, Share share, Row& values) {
  values.resize(share.count);
  decode(in.spec.dtype, in.before + bytes_of(in.spec.dtype, share.first), span_of(values));
}

/// The sum of every rank's `in`, in any order.
struct Sum {
  Sum(Images images, int world, const Contracts& contracts)
      : value(Eigen::ArrayXd::Zero(images[0].spec.columns)), half_width(value) {
    Row row;
    double unit = INFINITY;
    for (int rank = 0; rank < world; ++rank) {
      read_before(in_of(images, rank), 0, row);
      value += row.cast<double>();
      half_width += row.abs().cast<double>();
      unit = std::min<double>(unit, grain(span_of(row)));
    }
    const int precision = sum_precision(images[0].spec.dtype, contracts);
    half_width *= precision == 24 && half_width.maxCoeff() < kExactLimit * unit ? 0 : gamma(world - 1.0, precision);
  }

  Eigen::ArrayXd value;
  Eigen::ArrayXd half_width;
};

/// Whether rounding to the element type after each addition gives `actual`, on some way round the ring of ranks.
bool fits_rounded_hops(Images images, int world, int index, float actual) {
  Row term;
  for (int first = 0; first < world; ++first) {
    for (const int step : {1, world - 1}) {
      std::array<float, 1> sum{};
      for (int hop = 0; hop < world; ++hop) {
        read_stretch(in_of(images, (first + hop * step) % world), {index, 1}, term);
        sum[0] += term[0];
        round_to(images[0].spec.dtype, Rounding::kNearest, sum);
      }
      if (sum[0] == actual) return true;
    }
  }
  return false;
}

}  // namespace

Collective::Collective(Domain& domain, bool divides)
    : dtype_(type_parameter(domain, "dtype", kFloatTypes)),
      world_(domain, divides),
      n_(domain.size("n", 1, 65536)),
      in_(domain, "in", Placement::Shape::kVector),
      out_(domain, "out", Placement::Shape::kVector),
      family_(family_parameter(domain, {"integers", "reals", "cancellation"})) {
  domain.number("reuse", {0, 1});
}

bool Collective::lay_out(Case& values, Layout& layout) const {
  const auto dtype = static_cast<DType>(values[dtype_]);
  const bool admitted = world_.lay_out(values, n_, layout, [&](int rank) {
    int64_t length = 0;
    for (const Stretch& stretch : out(values, rank)) length += stretch.within_in.count;
    return in_.place(
               values, layout,
               {"in", Role::kInput, dtype, 1, in_length(static_cast<int>(values[n_]), layout.world, rank), rank}) &&
           out_.place(values, layout, {"out", Role::kOutput, dtype, 1, length, rank});
  });
  // Every rank may read every other.
  layout.products = 4 * values[n_] * layout.world * layout.world;
  layout.scalars.assign({{"n", values[n_]}});
  return admitted;
}

void Collective::generate(const Case& values, Source source, Images images) const {
  const int world = world_.size(values);
  const int most = (1 << std::min(format(images[0].spec.dtype).precision, 15)) - 1;
  for_rows(world, values[n_], [&](int64_t begin, int64_t end) {
    Row row;
    for (auto rank = static_cast<int>(begin); rank < end; ++rank) {
      row.resize(in_of(images, rank).spec.columns);
      const bool cancels = values[family_] == kCancellation && (rank == 0 || rank == world - 1);
      if (values[family_] == kReals) {
        source.fork(rank).reals(span_of(row), 2);
      } else {
        source.fork(cancels ? 0 : rank).integers(span_of(row), -most, most, cancels ? -2 : -8);
      }
      if (cancels && rank > 0) row = -row;
      write_before(in_of(images, rank), 0, row);
    }
  });
}

std::optional<Mismatch> Collective::judge(const Case& values, Source /*source*/, Images images,
                                          const Contracts& contracts) const {
  const int world = world_.size(values);
  std::optional<Sum> sum;
  if (out(values, 0)[0].source == kSumOfAll) sum.emplace(images, world, contracts);
  return judge_rows(world, values[n_], [&](int64_t begin, int64_t end) -> std::optional<Mismatch> {
    Bounds bounds(contracts);
    for (auto rank = static_cast<int>(begin); rank < end; ++rank) {
      int64_t column = 0;
      for (const auto& [from, share] : out(values, rank)) {
        if (sum) {
          bounds.around(sum->value.segment(share.first, share.count),
                        sum->half_width.segment(share.first, share.count));
        } else {
          read_stretch(in_of(images, from), share, bounds.low);
          bounds.high = bounds.low;
        }
        if (auto mismatch = bounds.check(out_of(images, rank), 0, column)) return mismatch;
        column += share.count;
      }
    }
    return std::nullopt;
  });
}

std::string Collective::explain(const Case& values, Source source, Images images, const Mismatch& mismatch) const {
  const Stretch stretch = out(values, mismatch.image->spec.rank)[0];
  if (stretch.source != kSumOfAll) return "";
  if (fits_rounded_hops(images, world_.size(values), stretch.within_in.first + static_cast<int>(mismatch.column),
                        mismatch.actual) &&
      !judge(values, source, images, {.narrow_sums = true})) {
    return fmt::format(
        "That matches narrow accumulation: {} rounding after each hop. If it is intended, declare "
        ".contracts({{\"narrow_sums\"}})",
        format(images[0].spec.dtype).name);
  }
  const Contracts strict;
  const Sum sum(images, world_.size(values), strict);
  Bounds bounds(strict);
  Row term;
  // Only the run of wrong elements that the mismatch starts need fit: one workgroup may be all that went wrong.
  constexpr int64_t kSample = 4;
  const Share wrong{stretch.within_in.first + static_cast<int>(mismatch.column),
                    static_cast<int>(std::min(mismatch.wrong, kSample))};
  for (int rank = 0; rank < world_.size(values); ++rank) {
    read_stretch(in_of(images, rank), wrong, term);
    for (const double sign : {-1, 1}) {
      bounds.around(sum.value.segment(wrong.first, wrong.count) + sign * term.cast<double>(),
                    sum.half_width.segment(wrong.first, wrong.count));
      if (!bounds.check(*mismatch.image, 0, mismatch.column))
        return fmt::format("That is the sum with rank {}'s share {}", rank, sign < 0 ? "missing" : "counted twice");
    }
  }
  return "";
}

std::optional<Provenance> Collective::provenance(const Case& values, const TensorSpec& tensor, int64_t column) const {
  int64_t first = 0;
  for (const auto& [from, share] : out(values, tensor.rank)) {
    if (from != kSumOfAll && column < first + share.count) return Provenance{from, first};
    first += share.count;
  }
  return std::nullopt;
}

}  // namespace wavefuzz
