// GemmAllScatter:  every rank has the same a, and its share of the columns of b. Every rank's c is to hold all of a b.
#include "reference/product.h"
#include "reference/world.h"

namespace wavefuzz {
namespace {

class GemmAllScatter final : public Op {
 public:
  explicit GemmAllScatter(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    const int64_t m = values[m_];
    const int64_t k = values[k_];
    const bool admitted = world_.lay_out(values, n_, layout, [&](int rank) {
      return a_.place(values, layout, {"a", Role::kInput, dtype, m, k, rank}) &&
             b_.place(values, layout,
                      {"b", Role::kInput, dtype, k, share_of(values[n_], layout.world, rank).count, rank}) &&
             c_.place(values, layout, {"c", Role::kOutput, dtype, m, values[n_], rank});
    });
    const double products = static_cast<double>(m * k) * static_cast<double>(values[n_]);
    layout.products = static_cast<uint64_t>(std::min(products, 0x1p62));
    settle_family(values[family_], products);
    layout.scalars.assign({{"m", m}, {"n", values[n_]}, {"k", k}});
    return admitted;
  }

  void generate(const Case& values, Source source, Images images) const override {
    for (int rank = 0; rank < world_.size(values); ++rank) {
      const Product operands = product(values, source, images, rank);
      operands.a.generate(operands.a.dtype());
      operands.b.generate(operands.b.dtype());
    }
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source source, Images images,
                                              const Contracts& contracts) const override {
    std::optional<Mismatch> mismatch;
    for (int rank = 0; rank < world_.size(values) && !mismatch; ++rank)
      mismatch = product(values, source, images, rank).judge(contracts);
    return mismatch;
  }

  [[nodiscard]] std::string explain(const Case& values, Source source, Images images,
                                    const Mismatch& mismatch) const override {
    return product(values, source, images, owner_of(mismatch.column, values[n_], world_.size(values)).rank)
        .explain(mismatch);
  }

  [[nodiscard]] std::optional<Provenance> provenance(const Case& values, const TensorSpec& /*tensor*/,
                                                     int64_t column) const override {
    return owner_of(column, values[n_], world_.size(values));
  }

 private:
  /// The rank's part.
  [[nodiscard]] Product product(const Case& values, Source source, Images images, int rank) const {
    const auto family = static_cast<ProductFamily>(values[family_]);
    const auto of = [&](size_t of_rank, size_t tensor) -> const Image& { return images[3 * of_rank + tensor]; };
    Product product{{of(rank, 0), Operand::Side::kLeft, 0, family, source.fork(0)},
                    {of(rank, 1), Operand::Side::kRight, 0, family, source.fork(1 + rank)}};
    product.c.first_column = share_of(values[n_], world_.size(values), rank).first;
    for (int peer = 0; peer < world_.size(values); ++peer) product.c.images.push_back(&of(peer, 2));
    return product;
  }

  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  World world_{domain_, true};
  size_t m_ = domain_.size("m", 1, 512);
  size_t n_ = domain_.size("n", 1, 1024);
  size_t k_ = domain_.size("k", 1, 8192);
  Placement a_{domain_, "a"};
  Placement b_{domain_, "b"};
  Placement c_{domain_, "c"};
  size_t family_ = product_family_parameter(domain_);
};

const OpRegistration kRegistration("GemmAllScatter", construct<GemmAllScatter>);

}  // namespace
}  // namespace wavefuzz
