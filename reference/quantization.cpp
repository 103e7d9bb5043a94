#include "reference/quantization.h"

#include <cmath>
#include <numeric>

namespace wavefuzz {
namespace {

/// The ways in common use to choose a power of two for a group's largest magnitude.
enum class ScaleRule : uint8_t {
  kCeiling,  ///< The least under which nothing saturates.
  kFloor,    ///< OCP Microscaling: the largest magnitude's exponent, less the format's.
  kEven,     ///< The same, after the largest magnitude is rounded to the format's precision.
};

float power_scale(double amax, double largest_code, const Format& codes, ScaleRule rule) {
  if (amax == 0) return 0;
  if (rule == ScaleRule::kCeiling) return std::exp2(static_cast<float>(std::ceil(std::log2(amax / largest_code))));
  if (rule == ScaleRule::kEven) amax += std::ldexp(1, std::ilogb(amax) - codes.precision);
  return std::ldexp(1.0F, std::ilogb(amax) - std::ilogb(largest_code));
}

std::optional<Mismatch> check_scales(const Eigen::ArrayXd& least, const Eigen::ArrayXd& most, const Format& codes,
                                     const Image& scales, int64_t row, const Contracts& contracts) {
  const double largest_code = contracts.quant_max > 0 ? contracts.quant_max : codes.max;
  const Eigen::ArrayXd low = least.max(contracts.amax_floor) * (1 - 3 * kUnit);
  const Eigen::ArrayXd high = most.max(contracts.amax_floor) * (1 + 3 * kUnit);
  // A tolerance is about values, and reaches the scales through their bounds.
  const Contracts strict{.witness = contracts.witness};
  Bounds bounds(strict);
  const auto check = [&] {
    // Any finite scale will do for a group of zeros.
    bounds.low = (most == 0).select(0, bounds.low);
    bounds.high = (most == 0).select(format(scales.spec.dtype).max, bounds.high);
    return bounds.check(scales, row);
  };
  if (scales.spec.dtype != DType::kE8M0) {
    bounds.low = (low / largest_code).cast<float>();
    bounds.high = (high / largest_code).cast<float>();
    return check();
  }
  std::optional<Mismatch> closest;
  for (const ScaleRule rule : {ScaleRule::kCeiling, ScaleRule::kFloor, ScaleRule::kEven}) {
    const auto scale = [&](double amax) { return power_scale(amax, largest_code, codes, rule); };
    bounds.low = low.unaryExpr(scale);
    bounds.high = high.unaryExpr(scale);
    const auto mismatch = check();
    if (!mismatch) return std::nullopt;
    keep_closer(closest, *mismatch);
  }
  return closest;
}

}  // namespace

Quantization::Quantization(Domain& domain, const char* none)
    : space_(domain.space),
      codes_(type_parameter(
          domain, "quant",
          {DType::kInt8, DType::kFp8E4M3, DType::kFp8E4M3Fnuz, DType::kFp8E5M2, DType::kFp8E5M2Fnuz, DType::kFp4},
          none)),
      group_(domain.number("group", {0})),
      scale_type_(type_parameter(domain, "scale", {DType::kF32, DType::kE8M0})) {
  if (space_[codes_].fixed() && space_[codes_].simplest() == kOtherType)
    domain.leaves_out("quantized outputs (.quantized)");
}

bool Quantization::fit(Case& values, size_t n) const {
  if (!codes(values)) {
    for (const size_t index : {group_, scale_type_}) values[index] = space_[index].simplest();
  }
  return align(space_[n], values[n],
               std::lcm<int64_t>(std::max<int64_t>(group(values), 1), codes(values) == DType::kFp4 ? 2 : 1));
}

std::optional<DType> Quantization::codes(const Case& values) const {
  return values[codes_] != kOtherType ? std::optional(static_cast<DType>(values[codes_])) : std::nullopt;
}

TensorSpec Quantization::scales(const Case& values, int64_t m, int64_t n) const {
  return own_rows("scale", Role::kOutput, static_cast<DType>(values[scale_type_]), m,
                  group(values) > 0 ? n / group(values) : 1);
}

std::optional<Mismatch> check_quantized(Bounds& values, const Image& codes, const Image& scales, int64_t row,
                                        const Contracts& contracts) {
  const Format& code_format = format(codes.spec.dtype);
  const int64_t groups = scales.spec.columns;
  const int64_t group = codes.spec.columns / groups;
  Eigen::ArrayXd least(groups);
  Eigen::ArrayXd most(groups);
  for (int64_t g = 0; g < groups; ++g) {
    const auto low = values.low.segment(g * group, group);
    const auto high = values.high.segment(g * group, group);
    least[g] = std::max(low.max(-high).maxCoeff(), 0.0F) * (1 - contracts.relative_tolerance);
    most[g] = high.max(-low).maxCoeff() * (1 + contracts.relative_tolerance);
  }
  if (auto mismatch = check_scales(least, most, code_format, scales, row, contracts)) return mismatch;

  Row own_scales;
  read_after(scales, row, own_scales);
  // int8 has room for one more below zero.
  const float lowest = codes.spec.dtype == DType::kInt8 ? -128 : -code_format.max;
  const float limit = contracts.quant_max > 0 ? static_cast<float>(contracts.quant_max) : code_format.max;
  for (int64_t g = 0; g < groups; ++g) {
    auto low = values.low.segment(g * group, group);
    auto high = values.high.segment(g * group, group);
    if (own_scales[g] == 0) {
      low = lowest;
      high = code_format.max;
      continue;
    }
    const double inverse = 1.0 / own_scales[g];
    low =
        ((low.cast<double>() - low.abs().cast<double>() * (4 * kUnit)) * inverse).cast<float>().max(lowest).min(limit);
    high = ((high.cast<double>() + high.abs().cast<double>() * (4 * kUnit)) * inverse)
               .cast<float>()
               .max(-limit)
               .min(code_format.max);
  }
  return values.check(codes, row);
}

}  // namespace wavefuzz
