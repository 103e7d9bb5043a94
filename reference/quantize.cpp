// Quantize:  scale = max|x| / the largest code,  out = x / scale,  for each row or each group of its columns.
#include "reference/quantization.h"
#include "reference/rows.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kReals,
  kSpikes,  ///< One element of either sign, often the last, decides the scale.
  kZeros,
  kHostile,
};

class Quantize final : public Op {
 public:
  explicit Quantize(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    if (!quantization_.fit(values, n_)) return false;
    const auto [m, n] = std::array{values[m_], values[n_]};
    layout.scalars.assign({{"m", m}, {"n", n}, {"group", quantization_.group(values)}});
    const bool admitted =
        x_.place(values, layout, own_rows("x", Role::kInput, static_cast<DType>(values[dtype_]), m, n)) &&
        out_.place(values, layout, own_rows("out", Role::kOutput, *quantization_.codes(values), m, n));
    layout.tensors.push_back(quantization_.scales(values, m, n));
    return admitted;
  }

  void generate(const Case& values, Source source, Images images) const override {
    const int64_t family = values[family_];
    generate_rows(images[0], [&](int64_t i, Row& row) {
      const Source own = source.fork(i);
      own.reals(span_of(row), static_cast<int>(own.below(12)) - 6);
      if (family == kSpikes) row[own.fork(0).below(2) == 0 ? row.size() - 1 : own.fork(1).below(row.size())] *= 32;
      if (family == kZeros) row.head(i % 2 == source.below(2) ? row.size() : row.size() / 2) = 0;
      if (family == kHostile) fill_hostile(source, images[0], i, row);
    });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& /*values*/, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    return judge_rows(images[0].spec.rows, images[0].spec.columns, [&](int64_t begin, int64_t end) {
      QuantizedJudge quantized(contracts);
      Bounds bounds(contracts);
      std::optional<Mismatch> mismatch;
      for (int64_t row = begin; row < end && !mismatch; ++row) {
        read_before(images[0], row, bounds.low);
        bounds.high = bounds.low;
        if (std::isfinite(bounds.low[0])) mismatch = quantized.check(bounds, images[1], images[2], row);
      }
      return mismatch;
    });
  }

 private:
  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t n_ = domain_.size("n", 1, 8192);
  Quantization quantization_{domain_, nullptr};
  Placement x_{domain_, "x"};
  Placement out_{domain_, "out"};
  size_t family_ = family_parameter(domain_, {"reals", "spikes", "zeros", "hostile"});
};

const OpRegistration kRegistration("Quantize", construct<Quantize>);

}  // namespace
}  // namespace wavefuzz
