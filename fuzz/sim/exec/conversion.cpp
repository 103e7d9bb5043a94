// Conversions between number formats.
#include <limits>

#include "fuzz/sim/exec/lanes.h"
#include "reference/minifloat.h"

namespace wavefuzz::sim {
namespace {

template <Minifloat F>
void add_format(PrimitiveTable& table, const std::string& name) {
  // Widening takes a bit position, so that an element of a packed word needs no separate extraction.
  table.lanewise("widen." + name, [](U32 word, U32 at) { return widen<F>(word >> (at & 31)); });
  table.lanewise("narrow." + name, [](F32 a) { return narrow<F>(a); });
}

/// The hardware saturates, and turns NaN into zero.
template <class To, class From>
[[gnu::always_inline]] inline Vec<To> saturate(Vec<From> a) {
  constexpr To kMax = std::numeric_limits<To>::max();
  constexpr From kPast = From{2} * static_cast<From>((kMax >> 1) + 1);
  const auto over = a >= kPast;
  const Vec<From> inside =
      (over | (a != a)) ? Vec<From>(0) : max(a, Vec<From>(static_cast<From>(std::numeric_limits<To>::min())));
  return to<bool>(over) ? Vec<To>(kMax) : to<To>(inside);
}

template <class Float, class Int>
void add_pair(PrimitiveTable& table, const std::string& real, const std::string& whole) {
  table.lanewise(real + ".to." + whole, [](Vec<Float> a) { return saturate<Int, Float>(a); });
  table.lanewise(whole + ".to." + real, [](Vec<Int> a) { return to<Float>(a); });
}

template <class Float>
void add_pairs(PrimitiveTable& table, const std::string& real) {
  add_pair<Float, int32_t>(table, real, "s32");
  add_pair<Float, uint32_t>(table, real, "u32");
  add_pair<Float, int64_t>(table, real, "s64");
  add_pair<Float, uint64_t>(table, real, "u64");
}

}  // namespace

void add_conversion_primitives(PrimitiveTable& table) {
  add_format<kHalf>(table, "f16");
  add_format<kBfloat>(table, "bf16");
  add_format<kE4M3>(table, "e4m3");
  add_format<kE5M2>(table, "e5m2");
  add_format<kE4M3Fnuz>(table, "e4m3fnuz");
  add_format<kE5M2Fnuz>(table, "e5m2fnuz");
  add_format<Minifloat{2, 3, 1, Minifloat::Specials::kNone}>(table, "e2m3");
  add_format<Minifloat{3, 2, 3, Minifloat::Specials::kNone}>(table, "e3m2");
  add_format<kE2M1>(table, "e2m1");
  add_pairs<float>(table, "f32");
  add_pairs<double>(table, "f64");

  table.lanewise("f32.to.f64", [](F32 a) { return to<double>(a); });
  table.lanewise("f64.to.f32", [](F64 a) { return to<float>(a); });
  // Rounds to odd, after which a second rounding to a narrower format gives what one rounding would.
  table.lanewise("f64.to.f32.odd", [](F64 a) {
    const F32 nearest = to<float>(a);
    const F64 back = to<double>(nearest);
    const U32 away = truth(__builtin_elementwise_abs(back) > __builtin_elementwise_abs(a));
    return (as<uint32_t>(nearest) - away) | truth((back < a) | (back > a));
  });
  table.lanewise("narrow.f16.toward_zero", [](F32 a) {
    const U32 nearest = narrow<kHalf>(a);
    return nearest - truth(__builtin_elementwise_abs(widen<kHalf>(nearest)) > __builtin_elementwise_abs(a));
  });
}

}  // namespace wavefuzz::sim
