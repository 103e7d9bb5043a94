// TopK:  the k largest values of each row, and their columns. Among equal values, any may be chosen.
#include <algorithm>
#include <numeric>

#include "reference/rows.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kReals,
  kTies,      ///< A few values, many times each.
  kNegative,  ///< Loses to padding that reads as zero.
  kRising,    ///< The largest are in the tail.
  kMasked,    ///< Has -inf, and k values or more that are finite.
};

/// By radix. Sorting by comparisons would take longer than the kernel does.
void sort_rising(Row& row) {
  constexpr int64_t kShort = 64;
  if (row.size() < kShort) return void(std::ranges::sort(span_of(row)));
  Row other(row.size());
  for (int shift = 0; shift < 32; shift += 8) {
    const auto digit = [&](float value) {
      const auto bits = std::bit_cast<int32_t>(value);
      return static_cast<uint8_t>((bits ^ ((bits >> 31) | INT32_MIN)) >> shift);
    };
    std::array<int, 256> places{};
    for (const float value : row) ++places[digit(value)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
    for (const float value : row) other[places[digit(value)]++] = value;
    row.swap(other);
  }
}

/// The `k` largest values, falling. It is quick if few reach `guess`, though at least `k`.
Row largest_of(const Row& row, int64_t k, float guess) {
  Row candidates(row.size());
  int64_t count = 0;
  for (const float value : row) {
    candidates[count] = value;
    count += value >= guess ? 1 : 0;
  }
  Row largest(k);
  const float* first = count >= k ? candidates.data() : row.data();
  std::partial_sort_copy(first, first + (count >= k ? count : row.size()), largest.begin(), largest.end(),
                         std::greater());
  return largest;
}

class TopK final : public Op {
 public:
  explicit TopK(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    values[k_] = std::min(values[k_], values[n_]);
    const auto [m, n, k] = std::array{values[m_], values[n_], values[k_]};
    layout.scalars.assign({{"m", m}, {"n", n}, {"k", k}});
    layout.products = m * n * k;
    return x_.place(values, layout, own_rows("x", Role::kInput, dtype, m, n)) &&
           values_.place(values, layout, own_rows("values", Role::kOutput, dtype, m, k)) &&
           indices_.place(values, layout,
                          own_rows("indices", Role::kOutput, static_cast<DType>(values[index_type_]), m, k));
  }

  void generate(const Case& values, Source source, Images images) const override {
    const int64_t family = values[family_];
    generate_rows(images[0], [&](int64_t i, Row& row) {
      const Source own = source.fork(i);
      if (family == kTies) return own.integers(span_of(row), -2, static_cast<int>(own.below(5)) - 2, 0);
      own.reals(span_of(row), 1);
      if (family == kNegative) row = -row.abs() * (own.below(2) == 0 ? 1 : 8192);
      if (family == kRising) sort_rising(row);
      auto maskable = row.head(row.size() - values[k_]);
      if (family == kMasked) maskable = (maskable < 1).select(-INFINITY, maskable);
    });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    return judge_rows(values[m_], values[n_], [&](int64_t begin, int64_t end) {
      std::optional<Mismatch> mismatch;
      for (int64_t row = begin; row < end && !mismatch; ++row) mismatch = judge_row(images, row, contracts);
      return mismatch;
    });
  }

  [[nodiscard]] std::string explain(const Case& /*values*/, Source /*source*/, Images images,
                                    const Mismatch& mismatch) const override {
    if (mismatch.image != &images[2]) return "";
    Row chosen;
    read_after(images[2], mismatch.row, chosen);
    if ((chosen.head(mismatch.column) == mismatch.actual).any()) return "The row names that column twice";
    return "That column does not hold the value beside it";
  }

 private:
  [[nodiscard]] std::optional<Mismatch> judge_row(Images images, int64_t row, const Contracts& contracts) const {
    Row x;
    Row found;
    Row chosen;
    read_before(images[0], row, x);
    read_after(images[1], row, found);
    read_after(images[2], row, chosen);
    const int64_t k = found.size();
    const Row largest = largest_of(x, k, found.minCoeff());

    // In any order, a value is right if it takes up one of the largest. The others should be those that are left.
    Bounds bounds(contracts);
    bounds.exactly(sorted_ ? largest : arranged_like(found, largest));
    if (auto mismatch = bounds.check(images[1], row)) return mismatch;

    // So is a column that holds the value beside it, and is not taken.
    Row columns = chosen;
    std::vector<int64_t> wrong;
    for (int64_t i = 0; i < k; ++i) {
      const bool fits =
          chosen[i] >= 0 && chosen[i] < static_cast<float>(x.size()) && x[static_cast<int64_t>(chosen[i])] == found[i];
      fits ? void(x[static_cast<int64_t>(chosen[i])] = NAN) : wrong.push_back(i);
    }
    for (const int64_t i : wrong) {
      const int64_t column = std::min(std::ranges::find(x, found[i]) - x.begin(), x.size() - 1);
      x[column] = NAN;
      columns[i] = static_cast<float>(column);
    }
    const Contracts strict{.witness = contracts.witness};
    Bounds exact(strict);
    exact.exactly(columns);
    return exact.check(images[2], row);
  }

  static Row arranged_like(Row found, const Row& largest) {
    std::vector<bool> taken(largest.size());
    std::vector<int64_t> wrong;
    for (int64_t i = 0; i < found.size(); ++i) {
      int64_t at = std::ranges::lower_bound(largest, found[i], std::greater()) - largest.begin();
      while (at < largest.size() && taken[at]) ++at;
      at < largest.size() && largest[at] == found[i] ? void(taken[at] = true) : wrong.push_back(i);
    }
    auto left = taken.begin();
    for (const int64_t i : wrong) {
      left = std::find(left, taken.end(), false);
      found[i] = largest[left++ - taken.begin()];
    }
    return found;
  }

  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t n_ = domain_.size("n", 1, 8192, 1 << 24);
  size_t k_ = domain_.size("k", 1, 64, 1 << 24);
  bool sorted_ = domain_.allows("sorted", "the order of the results (.sorted)");
  size_t index_type_ = type_parameter(domain_, "index_dtype", kIndexTypes);
  Placement x_{domain_, "x"};
  Placement values_{domain_, "values"};
  Placement indices_{domain_, "indices"};
  size_t family_ = family_parameter(domain_, {"reals", "ties", "negative", "rising", "masked"});
};

const OpRegistration kRegistration("TopK", construct<TopK>);

}  // namespace
}  // namespace wavefuzz
