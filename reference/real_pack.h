// The rules of `Real`, for N values at once: one behind the public scalar, and sixteen in the built-in references.
// They are interval arithmetic that also covers what a kernel is free to choose: the order of a sum, fused
// multiply-adds, multiplying out a bracket, and the fast forms of division and of the elementary functions.
//
// A rule works out its general case, and then replaces the lanes in which a special one holds.
#pragma once

#include <cmath>

#include "reference/arithmetic.h"
#include "reference/bounds.h"

namespace wavefuzz {

// Most of a rule folds away once the compiler sees what its operands are made of.
#pragma clang attribute push([[gnu::always_inline]], apply_to = function)

template <int N>
struct RealPack {
  using V [[clang::ext_vector_type(N)]] = double;
  using Floats [[clang::ext_vector_type(N)]] = float;
  using Counts [[clang::ext_vector_type(N)]] = int32_t;
  using Mask = decltype(V() < V());

  struct Ends {
    V low;
    V high;

    [[nodiscard]] V size() const { return lanewise::max(lanewise::abs(low), lanewise::abs(high)); }
    [[nodiscard]] Mask is_known() const { return low <= high; }
    [[nodiscard]] Mask is_bounded() const { return is_known() & ((low > -kInfinity) | (high < kInfinity)); }
    [[nodiscard]] Mask is_infinity() const { return (low == high) & (lanewise::abs(low) == kInfinity); }
  };

  // As the members of `Real` are.
  Ends open{0, 0};
  V magnitude = 0;
  Floats grain = INFINITY;
  Counts terms = 0;

  /// `value` in every lane.
  static RealPack of(const Real& value) {
    return {{value.low_, value.high_}, value.magnitude_, value.grain_, static_cast<int32_t>(value.terms_)};
  }
  [[nodiscard]] Real operator[](int lane) const {
    // Callers copy the result at once, which stalls if it was stored in pieces.
    using Words [[clang::ext_vector_type(4)]] = double;
    const std::array last{std::bit_cast<int32_t>(+grain[lane]), +terms[lane]};
    return std::bit_cast<Real>(Words{open.low[lane], open.high[lane], magnitude[lane], std::bit_cast<double>(last)});
  }

