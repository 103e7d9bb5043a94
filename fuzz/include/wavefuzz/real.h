// The scalar that references compute with. docs/numerics.md gives its rules.
#pragma once

#include <cstdint>
#include <limits>

#include "wavefuzz/tensor.h"

namespace wavefuzz {

/// Every value that a correct kernel may hold at one point of a formula, whatever order it sums in.
class Real {
 public:
  Real() = default;
  Real(double value);  // NOLINT(google-explicit-constructor)
  static Real between(double low, double high);
  /// Not judged, and neither is whatever is computed from it.
  static Real any();
  /// A sum that was taken in fp64. `magnitude` sums the absolute values of its `terms`, each a product of at most two
  /// inputs. `grain` is a power of two that divides them all, or 0.
  static Real sum(double value, double magnitude, int64_t terms, double grain);

  /// Both are NaN for `any()`.
  [[nodiscard]] double low() const;
  [[nodiscard]] double high() const;

  friend Real operator+(const Real& a, const Real& b);
  friend Real operator-(const Real& a);
  friend Real operator*(const Real& a, const Real& b);
  friend Real operator/(const Real& a, const Real& b);
  friend Real operator-(const Real& a, const Real& b) { return a + -b; }
  Real& operator+=(const Real& other) { return *this = *this + other; }
  Real& operator-=(const Real& other) { return *this = *this - other; }
  Real& operator*=(const Real& other) { return *this = *this * other; }
  Real& operator/=(const Real& other) { return *this = *this / other; }

  // Where rounding could decide a comparison, the reference is run with each answer.
  friend bool operator<(const Real& a, const Real& b);
  friend bool operator==(const Real& a, const Real& b);
  friend bool operator>(const Real& a, const Real& b) { return b < a; }
  friend bool operator<=(const Real& a, const Real& b) { return !(b < a); }
  friend bool operator>=(const Real& a, const Real& b) { return !(a < b); }
  friend bool operator!=(const Real& a, const Real& b) { return !(a == b); }

  // Only an argument of this type finds these, so they hide nobody's exp or max.
  friend Real abs(const Real& a);
  friend Real max(const Real& a, const Real& b);
  friend Real min(const Real& a, const Real& b);
  friend Real floor(const Real& a);
  friend Real ceil(const Real& a);
  friend Real rint(const Real& a);
  friend Real round(const Real& a);
  friend Real sqrt(const Real& a);
  friend Real rsqrt(const Real& a);
  friend Real exp(const Real& a);
  friend Real log(const Real& a);
  friend Real pow(const Real& base, const Real& exponent);
  friend Real tanh(const Real& a);
  friend Real erf(const Real& a);
  friend Real sin(const Real& a);
  friend Real cos(const Real& a);
  friend Real exp2(const Real& a) { return exp(a * 0.6931471805599453); }
  friend Real log2(const Real& a) { return log(a) * 1.4426950408889634; }
  friend Real log10(const Real& a) { return log(a) * 0.4342944819032518; }
  friend Real expm1(const Real& a) { return exp(a) - 1; }
  friend Real log1p(const Real& a) { return log(a + 1); }
  friend bool isnan(const Real& a) { return !(a.low() <= a.high()); }

 private:
  template <int>
  friend struct RealPack;

  // Around the exact sum of the terms. What summing them adds is left out until something else uses the result.
  double low_ = 0;
  double high_ = 0;
  /// The formula's value with every sign made positive.
  double magnitude_ = 0;
  float grain_ = std::numeric_limits<float>::infinity();
  uint32_t terms_ = 0;
};

/// As a conversion to `dtype` in the kernel would. Unless it is `certain`, the values may also stay as they are.
void round_reals(Real* values, int64_t count, DType dtype, bool certain = true);

inline Real rounded(Real value, DType dtype, bool certain = true) {
  round_reals(&value, 1, dtype, certain);
  return value;
}

}  // namespace wavefuzz

/// Those of the type that kernels compute in.
template <>
struct std::numeric_limits<wavefuzz::Real> : std::numeric_limits<float> {};
