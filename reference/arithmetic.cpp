// Interval arithmetic that also covers what a kernel is free to choose: the order of a sum, fused multiply-adds,
// multiplying out a bracket, and the fast forms of division and of the elementary functions.
#include "reference/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference/bounds.h"

namespace wavefuzz {
namespace {

/// Of the type that the kernel computes in.
struct Precision {
  int bits = 24;
  double unit = kUnit;
  /// Less than this may be flushed to zero, and so may the reciprocal of more than `largest`.
  double tiny = 0x1p-126;
  double largest = 0x1p126;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Precision precision;
[[gnu::tls_model("initial-exec")]] constinit thread_local Arithmetic* current = nullptr;

const Contracts& current_contracts() {
  static const Contracts kDefault;
  return current != nullptr ? current->contracts : kDefault;
}

struct Ends {
  double low;
  double high;

  [[nodiscard]] double size() const { return std::max(std::abs(low), std::abs(high)); }
  [[nodiscard]] bool is_known() const { return low <= high; }
  [[nodiscard]] bool is_bounded() const { return is_known() && (low > -INFINITY || high < INFINITY); }
  [[nodiscard]] bool is_infinity() const { return low == high && std::isinf(low); }
};

/// The lowest bit that is set in a finite value.
float last_bit(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value) & 0x7fffffff;
  if (bits == 0) return INFINITY;
  return std::bit_cast<float>(bits) - std::bit_cast<float>((bits & 0x7fffff) == 0 ? 0 : bits & (bits - 1));
}

bool lean() {
  if (current == nullptr) return false;
  return (current->leanings >> (current->undecided++ % Arithmetic::kGroups) & 1) != 0;
}

}  // namespace

struct RealParts {
  static Real make(Ends ends, double magnitude, float grain, uint32_t terms) {
    Real real;
    std::tie(real.low_, real.high_, real.magnitude_, real.grain_, real.terms_) =
        std::tie(ends.low, ends.high, magnitude, grain, terms);
    return real;
  }

  static Real point(float value) {
    return make({value, value}, std::abs(value), std::isfinite(value) ? last_bit(value) : 0, value != 0 ? 1 : 0);
  }

  /// Whether every step of every way to compute it is exact.
  static bool is_exact(double magnitude, double grain) {
    return magnitude * precision.unit < grain && grain >= precision.tiny && magnitude <= precision.largest;
  }

  static Ends ends(const Real& a) {
    const Ends exact{a.low_, a.high_};
    if (a.terms_ <= 1 || is_exact(a.magnitude_, a.grain_) || exact.is_infinity()) return exact;
    const double width = gamma(a.terms_ - 1, precision.bits) * a.magnitude_;
    return {exact.low - width, exact.high + width};
  }

  /// The roundings that an exact sum gains if each of its terms is multiplied first.
  static double spread(const Real& a) { return a.terms_ > 1 && is_exact(a.magnitude_, a.grain_) ? a.terms_ - 1 : 0; }

  static Real undefined() { return make({NAN, NAN}, NAN, 0, 1); }
  static bool is_waived(const Real& a) { return a.terms_ == 0 && std::isnan(a.low_); }

  /// One term that is off by up to `units` roundings of `magnitude`.
  static Real inexact(Ends ends, double magnitude, double units) {
    const double width = ends.is_infinity() ? 0 : units * precision.unit * magnitude + precision.tiny;
    return make({ends.low - width, ends.high + width}, magnitude + width, 0, 1);
  }

  static bool is_power_of_two(const Real& a) { return a.terms_ == 1 && a.magnitude_ == a.grain_; }

  /// A sum stays open: scaling each of its terms would give the same.
  static Real scaled(const Real& a, double power_of_two) {
    const double size = std::abs(power_of_two);
    const double lost = is_exact(a.magnitude_ * size, a.grain_ * size) ? 0 : precision.tiny;
    const auto [low, high] = std::minmax({a.low_ * power_of_two, a.high_ * power_of_two});
    return make({low - lost, high + lost}, a.magnitude_ * size, lost == 0 ? static_cast<float>(a.grain_ * size) : 0,
                a.terms_);
  }

