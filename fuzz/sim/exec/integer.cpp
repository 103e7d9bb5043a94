// Integer primitives. Narrower types are held zero-extended, and the decoder extends and masks around these.
#include <type_traits>

#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {
namespace {

/// Doubles divide 32-bit integers in SIMD. With a reciprocal that is a little too large, no exact quotient falls short
/// and no other reaches the next integer; and a divisor that all lanes share is inverted once. Inactive lanes hold
/// anything, so no divisor may trap.
template <class T>
[[gnu::always_inline]] inline Vec<T> divide(Vec<T> a, Vec<T> b) {
  b = b == 0 ? Vec<T>(1) : b;
  if constexpr (sizeof(T) == 8) {
    if (bits((a | b) >> 32) != 0) return each_lane([](T x, T y) { return x / y; }, a, b);
    return to<T>(divide<uint32_t>(to<uint32_t>(a), to<uint32_t>(b)));
  } else {
    return to<T>(to<double>(a) * ((1 + 0x1p-48) / to<double>(b)));
  }
}

template <class T>
[[gnu::always_inline]] inline Vec<T> divide_signed(Vec<T> a, Vec<T> b) {
  using Signed = std::make_signed_t<T>;
  if constexpr (sizeof(T) == 4) return as<T>(divide<Signed>(as<Signed>(a), as<Signed>(b)));
  const Vec<T> quotient = divide<T>(as<Signed>(a) < 0 ? -a : a, as<Signed>(b) < 0 ? -b : b);
  return as<Signed>(a ^ b) < 0 ? -quotient : quotient;
}

template <class T>
void add_width(PrimitiveTable& table, const std::string& type) {
  using U = Vec<T>;
  using S = Vec<std::make_signed_t<T>>;
  static constexpr T kBits = sizeof(T) * 8;
  // The hardware takes a shift's count modulo the width.
  static constexpr T kCount = kBits - 1;
  const auto row = [&](const char* name, auto function) { table.lanewise(name + type, function); };

  row("copy", [](U a) { return a; });
  row("select", [](U32 condition, U a, U b) -> U { return to<bool>(condition) ? a : b; });
  row("add", [](U a, U b) { return a + b; });
  row("sub", [](U a, U b) { return a - b; });
  row("mul", [](U a, U b) { return a * b; });
  row("mad", [](U a, U b, U c) { return a * b + c; });
  row("udiv", [](U a, U b) { return divide<T>(a, b); });
  row("urem", [](U a, U b) { return a - divide<T>(a, b) * b; });
  row("sdiv", [](U a, U b) { return divide_signed<T>(a, b); });
  row("srem", [](U a, U b) { return a - divide_signed<T>(a, b) * b; });
  row("and", [](U a, U b) { return a & b; });
  row("or", [](U a, U b) { return a | b; });
  row("xor", [](U a, U b) { return a ^ b; });
  row("shl", [](U a, U b) { return a << (b & kCount); });
  row("lshr", [](U a, U b) { return a >> (b & kCount); });
  row("ashr", [](S a, U b) { return a >> as<std::make_signed_t<T>>(b & kCount); });
  row("fshl", [](U a, U b, U c) { return (a << (c & kCount)) | (b >> T{1} >> (~c & kCount)); });
  row("fshr", [](U a, U b, U c) { return (a << T{1} << (~c & kCount)) | (b >> (c & kCount)); });
  row("umin", [](U a, U b) { return min(a, b); });
  row("umax", [](U a, U b) { return max(a, b); });
  row("smin", [](S a, S b) { return min(a, b); });
  row("smax", [](S a, S b) { return max(a, b); });
  row("abs", [](S a) { return __builtin_elementwise_abs(a); });
  row("uadd.sat", [](U a, U b) { return __builtin_elementwise_add_sat(a, b); });
  row("usub.sat", [](U a, U b) { return __builtin_elementwise_sub_sat(a, b); });
  row("sadd.sat", [](S a, S b) { return __builtin_elementwise_add_sat(a, b); });
  row("ssub.sat", [](S a, S b) { return __builtin_elementwise_sub_sat(a, b); });
  row("ctpop", [](U a) { return __builtin_elementwise_popcount(a); });
  row("bitreverse", [](U a) { return __builtin_elementwise_bitreverse(a); });
  row("ctlz", [](U a) { return __builtin_elementwise_clzg(a, U(kBits)); });
  row("cttz", [](U a) { return __builtin_elementwise_ctzg(a, U(kBits)); });
  row("bswap",
      [](U a) { return each_lane([](T x) { return static_cast<T>(__builtin_bswap64(x) >> (64 - kBits)); }, a); });

  row("eq", [](U a, U b) { return truth(a == b); });
  row("ne", [](U a, U b) { return truth(a != b); });
  row("ult", [](U a, U b) { return truth(a < b); });
  row("ule", [](U a, U b) { return truth(a <= b); });
  row("slt", [](S a, S b) { return truth(a < b); });
  row("sle", [](S a, S b) { return truth(a <= b); });
}

/// V_PERM_B32: each selector byte picks one of the eight bytes of {high, low}, a sign, zero or all ones.
uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors) {
  const uint64_t source = (uint64_t{high} << 32) | low;
  uint32_t out = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const uint32_t selector = (selectors >> shift) & 0xff;
    uint64_t byte = selector == 12 ? 0 : 0xff;
    if (selector < 8) byte = source >> (8 * selector);
    if (selector >= 8 && selector < 12) byte = -((source >> (16 * (selector - 8) + 15)) & 1);
    out |= (byte & 0xff) << shift;
  }
  return out;
}

}  // namespace

