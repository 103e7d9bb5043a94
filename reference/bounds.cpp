#include "reference/bounds.h"

#include <omp.h>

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

void round_ends(DType dtype, const Contracts& contracts, std::span<float> low, std::span<float> high) {
  using simd::F32;
  const Format& type = format(dtype);
  // Kernels saturate where the type has no infinity to overflow to.
  const bool saturates = type.bits <= 8 && type.min_normal > 0;
  const auto round = [&](F32 values, Rounding rounding) {
    round_to(dtype, rounding, {reinterpret_cast<float*>(&values), simd::kWidth});
    return values;
  };
  const auto round_end = [&](std::span<float> end, auto outer) {
    if (!saturates && !contracts.truncation && !contracts.flushed_subnormals)
      return round_to(dtype, Rounding::kNearest, end);
    for_chunks(std::ssize(end), [&](Chunk chunk) {
      F32 exact = chunk.of(end.data());
      if (saturates) exact = lanewise::min(lanewise::max(exact, -type.max), type.max);
      const F32 flushed = lanewise::abs(exact) < (contracts.flushed_subnormals ? type.min_normal : 0) ? F32(0) : exact;
      const F32 nearest = round(outer(exact, flushed), Rounding::kNearest);
      chunk.put(end.data(), contracts.truncation ? outer(nearest, round(exact, Rounding::kTowardZero)) : nearest);
    });
  };
  round_end(low, [](F32 a, F32 b) { return lanewise::min(a, b); });
  round_end(high, [](F32 a, F32 b) { return lanewise::max(a, b); });
}

void Bounds::around(const Eigen::Ref<const Eigen::ArrayXd>& value, const Eigen::Ref<const Eigen::ArrayXd>& half_width) {
  fill(value.size(), [&](Chunk chunk) { return ends_around(chunk.wide(value), chunk.wide(half_width)); });
}

void Bounds::multiply(const Row& factors) {
  fill(factors.size(), [&](Chunk chunk) {
    const simd::F32 one = chunk.of(low.data()) * chunk.of(factors.data());
    const simd::F32 other = chunk.of(high.data()) * chunk.of(factors.data());
    return std::array{lanewise::min(one, other), lanewise::max(one, other)};
  });
}

std::optional<Mismatch> Bounds::check(const Image& image, int64_t row, int64_t first_column) {
  if (contracts_.relative_tolerance > 0 || contracts_.absolute_tolerance > 0) {
    const auto slack = [&](const Row& end) {
      return end.isInf().select(0, end.abs() * contracts_.relative_tolerance + contracts_.absolute_tolerance);
    };
    low -= slack(low);
    high += slack(high);
  }
  const std::byte* stored = image.row_after(row) + bytes_of(image.spec.dtype, first_column);
  // Contracts only widen, so this settles nearly every row. Saturation narrows, where it keeps out an infinity.
  if (contracts_.witness == nullptr && image.spec.dtype != DType::kFp8E5M2 &&
      lies_between(image.spec.dtype, stored, span_of(low), high.data()))
    return std::nullopt;
  round(image.spec.dtype);
  if (contracts_.witness != nullptr &&
      contracts_.witness->excuses(image, row, first_column, span_of(low), span_of(high)))
    return std::nullopt;
  actual_.resize(low.size());
  const std::span actual = span_of(actual_);
  decode(image.spec.dtype, stored, actual);
  const auto next_wrong = [&](int64_t from) {
    do {
      from = static_cast<int64_t>(first_outside(actual, low.data(), high.data(), from)) + 1;
    } while (excuses_unbounded && from <= low.size() && std::isnan(low[from - 1]));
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
  if (parts < 2 || omp_get_max_threads() == 1) return visit(0, rows);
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
