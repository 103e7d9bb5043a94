// Gemm:  c = alpha a b + beta c + bias,  for each of a batch.
#include "reference/parameters.h"
#include "reference/product.h"

namespace wavefuzz {
namespace {

class Gemm final : public Op {
 public:
  explicit Gemm(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    if (dtype == DType::kInt8) {
      for (const size_t index : {out_type_, alpha_, beta_, bias_}) values[index] = space_[index].simplest();
    }
    const DType natural = format(dtype).bits == 8 ? DType::kF32 : dtype;
    const DType out_type = dtype == DType::kInt8
                               ? DType::kInt32
                               : (values[out_type_] == kOtherType ? natural : static_cast<DType>(values[out_type_]));
    const auto [m, n, k, batch] = std::array{values[m_], values[n_], values[k_], values[batch_]};
    const double products = static_cast<double>(m * n) * static_cast<double>(k * batch);
    layout.products = static_cast<uint64_t>(std::min(products, 0x1p62));
    settle_family(values[family_], products);
    const Epilogue scalars = epilogue(values);
    layout.scalars.assign(
        {{"m", m}, {"n", n}, {"k", k}, {"batch", batch}, {"alpha", scalars.alpha}, {"beta", scalars.beta}});

    const auto matrix = [&](const char* name, Role role, DType type, int64_t rows, int64_t columns, bool transposed) {
      if (transposed) std::swap(rows, columns);
      return TensorSpec{.name = name,
                        .role = role,
                        .dtype = type,
                        .rows = rows * values[batch_],
                        .columns = columns,
                        .transposed = transposed,
                        .batch = values[batch_]};
    };
    if (values[bias_] == 0) bias_placement_.omit(values);
    return a_.place(values, layout, matrix("a", Role::kInput, dtype, m, k, values[a_layout_] != 0)) &&
           b_.place(values, layout, matrix("b", Role::kInput, dtype, k, n, values[b_layout_] != 0)) &&
           c_.place(values, layout,
                    matrix("c", scalars.beta != 0 ? Role::kUpdated : Role::kOutput, out_type, m, n, false)) &&
           (values[bias_] == 0 || bias_placement_.place(values, layout, {"bias", Role::kInput, out_type, 1, n}));
  }

  void generate(const Case& values, Source source, Images images) const override {
    for (int64_t batch = 0; batch < values[batch_]; ++batch) {
      const Product operands = product(values, source, images, batch);
      operands.a.generate(images[2].spec.dtype);
      operands.b.generate(images[2].spec.dtype);
    }
    Row row(values[n_]);
    for (size_t index = 2; index < images.size(); ++index) {
      for (int64_t i = 0; images[index].spec.is_generated() && i < images[index].spec.rows; ++i) {
        source.fork(index).fork(i).integers(span_of(row), -255, 255, -4);
        write_before(images[index], i, row);
      }
    }
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source source, Images images,
                                              const Contracts& contracts) const override {
    std::optional<Mismatch> mismatch;
    for (int64_t batch = 0; batch < values[batch_] && !mismatch; ++batch)
      mismatch = product(values, source, images, batch).judge(contracts);
    return mismatch;
  }

  [[nodiscard]] std::string explain(const Case& values, Source source, Images images,
                                    const Mismatch& mismatch) const override {
    return product(values, source, images, mismatch.row / values[m_]).explain(mismatch);
  }

 private:
  [[nodiscard]] Epilogue epilogue(const Case& values) const {
    return {std::array{1.0F, 2.0F, -0.5F, 0.3F}[values[alpha_]], std::array{0.0F, 1.0F, -0.5F, 0.7F}[values[beta_]]};
  }

  [[nodiscard]] Product product(const Case& values, Source source, Images images, int64_t batch) const {
    const auto family = static_cast<ProductFamily>(values[family_]);
    Product product{{images[0], Operand::Side::kLeft, batch, family, source.fork(0)},
                    {images[1], Operand::Side::kRight, batch, family, source.fork(1)},
                    epilogue(values),
                    {{&images[2]}, batch * values[m_]}};
    if (values[bias_] != 0) product.epilogue.bias = &images[3];
    return product;
  }

  size_t factor(const char* name, const Domain::Words& words) {
    return domain_.word(name, words, words,
                        domain_.allows("alpha_beta", "alpha and beta (.alpha_beta)") ? words : Domain::Words{words[0]});
  }
  size_t storage_order(const char* name) { return domain_.word(name, {"row", "column"}, {"row", "column"}, {"row"}); }

  Domain& domain_;
  const Space& space_ = domain_.space;
  size_t dtype_ = type_parameter(domain_, "dtype",
                                 {DType::kF32, DType::kF16, DType::kBf16, DType::kInt8, DType::kFp8E4M3,
                                  DType::kFp8E4M3Fnuz, DType::kFp8E5M2, DType::kFp8E5M2Fnuz});
  size_t batch_ =
      domain_.allows("batched", "batches (.batched)") ? domain_.size("batch", 1, 8) : domain_.number("batch", {1});
  size_t m_ = domain_.size("m", 1, 512);
  size_t n_ = domain_.size("n", 1, 512);
  size_t k_ = domain_.size("k", 1, 8192);
  size_t out_type_ = type_parameter(domain_, "out_dtype", kFloatTypes, "natural");
  size_t a_layout_ = storage_order("a_layout");
  size_t b_layout_ = storage_order("b_layout");
  size_t alpha_ = factor("alpha", {"1", "2", "-0.5", "0.3"});
  size_t beta_ = factor("beta", {"0", "1", "-0.5", "0.7"});
  size_t bias_ = option_parameter(domain_, "bias", "a bias (.bias)");
  Placement a_{domain_, "a"};
  Placement b_{domain_, "b"};
  Placement c_{domain_, "c"};
  Placement bias_placement_{domain_, "bias", Placement::Shape::kVector};
  size_t family_ = product_family_parameter(domain_);
};

const OpRegistration kRegistration("Gemm", construct<Gemm>);

}  // namespace
}  // namespace wavefuzz
