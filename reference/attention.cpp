// Attention:  out = softmax(scale q k^T) v,  for each head of each sequence. Under `causal`, query i sees the keys up
// to i + n - m. A row of each tensor is one token, with its heads side by side.
#include <cmath>

#include "reference/real_pack.h"
#include "reference/rows.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kPeaked,  ///< Each query picks out one key, often the last that it sees or the first that it does not.
  kReals,
  kUniform,  ///< Equal scores and few values that are not zero: shows a dropped key, and padding that is counted.
  kRising,   ///< The maximum grows from key to key, far enough to overflow if it is not subtracted.
  kFalling,  ///< All scores are far below zero, where padding wins.
};

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Matrix read_sequence(const Image& image, int64_t sequence) {
  Matrix tokens(image.spec.rows / image.spec.batch, image.spec.columns);
  Row row;
  for (int64_t i = 0; i < tokens.rows(); ++i) {
    read_before(image, sequence * tokens.rows() + i, row);
    tokens.row(i) = row.cast<double>().transpose();
  }
  return tokens;
}

/// One head's bounds. With p the true probabilities and e bounds on their relative errors, an output is off by at most
/// Σ p e (|v| + |out|) / (1 - Σ p e). An error that all keys share cancels, so e is taken against the likeliest key's.
struct Head {
  Head(const Matrix& q, const Matrix& k, const Matrix& v, double scale, bool causal, double narrow_unit, double floor) {
    const auto [m, n] = std::array{q.rows(), k.rows()};
    Matrix p = q * k.transpose();
    Matrix errors = q.cwiseAbs() * k.cwiseAbs().transpose();
    Eigen::ArrayXd sums(m);
    for (int64_t i = 0; i < m; ++i) {
      const int64_t seen = causal ? i + n - m + 1 : n;
      auto own = p.row(i).head(seen);
      auto error = errors.row(i).head(seen);
      Eigen::Index top = 0;
      const double highest = own.maxCoeff(&top);
      // Kernels round the scaled q, or the scores, to 16 bits; and they rescale once for each key at most.
      const double relative = scale * (gamma(static_cast<double>(q.cols()) + 3) + 2 * narrow_unit);
      const double shared = error[top] * relative;
      sums[i] = sum_of(seen, [&](Chunk at) {
        const simd::F64 score = (at.wide(own) - highest) * scale;
        const simd::F64 excess = at.wide(error) * relative + shared + (16 + 3 * lanewise::abs(score)) * kUnit;
        // Below this a probability is lost in `floor`.
        const simd::F64 weight = lanewise::exp(lanewise::max(score, -200));
        at.put(error.data(), lanewise::exp(lanewise::max(score + excess, -200)) - weight);
        at.put(own.data(), weight);
        return weight;
      });
      error[top] = 0;
      for_chunks(seen, [&, inverse = 1 / sums[i]](Chunk at) {
        at.put(error.data(), at.wide(error) * inverse + floor);
        at.put(own.data(), at.wide(own) * inverse);
      });
      for (Matrix* matrix : {&p, &errors}) matrix->row(i).tail(n - seen).setZero();
    }
    out = p * v;
    const Matrix sizes = v.cwiseAbs();
    magnitude = p * sizes;
    const Eigen::ArrayXd doubt = errors.rowwise().sum();
    // The likeliest key's weight is certain, so the sum is no less than that.
    width = (errors * sizes).array() + out.array().abs().colwise() * doubt;
    width.array().colwise() /= (1 - doubt).max(1 / sums);
    // The probabilities are rounded to 16 bits for the second product, and perhaps in their sum as well.
    width += (magnitude + out.cwiseAbs() + width) * narrow_unit;
  }

  Matrix out;
  Matrix magnitude;
  Matrix width;
};

class Attention final : public Op {
 public:
  explicit Attention(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    // The last query sees the last key, so with fewer keys the first queries would see none.
    if (n_ && values[causal_] != 0 && values[m_] > values[*n_]) std::swap(values[m_], values[*n_]);
    const auto [batch, m, n, d] = std::array{values[batch_], values[m_], keys(values), values[d_]};
    layout.scalars.assign({{"batch", batch},
                           {"heads", heads(values)},
                           {"kv_heads", values[kv_heads_]},
                           {"m", m},
                           {"n", n},
                           {"d", d},
                           {"causal", values[causal_]},
                           {"scale", scale(values)}});
    // A score costs the reference about as much as this many products.
    const double products = static_cast<double>(batch * heads(values) * m) * static_cast<double>(n * (2 * d + 256));
    layout.products = static_cast<uint64_t>(std::min(products, 0x1p62));
    const auto tokens = [&](const char* name, Role role, int64_t length, int64_t own_heads) {
      return TensorSpec{.name = name,
                        .role = role,
                        .dtype = static_cast<DType>(values[dtype_]),
                        .rows = batch * length,
                        .columns = own_heads * d,
                        .batch = batch};
    };
    return q_.place(values, layout, tokens("q", Role::kInput, m, heads(values))) &&
           k_.place(values, layout, tokens("k", Role::kInput, n, values[kv_heads_])) &&
           v_.place(values, layout, tokens("v", Role::kInput, n, values[kv_heads_])) &&
           out_.place(values, layout, tokens("out", Role::kOutput, m, heads(values)));
  }

