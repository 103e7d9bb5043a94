#include "reference/custom_tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavefuzz {
namespace {

using link::Use;

bool holds_indices(Use use) { return use == Use::kIndices || use == Use::kDistinctIndices || use == Use::kOffsets; }

/// The value of `dtype` that is nearest to `end` on the side of `direction`, or NaN.
float inward(double end, double direction, DType dtype) {
  const Format& type = format(dtype);
  const double step =
      type.min_normal == 0 ? 0.5 : std::ldexp(std::max<double>(std::abs(end), type.min_normal), -type.precision);
  for (int steps = 0; steps < 4; ++steps) {
    auto value = static_cast<float>(std::clamp<double>(end, -type.max - 1, type.max) + steps * step * direction);
    round_to(dtype, Rounding::kNearest, {&value, 1});
    if ((value - end) * direction >= 0) return value;
  }
  return NAN;
}

std::optional<DType> type_of(const Clause& clause, Use use) {
  if (clause.words[0].empty()) return holds_indices(use) ? std::optional(DType::kInt32) : std::nullopt;
  const Parameter types{.kind = Parameter::Kind::kChoice, .words = format_names()};
  const auto index = types.parse(clause.words[0]);
  const std::optional dtype = index ? std::optional(static_cast<DType>(*index)) : std::nullopt;
  if (holds_indices(use) ? dtype == DType::kInt32 || dtype == DType::kInt64 : dtype.has_value()) return dtype;
  throw bad_input(fmt::format("the target gives '{}' for the type of {}; the choices are {}", clause.words[0],
                              clause.name,
                              holds_indices(use) ? "int32, int64" : fmt::to_string(fmt::join(types.words, ", "))));
}

}  // namespace

CustomTensor::CustomTensor(const Clause& clause, std::span<const std::string> shape, std::span<const std::string> sizes,
                           Domain& domain)
    : name_(clause.name),
      use_(static_cast<Use>(clause.numbers[0])),
      low_(clause.numbers[1]),
      high_(clause.numbers[2]),
      dtype_(type_of(clause, use_)),
      bound_({&clause.words[1], 1}, sizes),
      rows_(shape.first(shape.size() - 1), sizes),
      columns_(shape.last(1), sizes),
      placement_(domain, name_, shape.size() == 1 ? Placement::Shape::kVector : Placement::Shape::kMatrix),
      is_vector_(shape.size() == 1) {
  if (name_ == "workspace") throw bad_input("a tensor cannot be named workspace; .workspace() declares that one");
  if (holds_indices(use_)) {
    if (has_range() || (use_ == Use::kOffsets && !std::isnan(low_)))
      throw bad_input(fmt::format("{} has its bound already, and takes no such range", name_));
    if (std::isnan(low_)) low_ = 0;
  } else if ((has_range() || !std::isnan(low_)) && (low_ > high_ || !std::isfinite(high_ - low_))) {
    throw bad_input(
        fmt::format("the values of {} cannot range from {} to {}; give .low and .high", name_, low_, high_));
  }
}

Role CustomTensor::role() const {
  if (use_ == Use::kOutput) return Role::kOutput;
  if (use_ == Use::kUpdated) return Role::kUpdated;
  return use_ == Use::kScratch ? Role::kScratch : Role::kInput;
}

bool CustomTensor::is_isolated(const std::optional<Extent>& independent_rows) const {
  // Diagnosis overwrites the other rows of isolated inputs, which must not happen to indices or lengths.
  const bool may_index = holds_indices(use_) || (has_range() && dtype_ && format(*dtype_).min_normal == 0);
  return !is_vector_ && !may_index && rows_ == independent_rows;
}

bool CustomTensor::lay_out(Case& values, DType case_type, const std::optional<Extent>& independent_rows,
                           Layout& layout) const {
  const double rows = rows_.of(layout.scalars);
  const double columns = columns_.of(layout.scalars);
  const double bound = bound_.of(layout.scalars);
  const DType dtype = dtype_.value_or(case_type);
  // Indices pass through fp32 on their way to the reference and to entries.
  if (std::max(rows, columns) > INT32_MAX || bound > kExactLimit) return false;
  const double choices = holds_indices(use_) ? bound - std::max(std::ceil(low_), 0.0) : 1;
  if (choices < (use_ == Use::kDistinctIndices ? rows * columns : 1) || (use_ == Use::kOffsets && columns < 2))
    return false;
  if (dtype == DType::kFp4 && std::fmod(columns, 2) != 0) return false;
  return placement_.place(values, layout,
                          {.name = name_.c_str(),
                           .role = role(),
                           .dtype = dtype,
                           .rows = static_cast<int64_t>(rows),
                           .columns = static_cast<int64_t>(columns),
                           .isolated = is_isolated(independent_rows)});
}

