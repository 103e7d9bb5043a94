// Arrays of `Real`, for references in torch. An operand is a dense array of the addresses of its elements, with null
// for zero, so that torch itself can do whatever only moves elements around.
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <map>

#include "fuzz/python/native/bindings.h"
#include "reference/arithmetic.h"

namespace wavefuzz::python {
namespace {

struct Block {
  Reals values;
};

class Operand {
 public:
  explicit Operand(uintptr_t addresses) : addresses_(pointer_at<const Real* const>(addresses)) {}
  Real operator[](size_t index) const { return addresses_[index] != nullptr ? *addresses_[index] : Real(); }

 private:
  const Real* const* addresses_;
};

template <class Element>
Block tabulate(size_t count, Element element) {
  Block block;
  block.values.reserve(count);
  for (size_t i = 0; i < count; ++i) block.values.push_back(element(i));
  return block;
}

auto* unary(std::string_view name) {
  static const std::map<std::string_view, Real (*)(const Real&)> kFunctions{
      {"copy", [](const Real& a) { return a; }},         {"neg", [](const Real& a) { return -a; }},
      {"abs", [](const Real& a) { return abs(a); }},     {"floor", [](const Real& a) { return floor(a); }},
      {"ceil", [](const Real& a) { return ceil(a); }},   {"round", [](const Real& a) { return rint(a); }},
      {"sqrt", [](const Real& a) { return sqrt(a); }},   {"rsqrt", [](const Real& a) { return rsqrt(a); }},
      {"exp", [](const Real& a) { return exp(a); }},     {"exp2", [](const Real& a) { return exp2(a); }},
      {"expm1", [](const Real& a) { return expm1(a); }}, {"log", [](const Real& a) { return log(a); }},
      {"log2", [](const Real& a) { return log2(a); }},   {"log1p", [](const Real& a) { return log1p(a); }},
      {"tanh", [](const Real& a) { return tanh(a); }},   {"erf", [](const Real& a) { return erf(a); }},
      {"sin", [](const Real& a) { return sin(a); }},     {"cos", [](const Real& a) { return cos(a); }}};
  return kFunctions.at(name);
}

auto* binary(std::string_view name) {
  static const std::map<std::string_view, Real (*)(const Real&, const Real&)> kFunctions{
      {"add", [](const Real& a, const Real& b) { return a + b; }},
      {"sub", [](const Real& a, const Real& b) { return a - b; }},
      {"mul", [](const Real& a, const Real& b) { return a * b; }},
      {"div", [](const Real& a, const Real& b) { return a / b; }},
      {"pow", [](const Real& a, const Real& b) { return pow(a, b); }},
      {"maximum", [](const Real& a, const Real& b) { return max(a, b); }},
      {"minimum", [](const Real& a, const Real& b) { return min(a, b); }}};
  return kFunctions.at(name);
}

/// With `running`, every partial result of a row is kept.
Block reduce(std::string_view name, uintptr_t addresses, size_t rows, size_t length, bool running) {
  const auto combine = binary(name);
  const Operand operand(addresses);
  Block block;
  for (size_t row = 0; row < rows; ++row) {
    Real total = operand[row * length];
    for (size_t i = 1; i < length; ++i) {
      if (running) block.values.push_back(total);
      total = combine(total, operand[row * length + i]);
    }
    block.values.push_back(total);
  }
  return block;
}

/// Each of `batch` products is of `m` rows with `n` rows, all of length `k`.
Block multiply(uintptr_t left, uintptr_t right, size_t batch, size_t m, size_t n, size_t k) {
  const Operand a(left);
  const Operand b(right);
  return tabulate(batch * m * n, [&](size_t at) {
    Real sum;
    for (size_t i = 0; i < k; ++i) sum += a[at / n * k + i] * b[(at / (m * n) * n + at % n) * k + i];
    return sum;
  });
}

/// `base`, with each of the `terms` added at its position.
Block accumulate(uintptr_t base, size_t count, uintptr_t positions, uintptr_t terms, size_t term_count) {
  Block block = tabulate(count, [&](size_t i) { return Operand(base)[i]; });
  for (size_t i = 0; i < term_count; ++i) block.values.at(pointer_at<int64_t>(positions)[i]) += Operand(terms)[i];
  return block;
}

/// A kernel may round where its reference does, and may as well keep the bits.
Block may_round(uintptr_t addresses, size_t count, std::string_view type) {
  const Operand operand(addresses);
  Block block = tabulate(count, [&](size_t i) { return operand[i]; });
  const auto names = format_names();
  round_reals(block.values.data(), std::ssize(block.values),
              static_cast<DType>(std::ranges::find(names, type) - names.begin()));
  for (size_t i = 0; i < count; ++i) block.values[i] = hull(block.values[i], operand[i]);
  return block;
}

}  // namespace

void bind_reals(nb::module_& module) {
  module.attr("REAL_BYTES") = sizeof(Real);
  nb::class_<Block>(module, "Reals").def_prop_ro("address", [](const Block& block) {
    return std::bit_cast<uintptr_t>(block.values.data());
  });
  module.def("reals_of", [](uintptr_t doubles, size_t count) {
    return tabulate(count, [&](size_t i) { return Real(pointer_at<double>(doubles)[i]); });
  });
  module.def("unary", [](std::string_view name, uintptr_t a, size_t count) {
    return tabulate(count, [&, function = unary(name)](size_t i) { return function(Operand(a)[i]); });
  });
  module.def("binary", [](std::string_view name, uintptr_t a, uintptr_t b, size_t count) {
    return tabulate(count, [&, function = binary(name)](size_t i) { return function(Operand(a)[i], Operand(b)[i]); });
  });
  module.def("compare", [](bool equality, uintptr_t a, uintptr_t b, size_t count, uintptr_t answers) {
    for (size_t i = 0; i < count; ++i)
      pointer_at<bool>(answers)[i] = equality ? Operand(a)[i] == Operand(b)[i] : Operand(a)[i] < Operand(b)[i];
  });
  module.def("reduce", reduce);
  module.def("multiply", multiply);
  module.def("accumulate", accumulate);
  module.def("may_round", may_round);
  module.def("ends", [](uintptr_t a, size_t count, uintptr_t lows, uintptr_t highs) {
    for (size_t i = 0; i < count; ++i) {
      pointer_at<double>(lows)[i] = Operand(a)[i].low();
      pointer_at<double>(highs)[i] = Operand(a)[i].high();
    }
  });
  module.def("store", [](uintptr_t a, size_t count, uintptr_t to) {
    for (size_t i = 0; i < count; ++i) pointer_at<Real>(to)[i] = Operand(a)[i];
  });
}

}  // namespace wavefuzz::python