  /// The row's last value stands past its end too.
  static RealPack of(const Real* row, Chunk chunk) {
    RealPack pack;
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      const Real& value = row[chunk.at + std::min(lane, chunk.size() - 1)];
      pack.open.low[lane] = value.low_;
      pack.open.high[lane] = value.high_;
      pack.magnitude[lane] = value.magnitude_;
      pack.grain[lane] = value.grain_;
      pack.terms[lane] = static_cast<int32_t>(value.terms_);
    }
    return pack;
  }
  void put(Real* row, Chunk chunk) const {
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      if (lane < chunk.size()) row[chunk.at + lane] = (*this)[lane];
    }
  }

  static RealPack point(Floats values) {
    const Floats grain = lanewise::abs(values) < INFINITY ? lanewise::last_bit(values) : Floats(0);
    return {{wide(values), wide(values)}, lanewise::abs(wide(values)), grain, -(values != 0)};
  }
  static RealPack constant(V values) {
    RealPack result = point(narrow(values));
    if (const Mask rounds = wide(narrow(values)) != values; rarely(rounds))
      result.replace(rounds, inexact({values, values}, lanewise::abs(values), 1));
    return result;
  }
  /// Values of a tensor of `dtype`, as the contracts let a kernel see them.
  static RealPack input(Floats values, DType dtype) {
    const Contracts& contracts = Arithmetic::contracts();
    RealPack result = point(values);
    const V size = result.magnitude;
    if (contracts.tf32 && dtype == DType::kF32) result = inexact(result.open, size, 0x1p-10 / precision().unit);
    if (contracts.flushed_subnormals) result.replace(size < format(dtype).min_normal, hull(result, {}));
    return result;
  }
  static RealPack between(Ends given) {
    RealPack result{given, given.size(), 0, 1};
    if (!rarely(~(given.low < given.high))) return result;
    result.replace(~given.is_known(), undefined());
    result.replace(given.low == given.high, constant(given.low));
    return result;
  }
  /// See `Real::sum`.
  static RealPack sum(V value, V magnitude, int64_t terms, double grain) {
    // One term more stands for the rounding of the products.
    return {{value, value},
            magnitude,
            static_cast<float>(grain),
            static_cast<int32_t>(std::min<int64_t>(terms + 1, kMostTerms))};
  }
  static RealPack undefined() { return {{NAN, NAN}, NAN, 0, 1}; }
  static RealPack waived() { return {{NAN, NAN}, NAN, 0, 0}; }
  /// Off by `relative` roundings of its own size, and `absolute` roundings of 1.
  static RealPack approximate(Ends exact, V relative, V absolute) {
    const auto width = [&](V end) {
      return (relative * lanewise::abs(end) + absolute) * precision().unit + precision().tiny;
    };
    Ends result{exact.low - width(exact.low), exact.high + width(exact.high)};
    if (rarely(~(result.high - result.low < kInfinity))) {
      result = {lanewise::abs(exact.low) == kInfinity ? exact.low : result.low,
                lanewise::abs(exact.high) == kInfinity ? exact.high : result.high};
    }
    return between(result);
  }

  [[nodiscard]] Mask is_waived() const { return wide(terms == 0) & (open.low != open.low); }
  /// With what summing its terms adds.
  [[nodiscard]] Ends ends() const {
    if (!lanewise::any(terms > 1)) return open;
    Mask settled = wide(terms <= 1) | is_exact(magnitude, wide(grain));
    if (rarely(magnitude == kInfinity)) settled |= open.is_infinity();
    const V width = gamma(roundings(), precision().bits) * magnitude;
    return {settled ? open.low : open.low - width, settled ? open.high : open.high + width};
  }

  void replace(Mask where, const RealPack& other) {
    *this = {{where ? other.open.low : open.low, where ? other.open.high : open.high},
             where ? other.magnitude : magnitude,
             narrow(where) ? other.grain : grain,
             narrow(where) ? other.terms : terms};
  }

  friend RealPack operator+(const RealPack& a, const RealPack& b) {
    return {{a.open.low + b.open.low, a.open.high + b.open.high},
            a.magnitude + b.magnitude,
            lanewise::min(a.grain, b.grain),
            lanewise::min(a.terms + b.terms, kMostTerms)};
  }
  friend RealPack operator-(const RealPack& a) { return {{-a.open.high, -a.open.low}, a.magnitude, a.grain, a.terms}; }
  friend RealPack operator-(const RealPack& a, const RealPack& b) { return a + -b; }

  friend RealPack operator*(const RealPack& a, const RealPack& b) {
    const V magnitude = a.magnitude * b.magnitude;
    const Ends product = corners(a.ends(), b.ends(), magnitude);
    const Floats grain = a.grain * b.grain;
    RealPack result = inexact(product, magnitude, 2 + a.spread() + b.spread());
    if (const Mask exact = is_exact(magnitude, wide(grain)); lanewise::any(exact))
      result.replace(exact, {product, magnitude, grain, 1});
    if (rarely(magnitude == 0)) result.replace((magnitude == 0) & product.is_known(), {});
    if (rarely(a.is_power_of_two())) result.replace(a.is_power_of_two(), b.scaled(a.open.low));
    if (rarely(b.is_power_of_two())) result.replace(b.is_power_of_two(), a.scaled(b.open.low));
    return result;
  }

  friend RealPack operator/(const RealPack& a, const RealPack& b) {
    const Ends divisor = b.ends();
    const Ends inverse{1 / divisor.high, 1 / divisor.low};
    const V magnitude = a.magnitude * inverse.size();
    Ends quotient = corners(a.ends(), inverse, magnitude);
    if (const Mask flushed = divisor.size() > precision().largest; rarely(flushed)) {
      quotient = {flushed ? lanewise::min(quotient.low, 0) : quotient.low,
                  flushed ? lanewise::max(quotient.high, 0) : quotient.high};
    }
    RealPack result = inexact(quotient, magnitude, 6 + a.spread());
    if (rarely(a.magnitude == 0)) result.replace(a.magnitude == 0, {});
    if (const Mask by_zero = ~divisor.is_known() | ((divisor.low <= 0) & (divisor.high >= 0)); rarely(by_zero))
      result.replace(by_zero, undefined());
    // A mean is not exact even over a power of two, since kernels may keep it as they go.
    if (const Mask scales = b.is_power_of_two() & wide(a.terms <= 1); rarely(scales))
      result.replace(scales, a.scaled(1 / b.open.low));
    return result;
  }

  friend RealPack max(const RealPack& a, const RealPack& b) {
    const auto [left, right] = std::pair(a.ends(), b.ends());
    const Mask known = left.is_known() & right.is_known();
    return between({known ? lanewise::max(left.low, right.low) : V(NAN), lanewise::max(left.high, right.high)});
  }
  friend RealPack min(const RealPack& a, const RealPack& b) { return -max(-a, -b); }
  /// All of both, and what lies between.
  friend RealPack hull(const RealPack& a, const RealPack& b) {
    RealPack result = between({min(a, b).ends().low, max(a, b).ends().high});
    result.replace(a.is_waived(), a);
    return result;
  }

  friend RealPack exp(const RealPack& a) {
    // Below this the result is 0 in fp32, and above it infinite in fp64.
    constexpr double kFar = 710;
    const auto clamp = [](V power) { return lanewise::min(lanewise::max(power, -kFar), kFar); };
    const Ends power = a.ends();
    const Ends near{clamp(power.low), clamp(power.high)};
    const Ends exact = rising(near, lanewise::exp<V>);
    // The fast form multiplies by log2(e) in fp32.
    return approximate({lanewise::min(exact.low, 0x1p1000), exact.high}, 8 + 3 * near.size(), 0);
  }
  friend RealPack tanh(const RealPack& a) {
    return approximate(rising(a.ends(), [](V x) { return 1 - 2 / (lanewise::exp(2 * x) + 1); }), 0, 16);
  }
  template <class Function>
  static Ends rising(Ends argument, Function function) {
    const V low = function(argument.low);
    return {low, lanewise::any(argument.low != argument.high) ? function(argument.high) : low};
  }

  /// As a conversion to `dtype` in the kernel would. Unless it is `certain`, the values may also stay as they are.
  friend RealPack rounded(const RealPack& a, DType dtype, bool certain = true) {
    const Ends unrounded = a.ends();
    std::array<Floats, 2> stored{narrow(unrounded.low), narrow(unrounded.high)};
    const auto span = [&](int end) { return std::span(reinterpret_cast<float*>(&stored[end]), N); };
    round_ends(dtype, Arithmetic::contracts(), span(0), span(1));
    Ends result{wide(stored[0]), wide(stored[1])};
    if (!certain) result = {lanewise::min(result.low, unrounded.low), lanewise::max(result.high, unrounded.high)};
    return between({unrounded.is_bounded() ? result.low : V(NAN), result.high});
  }

  /// Whether every step of every way to compute it is exact.
  static Mask is_exact(V magnitude, V grain) {
    return (magnitude * precision().unit < grain) & (grain >= precision().tiny) & (magnitude <= precision().largest);
  }
  [[nodiscard]] Mask is_power_of_two() const { return wide(terms == 1) & (magnitude == wide(grain)); }
  [[nodiscard]] V roundings() const { return __builtin_convertvector(terms - 1, V); }

  /// The roundings that an exact sum gains if each of its terms is multiplied first.
  [[nodiscard]] V spread() const {
    if (!lanewise::any(terms > 1)) return 0;
    return wide(terms > 1) & is_exact(magnitude, wide(grain)) ? roundings() : V(0);
  }

  /// One term that is off by up to `units` roundings of `magnitude`.
  static RealPack inexact(Ends exact, V magnitude, V units) {
    V width = units * precision().unit * magnitude + precision().tiny;
    if (rarely(~(magnitude < kInfinity))) width = exact.is_infinity() ? V(0) : width;
    return {{exact.low - width, exact.high + width}, magnitude + width, 0, 1};
  }

  /// A sum stays open: scaling each of its terms would give the same.
  [[nodiscard]] RealPack scaled(V power_of_two) const {
    const V size = lanewise::abs(power_of_two);
    const Mask exact = is_exact(magnitude * size, wide(grain) * size);
    const V lost = exact ? V(0) : V(precision().tiny);
    const Ends product{open.low * power_of_two, open.high * power_of_two};
    const Mask swaps = product.high < product.low;
    return {{(swaps ? product.high : product.low) - lost, (swaps ? product.low : product.high) + lost},
            magnitude * size,
            narrow(exact ? wide(grain) * size : V(0)),
            terms};
  }

  /// Of a product with that `magnitude`.
  static Ends corners(Ends a, Ends b, V magnitude) {
    using lanewise::max;
    using lanewise::min;
    const std::array each{a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    const Ends product{min(min(each[0], each[1]), min(each[2], each[3])),
                       max(max(each[0], each[1]), max(each[2], each[3]))};
    if (!rarely(~(magnitude < kInfinity))) return product;
    const V all = each[0] + each[1] + each[2] + each[3];
    return {all != all ? all : product.low, all != all ? all : product.high};
  }

  static V wide(Floats values) { return __builtin_convertvector(values, V); }
  static Mask wide(Counts mask) { return __builtin_convertvector(mask, Mask); }
  static Floats narrow(V values) { return __builtin_convertvector(values, Floats); }
  static Counts narrow(Mask mask) { return __builtin_convertvector(mask, Counts); }
  static bool rarely(Mask mask) { return __builtin_expect(lanewise::any(mask), false); }
  static const Precision& precision() { return Arithmetic::precision(); }
  static constexpr double kInfinity = INFINITY;
  static constexpr int32_t kMostTerms = (1 << 30) - 1;
};

#pragma clang attribute pop

using Pack = RealPack<simd::kWidth>;

template <class Formula>
void Bounds::set(int64_t columns, Formula formula) {
  const simd::F64 beyond = excuses_unbounded ? NAN : INFINITY;
  fill(columns, [&](Chunk chunk) {
    const Pack::Ends ends = formula(chunk).ends();
    return std::array{ends.is_bounded() ? ends.low : -beyond, ends.is_bounded() ? ends.high : beyond};
  });
}

}  // namespace wavefuzz