void add_integer_primitives(PrimitiveTable& table) {
  add_width<uint32_t>(table, ".i32");
  add_width<uint64_t>(table, ".i64");

  table.lanewise("ubfe.i32",
                 [](U32 a, U32 at, U32 width) { return (a >> (at & 31)) & ((U32(1) << (width & 31)) - 1); });
  table.lanewise("sbfe.i32", [](I32 a, I32 at, I32 width) -> I32 {
    const I32 spare = -width & 31;
    return (width & 31) == 0 ? I32(0) : as<int32_t>(as<uint32_t>(a >> (at & 31)) << as<uint32_t>(spare)) >> spare;
  });
  table.lanewise("shl_or.i32", [](U32 a, U32 by, U32 b) { return (a << (by & 31)) | b; });
  table.lanewise("perm.i32", [](U32 a, U32 b, U32 c) { return each_lane(permute_bytes, a, b, c); });
  table.lanewise("umulhi.i32", [](U32 a, U32 b) { return to<uint32_t>((to<uint64_t>(a) * to<uint64_t>(b)) >> 32); });
  table.lanewise("umulhi.i64", [](U64 a, U64 b) {
    return each_lane([](uint64_t x, uint64_t y) { return static_cast<uint64_t>((__uint128_t{x} * y) >> 64); }, a, b);
  });

  table.lanewise("zext", [](U32 a) { return to<uint64_t>(a); });
  table.lanewise("sext", [](I32 a) { return to<int64_t>(a); });
  table.lanewise("low", [](U64 a) { return to<uint32_t>(a); });
  table.lanewise("high", [](U64 a) { return to<uint32_t>(a >> 32); });
  table.lanewise("pair", [](U32 low, U32 high) { return to<uint64_t>(low) | (to<uint64_t>(high) << 32); });
  // A pointer plus a 32-bit index times a size.
  table.lanewise("index.signed", [](I32 index, I32 size, U64 base) {
    return base + as<uint64_t>(to<int64_t>(index) * to<int64_t>(size));
  });
  table.lanewise("index.unsigned",
                 [](U32 index, U32 size, U64 base) { return base + to<uint64_t>(index) * to<uint64_t>(size); });
}

}  // namespace wavefuzz::sim