  static Ends product(Ends a, Ends b) {
    const std::array corners{a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    if (std::isnan(corners[0] + corners[1] + corners[2] + corners[3])) return {NAN, NAN};
    return {std::min(std::min(corners[0], corners[1]), std::min(corners[2], corners[3])),
            std::max(std::max(corners[0], corners[1]), std::max(corners[2], corners[3]))};
  }
};

namespace {

Ends ends(const Real& a) { return RealParts::ends(a); }

/// Off by `relative` roundings of its own size, and `absolute` roundings of 1.
Real approximate(Ends exact, double relative, double absolute) {
  const auto width = [&](double end) {
    return std::isinf(end) ? 0 : (relative * std::abs(end) + absolute) * precision.unit + precision.tiny;
  };
  return Real::between(exact.low - width(exact.low), exact.high + width(exact.high));
}

Ends rising(Ends argument, double (*function)(double)) {
  const double low = function(argument.low);
  return {low, argument.low == argument.high ? low : function(argument.high)};
}

Real stepped(const Real& a, double (*function)(double)) {
  const Ends result = rising(ends(a), function);
  return Real::between(result.low, result.high);
}

/// Neither sine nor cosine is steeper than 1. The fast forms scale their argument in fp32.
Real periodic(const Real& a, double (*function)(double)) {
  const Ends angle = ends(a);
  const double middle = function((angle.low + angle.high) / 2);
  const double radius = (angle.high - angle.low) / 2;
  return approximate({middle - radius, middle + radius}, 0, 8 + 4 * angle.size());
}

}  // namespace

Arithmetic::Arithmetic(DType dtype, const Contracts& own_contracts) : contracts(own_contracts) {
  current = this;
  precision.bits = sum_precision(dtype, contracts);
  precision.unit = std::ldexp(1, -precision.bits);
  if (precision.bits != format(DType::kF16).precision) return;
  precision.tiny = 0x1p-24;
  precision.largest = format(DType::kF16).max;
}

Arithmetic::~Arithmetic() {
  current = nullptr;
  precision = {};
}

Real::Real(double value)
    : Real(static_cast<float>(value) == value ? RealParts::point(static_cast<float>(value))
                                              : RealParts::inexact({value, value}, std::abs(value), 1)) {}

Real Real::between(double low, double high) {
  if (low == high) return low;
  const Ends given{low, high};
  return given.is_known() ? RealParts::make(given, given.size(), 0, 1) : RealParts::undefined();
}

Real Real::any() { return RealParts::make({NAN, NAN}, NAN, 0, 0); }

bool is_undefined(const Real& a) { return !ends(a).is_bounded() && !RealParts::is_waived(a); }

Real Real::sum(double value, double magnitude, int64_t terms, double grain) {
  // One term more stands for the rounding of the products.
  return RealParts::make({value, value}, magnitude, static_cast<float>(grain), terms + 1);
}

double Real::low() const { return ends(*this).low; }
double Real::high() const { return ends(*this).high; }

Real operator+(const Real& a, const Real& b) {
  return RealParts::make({a.low_ + b.low_, a.high_ + b.high_}, a.magnitude_ + b.magnitude_,
                         std::min(a.grain_, b.grain_), std::min(a.terms_ + b.terms_, 1U << 30));
}

Real operator-(const Real& a) { return RealParts::make({-a.high_, -a.low_}, a.magnitude_, a.grain_, a.terms_); }

Real operator*(const Real& a, const Real& b) {
  if (RealParts::is_power_of_two(b)) return RealParts::scaled(a, b.low_);
  if (RealParts::is_power_of_two(a)) return RealParts::scaled(b, a.low_);
  const Ends product = RealParts::product(ends(a), ends(b));
  const double magnitude = a.magnitude_ * b.magnitude_;
  if (magnitude == 0 && product.is_known()) return {};
  const float grain = a.grain_ * b.grain_;
  return RealParts::is_exact(magnitude, grain)
             ? RealParts::make(product, magnitude, grain, 1)
             : RealParts::inexact(product, magnitude, 2 + RealParts::spread(a) + RealParts::spread(b));
}

Real operator/(const Real& a, const Real& b) {
  // A mean is not exact even over a power of two, since kernels may keep it as they go.
  if (RealParts::is_power_of_two(b) && a.terms_ <= 1) return RealParts::scaled(a, 1 / b.low_);
  const Ends divisor = ends(b);
  if (!divisor.is_known() || (divisor.low <= 0 && divisor.high >= 0)) return RealParts::undefined();
  const Ends inverse{1 / divisor.high, 1 / divisor.low};
  Ends quotient = RealParts::product(ends(a), inverse);
  if (a.magnitude_ == 0) return {};
  if (divisor.size() > precision.largest) quotient = {std::min(quotient.low, 0.0), std::max(quotient.high, 0.0)};
  return RealParts::inexact(quotient, a.magnitude_ * inverse.size(), 6 + RealParts::spread(a));
}

bool operator<(const Real& a, const Real& b) {
  const auto [left, right] = std::pair(ends(a), ends(b));
  return left.high < right.low || (!(left.low >= right.high) && lean());
}

bool operator==(const Real& a, const Real& b) {
  const auto [left, right] = std::pair(ends(a), ends(b));
  if (left.high < right.low || right.high < left.low) return false;
  return (left.low == left.high && right.low == right.high) || lean();
}

Real max(const Real& a, const Real& b) {
  const auto [left, right] = std::pair(ends(a), ends(b));
  if (!left.is_known() || !right.is_known()) return RealParts::undefined();
  return Real::between(std::max(left.low, right.low), std::max(left.high, right.high));
}

Real min(const Real& a, const Real& b) { return -max(-a, -b); }
Real abs(const Real& a) { return max(max(a, -a), 0); }
Real floor(const Real& a) { return stepped(a, std::floor); }
Real ceil(const Real& a) { return stepped(a, std::ceil); }
Real rint(const Real& a) { return stepped(a, std::rint); }
Real round(const Real& a) { return stepped(a, std::round); }

// A sum of squares may have a bound below zero, but no value there.
Real sqrt(const Real& a) {
  const auto [low, high] = ends(a);
  return approximate({std::sqrt(std::max(low, 0.0)), std::sqrt(high)}, 4, 0);
}

Real rsqrt(const Real& a) {
  const auto [low, high] = ends(a);
  return approximate({1 / std::sqrt(high), 1 / std::sqrt(std::max(low, 0.0))}, 10, 0);
}
Real log(const Real& a) { return approximate(rising(ends(a), std::log), 8, 8); }
Real tanh(const Real& a) { return approximate(rising(ends(a), std::tanh), 0, 16); }
Real erf(const Real& a) { return approximate(rising(ends(a), std::erf), 0, 16); }
Real sin(const Real& a) { return periodic(a, std::sin); }
Real cos(const Real& a) { return periodic(a, std::cos); }

Real exp(const Real& a) {
  const Ends power = ends(a);
  // Below this the result is 0 in fp32, and above it infinite in fp64.
  constexpr double kFar = 710;
  const Ends near{std::clamp(power.low, -kFar, kFar), std::clamp(power.high, -kFar, kFar)};
  // The fast form multiplies by log2(e) in fp32.
  const Ends exact = rising(near, std::exp);
  return approximate({std::min(exact.low, 0x1p1000), exact.high}, 8 + 3 * near.size(), 0);
}

Real pow(const Real& base, const Real& exponent) {
  const auto [low, high] = ends(exponent);
  if (low != high || low != std::floor(low) || std::abs(low) > 16) return exp(exponent * log(base));
  Real power = 1;
  for (int i = 0; i < std::abs(low); ++i) power *= base;
  // Kernels may call powf, which goes through the logarithm.
  return (low < 0 ? 1 / power : power) * approximate({1, 1}, 16, 0);
}

Real add_deviation(const Real& total, const Real& base, const Real& other, bool several) {
  const auto [sum, from, to] = std::tuple(ends(total), ends(base), ends(other));
  if (from.is_known() && from.low == to.low && from.high == to.high) return total;
  if (RealParts::is_waived(total) || (several && (sum.low < from.low || sum.high > from.high))) return Real::any();
  if (!to.is_known()) return RealParts::undefined();
  return Real::between(sum.low - std::max(0.0, from.low - to.low), sum.high + std::max(0.0, to.high - from.high));
}

Real hull(const Real& a, const Real& b) {
  return RealParts::is_waived(a) ? a : Real::between(min(a, b).low(), max(a, b).high());
}

void round_reals(Real* values, int64_t count, DType dtype, bool certain) {
  Bounds bounds(current_contracts());
  bounds.set({values, static_cast<size_t>(count)}, dtype);
  bounds.round(dtype);
  for (int64_t i = 0; i < count; ++i) {
    const Ends unrounded = certain ? Ends{INFINITY, -INFINITY} : ends(values[i]);
    values[i] =
        Real::between(std::min<double>(bounds.low[i], unrounded.low), std::max<double>(bounds.high[i], unrounded.high));
  }
  for (const int64_t i : bounds.unbounded) values[i] = RealParts::undefined();
}

void Bounds::set(std::span<const Real> values, DType dtype) {
  low.resize(std::ssize(values));
  high.resize(low.size());
  unbounded.clear();
  for (int64_t i = 0; i < low.size(); ++i) {
    Ends value = ends(values[i]);
    if (!value.is_bounded()) {
      value = {-INFINITY, INFINITY};
      unbounded.push_back(i);
    }
    low[i] = static_cast<float>(value.low);
    high[i] = static_cast<float>(value.high);
  }
  // Kernels saturate where the type has no infinity to overflow to.
  if (format(dtype).bits > 8 || format(dtype).min_normal == 0) return;
  for (Row* end : {&low, &high}) *end = end->min(format(dtype).max).max(-format(dtype).max);
}

void read_reals(const Image& image, int64_t row, Real* values) {
  Row stored;
  read_before(image, row, stored);
  const Contracts& contracts = current_contracts();
  const bool cut = contracts.tf32 && image.spec.dtype == DType::kF32;
  const float flushed = contracts.flushed_subnormals ? format(image.spec.dtype).min_normal : 0;
  for (const float value : stored) {
    *values =
        cut ? RealParts::inexact({value, value}, std::abs(value), 0x1p-10 / precision.unit) : RealParts::point(value);
    if (std::abs(value) < flushed) *values = hull(*values, 0);
    ++values;
  }
}

Reals read_reals(const Image& image, int64_t row) {
  Reals values(image.spec.columns);
  read_reals(image, row, values.data());
  return values;
}

}  // namespace wavefuzz
