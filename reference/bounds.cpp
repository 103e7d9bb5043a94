#include "reference/bounds.h"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace wavefuzz {

int sum_precision(DType dtype, const Contracts& contracts) {
  if (!contracts.narrow_sums || dtype == DType::kF32 || format(dtype).min_normal == 0) return 24;
  return format(dtype == DType::kBf16 ? dtype : DType::kF16).precision;
}

void read_before(const Image& image, int64_t row, Row& values) {
  values.resize(image.spec.columns);
  decode(image.spec.dtype, image.row_before(row), span_of(values));
}

void read_after(const Image& image, int64_t row, Row& values) {
  values.resize(image.spec.columns);
  decode(image.spec.dtype, image.row_after(row), span_of(values));
}

void write_before(const Image& image, int64_t row, Row& values) {
  encode(image.spec.dtype, span_of(values), image.row_before(row));
}

void Bounds::multiply(const Row& factors) {
  spare_ = (low * factors).min(high * factors);
  high = (low * factors).max(high * factors);
  low.swap(spare_);
}

void Bounds::round(DType dtype) {
  const auto round_end = [&](Row& end, auto outer) {
    if (contracts_.truncation) {
      spare_ = end;
      round_to(dtype, Rounding::kTowardZero, span_of(spare_));
    }
    if (contracts_.flushed_subnormals) end = outer(end, (end.abs() < format(dtype).min_normal).select(0, end).eval());
    round_to(dtype, Rounding::kNearest, span_of(end));
    if (contracts_.truncation) end = outer(end, spare_);
  };
  round_end(low, [](const Row& a, const Row& b) -> Row { return a.min(b); });
  round_end(high, [](const Row& a, const Row& b) -> Row { return a.max(b); });
}

std::optional<Mismatch> Bounds::check(const Image& image, int64_t row, int64_t first_column) {
  if (contracts_.relative_tolerance > 0 || contracts_.absolute_tolerance > 0) {
    low -= low.abs() * contracts_.relative_tolerance + contracts_.absolute_tolerance;
    high += high.abs() * contracts_.relative_tolerance + contracts_.absolute_tolerance;
  }
  round(image.spec.dtype);
  const std::span unjudged(unbounded.data(), excuses_unbounded ? unbounded.size() : 0);
  for (const int64_t column : unjudged) low[column] = high[column] = NAN;
  if (contracts_.witness != nullptr &&
      contracts_.witness->excuses(image, row, first_column, span_of(low), span_of(high)))
    return std::nullopt;
  spare_.resize(low.size());
  const std::span actual = span_of(spare_);
  decode(image.spec.dtype, image.row_after(row) + bytes_of(image.spec.dtype, first_column), actual);
  const auto next_wrong = [&](int64_t from) {
    do {
      from = static_cast<int64_t>(first_outside(actual, low.data(), high.data(), from)) + 1;
    } while (std::ranges::binary_search(unjudged, from - 1));
    return from - 1;
  };
  int64_t at = next_wrong(0);
  if (at == low.size()) return std::nullopt;
  Mismatch mismatch{&image, row, first_column + at, 0, 0, actual[at], low[at], high[at]};
  for (; at < low.size(); at = next_wrong(at + 1)) {
    mismatch.last_column = first_column + at;
    ++mismatch.wrong;
  }
  return mismatch;
}

void keep_closer(std::optional<Mismatch>& kept, const Mismatch& other) {
  if (!kept || other.wrong < kept->wrong) kept = other;
}

void for_rows(int64_t rows, int64_t columns, const std::function<void(int64_t, int64_t)>& visit) {
  // Waking a thread costs about as much as judging this many elements.
  constexpr int64_t kPart = 1 << 17;
  const int64_t parts = std::min(rows, rows * columns / kPart);
  if (parts < 2) return visit(0, rows);
#pragma omp parallel for schedule(dynamic)
  for (int64_t part = 0; part < parts; ++part) visit(rows * part / parts, rows * (part + 1) / parts);
}

std::optional<Mismatch> judge_rows(int64_t rows, int64_t columns,
                                   const std::function<std::optional<Mismatch>(int64_t, int64_t)>& judge) {
  std::mutex mutex;
  std::optional<Mismatch> earliest;
  int64_t earliest_part = rows;
  for_rows(rows, columns, [&](int64_t begin, int64_t end) {
    const std::optional<Mismatch> mismatch = judge(begin, end);
    if (!mismatch) return;
    const std::scoped_lock lock(mutex);
    if (begin < earliest_part) std::tie(earliest, earliest_part) = std::tie(mismatch, begin);
  });
  return earliest;
}

}  // namespace wavefuzz
