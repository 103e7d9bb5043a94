#include "reference/rows.h"

#include <cmath>

#include "reference/arithmetic.h"

namespace wavefuzz {

void generate_rows(const Image& image, const std::function<void(int64_t, Row&)>& fill) {
  for_rows(image.spec.rows, image.spec.columns, [&](int64_t begin, int64_t end) {
    Row row(image.spec.columns);
    for (int64_t i = begin; i < end; ++i) {
      fill(i, row);
      write_before(image, i, row);
    }
  });
}

void fill_hostile(Source source, const Image& image, int64_t index, Row& row) {
  if (index % 2 == source.below(2) && image.spec.rows > 1) row = source.fork(index).below(2) == 0 ? NAN : INFINITY;
}

std::optional<Mismatch> judge_each_row(
    const Image& input, const Contracts& contracts,
    const std::function<std::optional<Mismatch>(int64_t, const Row&, Bounds&)>& judge) {
  return judge_rows(input.spec.rows, input.spec.columns, [&](int64_t begin, int64_t end) {
    const Arithmetic arithmetic(input.spec.dtype, contracts);
    Bounds bounds(contracts);
    Row values;
    std::optional<Mismatch> mismatch;
    for (int64_t row = begin; row < end && !mismatch; ++row) {
      read_before(input, row, values);
      if (std::isfinite(values[0])) mismatch = judge(row, values, bounds);
    }
    return mismatch;
  });
}

Epsilon::Epsilon(Domain& domain) {
  const Domain::Words words{"1e-05", "1e-06", "0.001", "1e-08", "1e-12"};
  index_ = domain.word("eps", words, words, {words.begin(), words.begin() + 3});
}

float Epsilon::of(const Case& values) const { return std::array{1e-5F, 1e-6F, 1e-3F, 1e-8F, 1e-12F}[values[index_]]; }

}  // namespace wavefuzz