  void generate(const Case& values, Source source, Images images) const override {
    const int64_t family = values[family_];
    const auto [m, n, d] = std::array{values[m_], keys(values), values[d_]};
    // Times the scale and d, this is 1 or so.
    const float unit = std::ldexp(1.0F, -std::ilogb(static_cast<float>(d)) / 2);
    generate_rows(images[1], [&](int64_t i, Row& row) {
      source.fork(1).fork(i).reals(span_of(row), 0);
      if (family == kPeaked) row = row.sign();
      const int64_t step = i % n * 128 / n;
      if (family == kRising) row = row / 8 + static_cast<float>(step) * unit;
      if (family == kFalling) row = row / 8 - 128 * unit;
    });
    generate_rows(images[0], [&](int64_t i, Row& row) {
      const Source own = source.fork(0).fork(i);
      own.reals(span_of(row), 0);
      if (family == kUniform) row = 0;
      if (family == kRising || family == kFalling) row = row / 8 + 1;
      if (family != kPeaked) return;
      const int64_t way = own.below(4);
      const int64_t edge = values[causal_] != 0 ? i % m + n - m : n - 1;
      Row key;
      read_before(images[1], i / m * n + (way < 2 ? std::min(edge + way, n - 1) : own.fork(0).below(n)), key);
      for (int64_t head = 0; head < heads(values); ++head)
        row.segment(head * d, d) = key.segment(head / values[group_] * d, d) * (16 * unit);
    });
    generate_rows(images[2], [&](int64_t i, Row& row) {
      source.fork(2).fork(i).reals(span_of(row), 1);
      for (int64_t j = 0; family == kUniform && j < row.size(); ++j) row[j] *= (n - 1 - i % n) % d == j % d ? 16 : 0;
    });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    const DType dtype = images[0].spec.dtype;
    const auto [m, n, d] = std::array{values[m_], keys(values), values[d_]};
    const double narrow_unit = dtype != DType::kF32 ? std::ldexp(contracts.truncation ? 2 : 1, -format(dtype).precision)
                                                    : (contracts.tf32 ? 0x1p-9 : 0);
    // What a probability loses among the subnormals, or when it is flushed.
    const double floor =
        format(dtype).min_normal * (dtype == DType::kF16 && !contracts.flushed_subnormals ? 0x1p-10 : 1);
    const int64_t parts = values[batch_] * heads(values);
    return judge_rows(parts, m * n * 8, [&](int64_t begin, int64_t end) -> std::optional<Mismatch> {
      const Arithmetic arithmetic(dtype, contracts);
      Bounds bounds(contracts);
      std::array<Matrix, 3> inputs;
      for (int64_t part = begin; part < end; ++part) {
        const auto [sequence, index] = std::div(part, heads(values));
        for (int i = 0; i < 3 && (part == begin || index == 0); ++i) inputs[i] = read_sequence(images[i], sequence);
        const int64_t shared = index / values[group_] * d;
        const Head head(inputs[0].middleCols(index * d, d), inputs[1].middleCols(shared, d),
                        inputs[2].middleCols(shared, d), scale(values), values[causal_] != 0, narrow_unit, floor);
        // The sum of the probabilities, with a rescaling of five roundings for each term.
        const Pack total = Pack::sum(1, 1, 3 * n, 0);
        for (int64_t i = 0; i < m; ++i) {
          bounds.set(d, [&](Chunk at) {
            const simd::F64 width = at.wide(head.width.row(i));
            return Pack::sum(at.wide(head.out.row(i)), at.wide(head.magnitude.row(i)), 3 * n, 0) / total +
                   Pack::between({-width, width});
          });
          if (auto mismatch = bounds.check(images[3], sequence * m + i, index * d)) return mismatch;
        }
      }
      return std::nullopt;
    });
  }

 private:
  [[nodiscard]] int64_t heads(const Case& values) const { return values[kv_heads_] * values[group_]; }
  [[nodiscard]] int64_t keys(const Case& values) const { return values[n_.value_or(m_)]; }
  [[nodiscard]] float scale(const Case& values) const { return 1 / std::sqrt(static_cast<float>(values[d_])); }

  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t batch_ = domain_.size("batch", 1, 3, 1 << 10);
  size_t kv_heads_ = domain_.size("kv_heads", 1, 4, 1 << 8);
  size_t group_ = domain_.allows("grouped", "query heads that share keys (.grouped)")
                      ? domain_.size("group", 1, 8, 1 << 8)
                      : domain_.number("group", {1});
  size_t m_ = domain_.size("m", 1, 512, 1 << 14);
  std::optional<size_t> n_ =
      optional_size(domain_, "cross", "more or fewer keys than queries (.cross)", "n", 1, 512, 1 << 14);
  size_t d_ = domain_.size("d", 1, 128, 1 << 10);
  size_t causal_ = option_parameter(domain_, "causal", "a causal mask (.causal)");
  Placement q_{domain_, "q"};
  Placement k_{domain_, "k"};
  Placement v_{domain_, "v"};
  Placement out_{domain_, "out"};
  size_t family_ = family_parameter(domain_, {"peaked", "reals", "uniform", "rising", "falling"});
};

const OpRegistration kRegistration("Attention", construct<Attention>);

}  // namespace
}  // namespace wavefuzz
