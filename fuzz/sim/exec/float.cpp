// Floating-point primitives in fp32 and fp64; the decoder widens narrower types around them. Where the hardware
// approximates (reciprocals, roots, exp, log), these give a result at least as close.
#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>

#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {
namespace {

/// llvm.is.fpclass and V_CMP_CLASS number the classes alike.
template <class T>
uint32_t class_bit(T x) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  if (std::isnan(x)) return ((std::bit_cast<Bits>(x) >> (std::numeric_limits<T>::digits - 2)) & 1) != 0 ? 2 : 1;
  int from_zero = 2;
  if (x == 0) from_zero = 0;
  if (std::fpclassify(x) == FP_SUBNORMAL) from_zero = 1;
  if (std::isinf(x)) from_zero = 3;
  return 1U << (std::signbit(x) ? 5 - from_zero : 6 + from_zero);
}

/// 2^(x * `per_unit`). With `per_unit` 1 it is within 0.9 ulp, where V_EXP_F32 has 1. Otherwise the product is split
/// into two floats, as in the back end's own expansion.
[[gnu::always_inline]] inline F32 power_of_two(F32 x, double per_unit) {
  const auto fma = [](F32 a, F32 b, F32 c) { return __builtin_elementwise_fma(a, b, c); };
  const auto high = static_cast<float>(per_unit);
  const F32 clamped = min(max(x, F32(-160 / high)), F32(160 / high));
  // The sum's low bits are the nearest integer.
  constexpr float kRounder = 0x1.8p23F;
  const F32 rounded = fma(clamped, high, kRounder);
  F32 r = clamped - (rounded - kRounder);
  if (per_unit != 1) r = fma(clamped, static_cast<float>(per_unit - high), fma(clamped, high, kRounder - rounded));
  F32 series = 0x1.416b5ep-13F;
  for (const float term : {0x1.5f083p-10F, 0x1.3b2dep-7F, 0x1.c6af7cp-5F, 0x1.ebfbdcp-3F, 0x1.62e430p-1F, 1.0F})
    series = fma(series, r, term);
  // In two steps, so that only the last can round.
  const I32 whole = as<int32_t>(rounded) - std::bit_cast<int32_t>(kRounder);
  const F32 result =
      as<float>(as<int32_t>(series) + ((whole >> 1) << 23)) * as<float>((whole - (whole >> 1) + 127) << 23);
  return x != x ? x : result;
}

