// LayerNorm:  out = (x - mean) * rstd * weight + bias,  where rstd = 1 / sqrt(mean((x - mean)^2) + eps).
#include "reference/real_pack.h"
#include "reference/rows.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kShifted,  ///< A mean of a few deviations: shows padding that enters the variance.
  kReals,
  kAlternating,  ///< Rows near sqrt(eps) take turns with large ones.
  kSpikes,       ///< One element, often the last, decides the row.
  kHostile,
};

/// Where a kernel may round to the storage type.
enum Variant : uint8_t { kBeforeWeight = 1, kBeforeBias = 2, kVariants = 4 };

class LayerNorm final : public Op {
 public:
  explicit LayerNorm(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    const auto [m, n] = std::array{values[m_], values[n_]};
    layout.scalars.assign({{"m", m}, {"n", n}, {"eps", eps_.of(values)}});
    const bool admitted = x_.place(values, layout, own_rows("x", Role::kInput, dtype, m, n)) &&
                          weight_.place(values, layout, {"weight", Role::kInput, dtype, 1, n}) &&
                          bias_.place(values, layout, {"bias", Role::kInput, dtype, 1, n}) &&
                          out_.place(values, layout, own_rows("out", Role::kOutput, dtype, m, n));
    for (const char* name : {"mean", "rstd"}) {
      if (statistics_) layout.tensors.push_back(own_rows(name, Role::kOutput, DType::kF32, m, 1));
    }
    return admitted;
  }

  void generate(const Case& values, Source source, Images images) const override {
    const int64_t family = values[family_];
    generate_rows(images[0], [&](int64_t i, Row& row) {
      const Source own = source.fork(0).fork(i);
      const bool small = family == kAlternating && i % 2 == source.below(2);
      own.reals(span_of(row), small ? std::max(std::ilogb(eps_.of(values)) / 2, -10) : (family == kSpikes ? -4 : 1));
      if (family == kShifted) row += static_cast<float>(own.below(13) - 6);
      if (family == kSpikes) row[own.below(2) == 0 ? row.size() - 1 : own.fork(0).below(row.size())] = 96;
      if (family == kHostile) fill_hostile(source, images[0], i, row);
    });
    for (const int index : {1, 2})
      generate_rows(images[index], [&](int64_t, Row& row) { source.fork(index).reals(span_of(row), 2 - index); });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    const DType dtype = images[0].spec.dtype;
    const int64_t n = values[n_];
    const auto count = static_cast<double>(n);
    Row weight;
    Row bias;
    read_before(images[1], 0, weight);
    read_before(images[2], 0, bias);
    Variants variants(dtype == DType::kF32 ? 1 : kVariants);
    return judge_each_row(images[0], contracts, [&](int64_t row, const Row& x, Bounds& bounds) {
      // No sum counts as exact, since Welford's update divides at each step. The magnitude of the squares also covers
      // mean(x^2) - mean(x)^2.
      const double sum = sum_of(n, [&](Chunk at) { return at.wide(x); });
      const double magnitude = sum_of(n, [&](Chunk at) { return lanewise::abs(at.wide(x)); });
      const auto squares_about = [&](double centre) {
        return sum_of(n, [&](Chunk at) { return (at.wide(x) - centre) * (at.wide(x) - centre); });
      };
      const Real mean = Real::sum(sum, magnitude, n, 0) / count;
      const Real variance =
          Real::sum(squares_about(sum / count), squares_about(0) + 2 * std::abs(sum / count) * magnitude, n + 2, 0) /
          count;
      const Real rstd = rsqrt(variance + eps_.of(values));
      for (const auto& [index, statistic] : {std::pair(4, mean), std::pair(5, rstd)}) {
        if (!statistics_) break;
        bounds.set({&statistic, 1});
        if (auto mismatch = bounds.check(images[index], row)) return mismatch;
      }
      return variants.explain([&](int variant) {
        bounds.set(n, [&](Chunk at) {
          Pack out = (Pack::input(at.of(x.data()), dtype) - Pack::of(mean)) * Pack::of(rstd);
          if ((variant & kBeforeWeight) != 0) out = rounded(out, dtype);
          out = out * Pack::input(at.of(weight.data()), dtype);
          if ((variant & kBeforeBias) != 0) out = rounded(out, dtype);
          return out + Pack::input(at.of(bias.data()), dtype);
        });
        return bounds.check(images[3], row);
      });
    });
  }

 private:
  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t n_ = domain_.size("n", 1, 8192);
  bool statistics_ = domain_.allows("statistics");
  Placement x_{domain_, "x"};
  Placement weight_{domain_, "weight", Placement::Shape::kVector};
  Placement bias_{domain_, "bias", Placement::Shape::kVector};
  Placement out_{domain_, "out"};
  Epsilon eps_{domain_};
  size_t family_ = family_parameter(domain_, {"shifted", "reals", "alternating", "spikes", "hostile"});
};

const OpRegistration kRegistration("LayerNorm", construct<LayerNorm>);

}  // namespace
}  // namespace wavefuzz