void CustomTensor::generate(CustomFamily family, Source source, const Scalars& scalars, const Image& image) const {
  const TensorSpec& spec = image.spec;
  if (!spec.is_generated()) return;
  if (holds_indices(use_)) return fill_indices(source, static_cast<int64_t>(bound_.of(scalars)), image);
  const bool has_nan = family == CustomFamily::kHostile && spec.isolated && !has_range() &&
                       format(spec.dtype).min_normal > 0 && format(spec.dtype).bits >= 16;
  for_rows(spec.rows, spec.columns, [&](int64_t begin, int64_t end) {
    Row row(spec.columns);
    for (int64_t i = begin; i < end; ++i) {
      fill_row(family, source.fork(i), spec.dtype, row);
      if (has_nan && i % 2 == 1) row = NAN;
      write_before(image, i, row);
    }
  });
}

void CustomTensor::fill_indices(Source source, int64_t bound, const Image& image) const {
  const auto first = static_cast<int64_t>(std::max(std::ceil(low_), 0.0));
  bound -= first;
  // Steps of a length that shares no factor with the bound meet no index twice.
  int64_t step = 1 + source.fork(0).below(bound);
  while (std::gcd(step, bound) != 1) ++step;
  const int64_t start = source.fork(1).below(2) == 0 ? bound - 1 : source.fork(2).below(bound);
  Row row(image.spec.columns);
  for (int64_t i = 0, at = 0; i < image.spec.rows; ++i) {
    for (float& index : row) {
      const Source own = source.fork(3).fork(at);
      const int64_t way = own.fork(0).below(8);
      index = static_cast<float>(use_ == Use::kDistinctIndices ? (start + at * step) % bound
                                 : way < 2                     ? way * (bound - 1)
                                                               : own.below(bound));
      index = way == 7 && low_ < 0 ? static_cast<float>(low_) : index + static_cast<float>(first);
      ++at;
    }
    if (use_ == Use::kOffsets) {
      row[0] = 0;
      row[1] = static_cast<float>(bound);
      std::ranges::sort(span_of(row));
    }
    write_before(image, i, row);
  }
}

void CustomTensor::fill_range(CustomFamily family, Source source, DType dtype, Row& row) const {
  const double high = has_range() ? high_ : std::min<double>(format(dtype).max, 255);
  const double low = has_range() ? low_ : (dtype == DType::kByte ? 0 : -high - 1);
  const auto [least, most] = std::array{inward(low, 1, dtype), inward(high, -1, dtype)};
  if (!(least <= most) || std::isinf(most - least))
    throw bad_input(
        fmt::format("{} is to range from {} to {}, which {} cannot hold", name_, low, high, format(dtype).name));
  const int bits = family == CustomFamily::kIntegers && format(dtype).min_normal > 0 ? 4 : 15;
  source.integers(span_of(row), 0, 1 << bits, -bits);
  row = (row.cast<double>() * (high - low) + low).cast<float>().max(least).min(most);
}

void CustomTensor::fill_row(CustomFamily family, Source source, DType dtype, Row& row) const {
  if (has_range() || format(dtype).min_normal == 0) return fill_range(family, source, dtype, row);
  if (family == CustomFamily::kIntegers) {
    source.integers(span_of(row), -31, 31, -3);
  } else {
    source.reals(span_of(row), family == CustomFamily::kLarge ? 6 : (family == CustomFamily::kSmall ? -8 : 1));
  }
  if (dtype == DType::kE8M0) {
    row = row.abs().max(0x1p-4F);
  } else if (family == CustomFamily::kSparse) {
    Row draws(row.size());
    source.fork(0).integers(span_of(draws), 0, static_cast<int>(std::clamp<int64_t>(row.size() / 8, 1, 1 << 15)), 0);
    // Tails are what kernels drop.
    draws[row.size() - 1] = 0;
    row = (draws == 0).select(row, 0);
  }
}

}  // namespace wavefuzz
