// Rope:  each pair (a, b) among a head's first `rotary` elements becomes (a cos - b sin, b cos + a sin), with the
// cosine and sine that the tables hold for the pair and for the token's position. The other elements are copied.
#include "reference/real_pack.h"
#include "reference/rows.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t { kReals, kHostile };

/// What each column of a row is computed from.
struct Pairing {
  Pairing(int64_t columns, int64_t head_size, int64_t pairs, bool interleaved)
      : partner(Eigen::ArrayXi::Zero(columns)), pair(partner), sign(Row::Zero(columns)) {
    const auto [step, distance] = interleaved ? std::array<int64_t, 2>{2, 1} : std::array{int64_t{1}, pairs};
    for (int64_t head = 0; head < columns; head += head_size) {
      for (int64_t i = 0, a = head, b = head + distance; i < pairs; ++i, a += step, b += step) {
        std::tie(partner[a], pair[a], sign[a]) = std::tuple(b, i, -1);
        std::tie(partner[b], pair[b], sign[b]) = std::tuple(a, i, 1);
      }
    }
  }

  Eigen::ArrayXi partner;
  Eigen::ArrayXi pair;
  Row sign;  ///< Of the partner's product; 0 for a column that is copied.
};

class Rope final : public Op {
 public:
  explicit Rope(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    const DType table_type = values[table_type_] == kOtherType ? dtype : static_cast<DType>(values[table_type_]);
    if (!align(domain_.space[n_], values[n_], 2)) return false;
    if (rotary_) {
      values[*rotary_] = std::min(values[*rotary_], values[n_]);
      if (!align(domain_.space[*rotary_], values[*rotary_], 2)) return false;
    }
    const auto [m, width] = std::array{values[m_], values[heads_] * values[n_]};
    layout.scalars.assign({{"m", m},
                           {"heads", values[heads_]},
                           {"n", values[n_]},
                           {"rotary", rotary(values)},
                           {"interleaved", values[interleaved_]}});
    const bool in_place = values[in_place_] != 0;
    if (!x_.place(values, layout, own_rows("x", in_place ? Role::kUpdated : Role::kInput, dtype, m, width)))
      return false;
    for (const char* name : {"cos", "sin"})
      layout.tensors.push_back({name, Role::kInput, table_type, values[positions_], rotary(values) / 2});
    layout.tensors.push_back({"positions", Role::kInput, static_cast<DType>(values[index_type_]), 1, m});
    if (in_place) out_.omit(values);
    return in_place || out_.place(values, layout, own_rows("out", Role::kOutput, dtype, m, width));
  }

  void generate(const Case& values, Source source, Images images) const override {
    generate_rows(images[0], [&](int64_t i, Row& row) {
      source.fork(0).fork(i).reals(span_of(row), 1);
      if (values[family_] == kHostile) fill_hostile(source, images[0], i, row);
    });
    // A kernel only multiplies by these, so they need not be those of an angle.
    for (const int index : {1, 2})
      generate_rows(images[index], [&](int64_t i, Row& row) { source.fork(index).fork(i).reals(span_of(row), -1); });
    generate_rows(images[3], [&](int64_t, Row& row) {
      for (int64_t i = 0; i < row.size(); ++i)
        row[i] = static_cast<float>(source.fork(3).fork(i).below(values[positions_]));
      row[source.below(row.size())] = static_cast<float>(values[positions_] - 1);
    });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    const Image& result = images[values[in_place_] != 0 ? 0 : 4];
    const DType dtype = result.spec.dtype;
    const Pairing pairing(result.spec.columns, values[n_], rotary(values) / 2, values[interleaved_] != 0);
    Row positions;
    read_before(images[3], 0, positions);
    return judge_each_row(images[0], contracts, [&](int64_t row, const Row& x, Bounds& bounds) {
      Row cosines;
      Row sines;
      read_before(images[1], static_cast<int64_t>(positions[row]), cosines);
      read_before(images[2], static_cast<int64_t>(positions[row]), sines);
      bounds.set(x.size(), [&](Chunk at) {
        const simd::F32 sign = at.of(pairing.sign.data());
        const Pack own = Pack::input(at.of(x.data()), dtype);
        if (!lanewise::any(sign != 0)) return own;
        const Pack partner = Pack::input(at.of(x, pairing.partner) * sign, dtype);
        const Pack cosine = Pack::input(at.of(cosines, pairing.pair), images[1].spec.dtype);
        const Pack sine = Pack::input(at.of(sines, pairing.pair), images[2].spec.dtype);
        // Kernels compute in the storage type, and the compiler fuses either product with the sum, element by element.
        Pack out = rounded(own * cosine, dtype, false) + rounded(partner * sine, dtype, false);
        out.replace(Pack::wide(sign == 0), own);
        return out;
      });
      return bounds.check(result, row);
    });
  }

 private:
  [[nodiscard]] int64_t rotary(const Case& values) const { return values[rotary_.value_or(n_)]; }

  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t heads_ = domain_.size("heads", 1, 32, 1 << 15);
  size_t n_ = domain_.size("n", 2, 256, 1 << 15);
  std::optional<size_t> rotary_ =
      optional_size(domain_, "partial", "heads that are rotated in part (.partial)", "rotary", 2, 256, 1 << 15);
  size_t positions_ = domain_.size("positions", 1, 256, 1 << 24);
  size_t interleaved_ = option_parameter(domain_, "interleaved", "pairs of neighbours (.interleaved)");
  size_t in_place_ = option_parameter(domain_, "in_place", "rotation in place (.in_place)");
  size_t table_type_ = type_parameter(domain_, "table_dtype", {DType::kF32}, "natural");
  size_t index_type_ = type_parameter(domain_, "index_dtype", kIndexTypes);
  Placement x_{domain_, "x"};
  Placement out_{domain_, "out"};
  size_t family_ = family_parameter(domain_, {"reals", "hostile"});
};

const OpRegistration kRegistration("Rope", construct<Rope>);

}  // namespace
}  // namespace wavefuzz