/// V_TRIG_PREOP_F64: one of the 53-bit pieces of 2/pi that matter in reducing `x`, as LLVM folds it
/// (AMDGPUInstCombineIntrinsic.cpp).
double piece_of_two_over_pi(double x, uint32_t piece) {
  static constexpr std::array<uint64_t, 19> kFraction{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  const auto exponent = static_cast<int>((std::bit_cast<uint64_t>(x) >> 52) & 0x7ff);
  const int skipped = static_cast<int>(piece & 31) * 53 + std::max(exponent - 1077, 0);
  if (skipped / 64 + 1 >= std::ssize(kFraction)) return 0;
  const __uint128_t window = (__uint128_t{kFraction[skipped / 64]} << 64) | kFraction[skipped / 64 + 1];
  return std::ldexp(static_cast<double>(static_cast<uint64_t>((window << (skipped % 64)) >> 75)),
                    -53 - skipped + (exponent >= 1968 ? 128 : 0));
}

template <class T>
void add_width(PrimitiveTable& table, const std::string& type) {
  using F = Vec<T>;
  const auto row = [&](const char* name, auto function) { table.lanewise(name + type, function); };
  const auto scalar_row = [&]<class Scalar>(const char* name, Scalar) {
    row(name, [](F a) { return each_lane(Scalar{}, a); });
  };

  row("fadd", [](F a, F b) { return a + b; });
  row("fsub", [](F a, F b) { return a - b; });
  row("fmul", [](F a, F b) { return a * b; });
  row("fdiv", [](F a, F b) { return a / b; });
  row("frem", [](F a, F b) { return each_lane([](T x, T y) { return std::fmod(x, y); }, a, b); });
  row("fma", [](F a, F b, F c) { return __builtin_elementwise_fma(a, b, c); });
  row("fneg", [](F a) { return -a; });
  row("fabs", [](F a) { return __builtin_elementwise_abs(a); });
  row("copysign", [](F a, F b) { return __builtin_elementwise_copysign(a, b); });
  row("canonicalize", [](F a) { return a; });
  row("minnum", [](F a, F b) { return __builtin_elementwise_minimumnum(a, b); });
  row("maxnum", [](F a, F b) { return __builtin_elementwise_maximumnum(a, b); });
  row("minimum", [](F a, F b) { return __builtin_elementwise_minimum(a, b); });
  row("maximum", [](F a, F b) { return __builtin_elementwise_maximum(a, b); });
  // V_MED3_F32 gives the minimum when an operand is NaN.
  row("fmed3", [](F a, F b, F c) -> F {
    const F low = __builtin_elementwise_minimumnum(a, b);
    return ((a != a) | (b != b) | (c != c)) ? __builtin_elementwise_minimumnum(low, c) : max(low, min(max(a, b), c));
  });
  row("floor", [](F a) { return __builtin_elementwise_floor(a); });
  row("ceil", [](F a) { return __builtin_elementwise_ceil(a); });
  row("trunc", [](F a) { return __builtin_elementwise_trunc(a); });
  row("round", [](F a) { return __builtin_elementwise_round(a); });
  row("roundeven", [](F a) { return __builtin_elementwise_roundeven(a); });
  row("fract", [](F a) -> F {
    const F part = a - __builtin_elementwise_floor(a);
    return part >= 1 ? F(1 - std::numeric_limits<T>::epsilon() / 2) : part;
  });
  row("sqrt", [](F a) { return __builtin_elementwise_sqrt(a); });
  row("rcp", [](F a) { return 1 / a; });
  row("rsq", [](F a) { return to<T>(1 / __builtin_elementwise_sqrt(to<double>(a))); });
  row("pow", [](F a, F b) { return each_lane([](T x, T y) { return std::pow(x, y); }, a, b); });
  row("ldexp", [](F a, I32 b) { return each_lane([](T x, int y) { return std::ldexp(x, y); }, a, b); });
  row("frexp.exp", [](F a) {
    return to<int32_t>(each_lane([](T x) { return std::isfinite(x) && x != 0 ? std::logb(x) + 1 : 0; }, a));
  });
  scalar_row("frexp.mant", [](T x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
  });
  scalar_row("log", [](T x) { return std::log(x); });
  scalar_row("log2", [](T x) { return std::log2(x); });
  scalar_row("log10", [](T x) { return std::log10(x); });
  scalar_row("sin", [](T x) { return std::sin(x); });
  scalar_row("cos", [](T x) { return std::cos(x); });
  // V_SIN and V_COS take whole turns.
  scalar_row("sin.turns", [](T x) { return static_cast<T>(std::sin(2 * std::numbers::pi * std::remainder(x, 1))); });
  scalar_row("cos.turns", [](T x) { return static_cast<T>(std::cos(2 * std::numbers::pi * std::remainder(x, 1))); });

  row("oeq", [](F a, F b) { return truth(a == b); });
  row("olt", [](F a, F b) { return truth(a < b); });
  row("ole", [](F a, F b) { return truth(a <= b); });
  row("one", [](F a, F b) { return truth((a < b) | (a > b)); });
  row("ord", [](F a, F b) { return truth((a == a) & (b == b)); });
  row("class", [](F a, U32 classes) {
    return truth(each_lane([](uint32_t c, T x) { return c & class_bit(x); }, classes, a) != 0);
  });
}

}  // namespace

void add_float_primitives(PrimitiveTable& table) {
  add_width<float>(table, ".f32");
  add_width<double>(table, ".f64");
  table.lanewise("trig.preop.f64", [](F64 a, U32 piece) { return each_lane(piece_of_two_over_pi, a, piece); });
  table.lanewise("exp2.f32", [](F32 a) { return power_of_two(a, 1); });
  table.lanewise("exp.f32", [](F32 a) { return power_of_two(a, std::numbers::log2e); });
  table.lanewise("exp10.f32", [](F32 a) { return power_of_two(a, std::numbers::ln10 / std::numbers::ln2); });
}

}  // namespace wavefuzz::sim
