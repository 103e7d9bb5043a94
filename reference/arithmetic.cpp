// The public scalar, on the rules of real_pack.h, and those of its functions that no built-in reference needs.
#include "reference/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "reference/real_pack.h"

namespace wavefuzz {
namespace {

using One = RealPack<1>;

struct Ends {
  double low;
  double high;

  [[nodiscard]] bool is_known() const { return low <= high; }
};

Ends ends(const Real& a) {
  const One::Ends both = One::of(a).ends();
  return {both.low[0], both.high[0]};
}

Real approximate(One::Ends exact, double relative, double absolute) {
  return One::approximate(exact, relative, absolute)[0];
}

One::Ends rising(const Real& a, double (*function)(double)) {
  return One::rising(One::of(a).ends(), [&](One::V x) { return One::V(function(x[0])); });
}

/// Neither sine nor cosine is steeper than 1. The fast forms scale their argument in fp32.
Real periodic(const Real& a, double (*function)(double)) {
  const Ends angle = ends(a);
  const double middle = function((angle.low + angle.high) / 2);
  const double radius = (angle.high - angle.low) / 2;
  return approximate({middle - radius, middle + radius}, 0, 8 + 4 * std::max(-angle.low, angle.high));
}

}  // namespace

constinit thread_local Precision Arithmetic::precision_;
constinit thread_local Arithmetic* Arithmetic::current_ = nullptr;

Arithmetic::Arithmetic(DType dtype, const Contracts& own_contracts) : contracts_(own_contracts) {
  current_ = this;
  precision_.bits = sum_precision(dtype, contracts_);
  precision_.unit = std::ldexp(1, -precision_.bits);
  if (precision_.bits != format(DType::kF16).precision) return;
  precision_.tiny = 0x1p-24;
  precision_.largest = format(DType::kF16).max;
}

Arithmetic::~Arithmetic() {
  current_ = nullptr;
  precision_ = {};
}

bool Arithmetic::lean() {
  return current_ != nullptr && (current_->leanings >> (current_->undecided++ % kGroups) & 1) != 0;
}

Real::Real(double value) : Real(One::constant(value)[0]) {}
Real Real::between(double low, double high) { return One::between({low, high})[0]; }
Real Real::any() { return One::waived()[0]; }
Real Real::sum(double value, double magnitude, int64_t terms, double grain) {
  return One::sum(value, magnitude, terms, grain)[0];
}

double Real::low() const { return ends(*this).low; }
double Real::high() const { return ends(*this).high; }

bool is_undefined(const Real& a) { return !lanewise::any(One::of(a).ends().is_bounded() | One::of(a).is_waived()); }

Real operator+(const Real& a, const Real& b) { return (One::of(a) + One::of(b))[0]; }
Real operator-(const Real& a) { return (-One::of(a))[0]; }
Real operator*(const Real& a, const Real& b) { return (One::of(a) * One::of(b))[0]; }
Real operator/(const Real& a, const Real& b) { return (One::of(a) / One::of(b))[0]; }

bool operator<(const Real& a, const Real& b) {
  const auto [left, right] = std::pair(ends(a), ends(b));
  return left.high < right.low || (!(left.low >= right.high) && Arithmetic::lean());
}

bool operator==(const Real& a, const Real& b) {
  const auto [left, right] = std::pair(ends(a), ends(b));
  if (left.high < right.low || right.high < left.low) return false;
  return (left.low == left.high && right.low == right.high) || Arithmetic::lean();
}

Real max(const Real& a, const Real& b) { return max(One::of(a), One::of(b))[0]; }
Real min(const Real& a, const Real& b) { return min(One::of(a), One::of(b))[0]; }
Real hull(const Real& a, const Real& b) { return hull(One::of(a), One::of(b))[0]; }
Real abs(const Real& a) { return max(max(a, -a), 0); }
Real floor(const Real& a) { return One::between(rising(a, std::floor))[0]; }
Real ceil(const Real& a) { return One::between(rising(a, std::ceil))[0]; }
Real rint(const Real& a) { return One::between(rising(a, std::rint))[0]; }
Real round(const Real& a) { return One::between(rising(a, std::round))[0]; }

// A sum of squares may have a bound below zero, but no value there.
Real sqrt(const Real& a) {
  const auto [low, high] = ends(a);
  return approximate({std::sqrt(std::max(low, 0.0)), std::sqrt(high)}, 4, 0);
}

Real rsqrt(const Real& a) {
  const auto [low, high] = ends(a);
  return approximate({1 / std::sqrt(high), 1 / std::sqrt(std::max(low, 0.0))}, 10, 0);
}

Real exp(const Real& a) { return exp(One::of(a))[0]; }
Real tanh(const Real& a) { return tanh(One::of(a))[0]; }
Real log(const Real& a) { return approximate(rising(a, std::log), 8, 8); }
Real erf(const Real& a) { return approximate(rising(a, std::erf), 0, 16); }
Real sin(const Real& a) { return periodic(a, std::sin); }
Real cos(const Real& a) { return periodic(a, std::cos); }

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
  if (lanewise::any(One::of(total).is_waived()) || (several && (sum.low < from.low || sum.high > from.high)))
    return Real::any();
  if (!to.is_known()) return One::undefined()[0];
  One change = One::between({std::min(0.0, to.low - from.low), std::max(0.0, to.high - from.high)});
  // A sum of the terms that several answers add has more to round than any of them shows.
  change.magnitude = lanewise::max(change.magnitude, One::of(other).magnitude - One::of(base).magnitude);
  change.terms = lanewise::max(change.terms, One::of(other).terms - One::of(base).terms);
  return (One::of(total) + change)[0];
}

void round_reals(Real* values, int64_t count, DType dtype, bool certain) {
  if (count == 1) {
    *values = rounded(One::of(*values), dtype, certain)[0];
    return;
  }
  for_chunks(count, [&](Chunk chunk) { rounded(Pack::of(values, chunk), dtype, certain).put(values, chunk); });
}

void Bounds::set(std::span<const Real> values) {
  set(std::ssize(values), [&](Chunk chunk) { return Pack::of(values.data(), chunk); });
}

void read_reals(const Image& image, int64_t row, Real* values) {
  Row stored;
  read_before(image, row, stored);
  for_chunks(stored.size(),
             [&](Chunk chunk) { Pack::input(chunk.of(stored.data()), image.spec.dtype).put(values, chunk); });
}

}  // namespace wavefuzz
