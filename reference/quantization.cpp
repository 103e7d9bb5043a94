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

std::optional<Mismatch> QuantizedJudge::check_scales(const Format& codes, const Image& scales, int64_t row) {
  const double largest_code = contracts_.quant_max > 0 ? contracts_.quant_max : codes.max;
  const auto check = [&](auto scale) {
    for (Row* end : {&scale_bounds_.low, &scale_bounds_.high}) end->resize(most_.size());
    for (int64_t g = 0; g < most_.size(); ++g) {
      // Any finite scale will do for a group of zeros.
      const bool zeros = most_[g] == 0;
      scale_bounds_.low[g] = zeros ? 0 : scale(std::max(least_[g], contracts_.amax_floor) * (1 - 3 * kUnit));
      scale_bounds_.high[g] =
          zeros ? format(scales.spec.dtype).max : scale(std::max(most_[g], contracts_.amax_floor) * (1 + 3 * kUnit));
    }
    return scale_bounds_.check(scales, row);
  };
  if (scales.spec.dtype != DType::kE8M0)
    return check([&](double amax) { return static_cast<float>(amax / largest_code); });
  return scale_rules_.explain([&](int rule) {
    return check([&](double amax) { return power_scale(amax, largest_code, codes, static_cast<ScaleRule>(rule)); });
  });
}

std::optional<Mismatch> QuantizedJudge::check(Bounds& values, const Image& codes, const Image& scales, int64_t row) {
  using lanewise::max;
  using lanewise::min;
  const Format& code_format = format(codes.spec.dtype);
  const int64_t groups = scales.spec.columns;
  const int64_t group = codes.spec.columns / groups;
  least_.resize(groups);
  most_.resize(groups);
  for (int64_t g = 0; g < groups; ++g) {
    simd::F32 least = 0;
    simd::F32 most = 0;
    for_chunks(group, [&](Chunk at) {
      const auto [low, high] = std::array{at.of(&values.low[g * group]), at.of(&values.high[g * group])};
      least = max(least, max(low, -high));
      most = max(most, max(high, -low));
    });
    least_[g] = __builtin_reduce_max(least) * (1 - contracts_.relative_tolerance);
    most_[g] = __builtin_reduce_max(most) * (1 + contracts_.relative_tolerance);
  }
  if (auto mismatch = check_scales(code_format, scales, row)) return mismatch;

  read_after(scales, row, own_scales_);
  // int8 has room for one more below zero.
  const float lowest = codes.spec.dtype == DType::kInt8 ? -128 : -code_format.max;
  const float limit = contracts_.quant_max > 0 ? static_cast<float>(contracts_.quant_max) : code_format.max;
  for (int64_t g = 0; g < groups; ++g) {
    auto low = values.low.segment(g * group, group);
    auto high = values.high.segment(g * group, group);
    if (own_scales_[g] == 0) {
      low = lowest;
      high = code_format.max;
      continue;
    }
    const auto code = [inverse = 1.0 / own_scales_[g]](simd::F64 end, double outward) {
      return simd::to<float>((end + lanewise::abs(end) * (outward * 4 * kUnit)) * inverse);
    };
    for_chunks(group, [&](Chunk at) {
      at.put(low.data(), min(max(code(at.wide(low), -1), lowest), limit));
      at.put(high.data(), min(max(code(at.wide(high), 1), -limit), code_format.max));
    });
  }
  return values.check(codes, row);
}

}  // namespace wavefuzz
