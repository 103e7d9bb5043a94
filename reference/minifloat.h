// Floating-point formats narrower than fp32, described by their fields so that one rounding routine serves them all.
// fp8 follows the OCP 8-bit Floating Point Specification and AMD's FNUZ variants; fp4 follows OCP Microscaling (MX).
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "reference/simd.h"

namespace wavefuzz {

struct Minifloat {
  enum class Specials : uint8_t {
    kIeee,     ///< The top exponent holds infinity and NaN.
    kTopNan,   ///< No infinity; all ones is NaN.
    kSignNan,  ///< No infinity and no negative zero, whose code is NaN.
    kNone,
  };
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  [[nodiscard]] constexpr uint32_t sign_bit() const { return 1U << (exponent_bits + mantissa_bits); }
  [[nodiscard]] constexpr uint32_t max_code() const {
    if (specials == Specials::kIeee) return sign_bit() - (1U << mantissa_bits) - 1;
    return sign_bit() - (specials == Specials::kTopNan ? 2 : 1);
  }
  [[nodiscard]] constexpr uint32_t nan_code() const {
    return specials == Specials::kSignNan ? sign_bit() : sign_bit() - 1;
  }
  /// What turns a code, shifted to fp32's mantissa width, into fp32's exponent.
  [[nodiscard]] constexpr uint32_t rebias() const { return static_cast<uint32_t>(127 - bias) << 23; }
  [[nodiscard]] constexpr float max() const {
    return std::bit_cast<float>((max_code() << (23 - mantissa_bits)) + rebias());
  }
  [[nodiscard]] constexpr float min_normal() const { return std::bit_cast<float>(rebias() + (1U << 23)); }
  /// The fp32 number whose last place is this format's subnormal step.
  [[nodiscard]] constexpr float subnormal_anchor() const {
    return std::bit_cast<float>(rebias() + (static_cast<uint32_t>(24 - mantissa_bits) << 23));
  }
};

inline constexpr Minifloat kHalf{5, 10, 15, Minifloat::Specials::kIeee};
inline constexpr Minifloat kBfloat{8, 7, 127, Minifloat::Specials::kIeee};
inline constexpr Minifloat kE4M3{4, 3, 7, Minifloat::Specials::kTopNan};
inline constexpr Minifloat kE5M2{5, 2, 15, Minifloat::Specials::kIeee};
inline constexpr Minifloat kE4M3Fnuz{4, 3, 8, Minifloat::Specials::kSignNan};
inline constexpr Minifloat kE5M2Fnuz{5, 2, 16, Minifloat::Specials::kSignNan};
inline constexpr Minifloat kE2M1{2, 1, 1, Minifloat::Specials::kNone};

/// The values of `codes`, whose bits above the format are ignored.
template <Minifloat F>
[[gnu::always_inline]] inline simd::F32 widen(simd::U32 codes) {
  using namespace simd;
  if constexpr (F.exponent_bits == 8) {
    return as<float>(codes << 16);
#ifdef __F16C__
  } else if constexpr (F.mantissa_bits == 10) {
    return to<float>(as<_Float16>(to<uint16_t>(codes)));
#endif
  } else {
    constexpr uint32_t kInfinity = 0x7f800000;
    constexpr uint32_t kNan = 0x7fc00000;
    const U32 magnitude = codes & (F.sign_bit() - 1);
    const U32 sign = (codes & F.sign_bit()) << (31 - F.exponent_bits - F.mantissa_bits);
    const F32 anchor = F.subnormal_anchor();
    const U32 subnormal = as<uint32_t>(as<float>(as<uint32_t>(anchor) + magnitude) - anchor);
    U32 out = magnitude < (1U << F.mantissa_bits) ? subnormal : (magnitude << (23 - F.mantissa_bits)) + F.rebias();
    out = magnitude > F.max_code() ? U32(kNan) : out;
    if constexpr (F.specials == Minifloat::Specials::kIeee) out = magnitude == F.max_code() + 1 ? U32(kInfinity) : out;
    if constexpr (F.specials == Minifloat::Specials::kSignNan) out = ((magnitude == 0) & (sign != 0)) ? U32(kNan) : out;
    return as<float>(out | sign);
  }
}

/// Rounds to nearest even. Overflow gives infinity, or NaN, or the largest value: the first that the format has.
template <Minifloat F>
[[gnu::always_inline]] inline simd::U32 narrow(simd::F32 values) {
  using namespace simd;
#ifdef __F16C__
  if constexpr (F.mantissa_bits == 10) return to<uint32_t>(as<uint16_t>(to<_Float16>(values)));
#endif
  constexpr int kDropped = 23 - F.mantissa_bits;
  const U32 magnitude = as<uint32_t>(values) & 0x7fffffff;
  U32 sign = (as<uint32_t>(values) >> (31 - F.exponent_bits - F.mantissa_bits)) & F.sign_bit();
  U32 code = (magnitude - F.rebias() + ((1U << (kDropped - 1)) - 1) + ((magnitude >> kDropped) & 1)) >> kDropped;
  if constexpr (F.exponent_bits != 8) {
    const F32 anchor = F.subnormal_anchor();
    const U32 subnormal = as<uint32_t>(as<float>(magnitude) + anchor) - as<uint32_t>(anchor);
    code = as<float>(magnitude) < F.min_normal() ? subnormal : code;
  }
  code = min(code, U32(F.specials == Minifloat::Specials::kNone ? F.max_code() : F.max_code() + 1));
  // An fp16 NaN keeps its payload, as with F16C, so that every processor gives the same bits.
  const U32 nan = F.mantissa_bits == 10 ? 0x7e00 | ((magnitude >> kDropped) & 0x3ff) : U32(F.nan_code());
  code = magnitude > 0x7f800000 ? nan : code;
  if constexpr (F.specials == Minifloat::Specials::kSignNan) sign = code == 0 ? U32(0) : sign;
  return code | sign;
}

}  // namespace wavefuzz
