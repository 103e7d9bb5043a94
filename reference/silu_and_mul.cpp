// SiluAndMul:  out = gate * sigmoid(gate) * up,  where a row of x is gate and then up.
#include "reference/real_pack.h"
#include "reference/rows.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kReals,
  kLarge,  ///< The exponential overflows, at either sign.
  kHostile,
};

/// Whether the sigmoid comes from tanh, and where a kernel may round to the storage type.
enum Variant : uint8_t { kTanh = 1, kSilu = 2, kSigmoid = 4, kVariants = 8 };

class SiluAndMul final : public Op {
 public:
  explicit SiluAndMul(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    const auto [m, n] = std::array{values[m_], values[n_]};
    layout.scalars.assign({{"m", m}, {"n", n}});
    return x_.place(values, layout, own_rows("x", Role::kInput, dtype, m, 2 * n)) &&
           out_.place(values, layout, own_rows("out", Role::kOutput, dtype, m, n));
  }

  void generate(const Case& values, Source source, Images images) const override {
    generate_rows(images[0], [&](int64_t i, Row& row) {
      source.fork(i).reals(span_of(row), values[family_] == kLarge ? 6 : 1);
      if (values[family_] == kHostile) fill_hostile(source, images[0], i, row);
    });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    const DType dtype = images[0].spec.dtype;
    const int64_t n = values[n_];
    Variants variants(dtype == DType::kF32 ? 2 : kVariants);
    return judge_each_row(images[0], contracts, [&](int64_t row, const Row& x, Bounds& bounds) {
      return variants.explain([&](int variant) {
        bounds.set(n, [&](Chunk at) {
          const Pack one = Pack::point(1);
          const Pack two = Pack::point(2);
          const Pack gate = Pack::input(at.of(x.data()), dtype);
          Pack out = (variant & kTanh) != 0 ? (one + tanh(gate / two)) / two : one / (one + exp(-gate));
          if ((variant & kSigmoid) != 0) out = rounded(out, dtype);
          out = out * gate;
          if ((variant & kSilu) != 0) out = rounded(out, dtype);
          return out * Pack::input(at.of(&x[n]), dtype);
        });
        return bounds.check(images[1], row);
      });
    });
  }

 private:
  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t n_ = domain_.size("n", 1, 8192, INT32_MAX / 2);
  Placement x_{domain_, "x"};
  Placement out_{domain_, "out"};
  size_t family_ = family_parameter(domain_, {"reals", "large", "hostile"});
};

const OpRegistration kRegistration("SiluAndMul", construct<SiluAndMul>);

}  // namespace
}  // namespace wavefuzz
