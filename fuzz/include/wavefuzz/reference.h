// Writing a custom op's reference as Eigen expressions. docs/custom-ops.md has examples.
#pragma once

// The reference runs on the host alone. A shape that does not fit is its own mistake, and no crash of the kernel's.
#ifndef EIGEN_WORLD_VERSION
#define EIGEN_NO_CUDA
#define EIGEN_NO_HIP
#define EIGEN_DONT_VECTORIZE
#define eigen_assert(condition) ((condition) ? void() : ::wavefuzz::link::fail_assertion(#condition))
#endif

#include "wavefuzz/real.h"
#include "wavefuzz/wavefuzz.h"

// Eigen reads the macros above.
#include <Eigen/Core>

template <>
struct Eigen::NumTraits<wavefuzz::Real> : Eigen::GenericNumTraits<wavefuzz::Real> {
  // The costs make Eigen keep a result that it needs twice, and unroll nothing.
  enum : uint8_t { IsSigned = 1, RequireInitialization = 1, ReadCost = 4, AddCost = 50, MulCost = 100 };
};

/// Eigen declares erf(array), and leaves its meaning to an unsupported module.
template <>
struct Eigen::internal::scalar_erf_op<wavefuzz::Real> {
  wavefuzz::Real operator()(const wavefuzz::Real& value) const { return erf(value); }
};

namespace wavefuzz {

using Array = Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowArray = Eigen::Array<Real, 1, Eigen::Dynamic>;

/// What a reference receives: the launcher's sizes, scalars and knobs, with arrays in place of tensors.
struct Reference : Custom {
  using Custom::Custom;

  /// An output starts as zeros.
  Eigen::Map<Array> operator[](const char* name) const {  // NOLINT(bugprone-derived-method-shadowing-base-method)
    const Tensor found = Custom::operator[](name);
    return {found.data<Real>(), found.rows, found.columns};
  }
  /// All of a tensor's elements as one row, for `.rowwise() *`; transposed, for `.colwise() *`.
  [[nodiscard]] Eigen::Map<RowArray> vector(const char* name) const {
    Eigen::Map<Array> all = (*this)[name];
    return {all.data(), all.size()};
  }
  [[nodiscard]] int index(const char* name, Eigen::Index at) const { return static_cast<int>(vector(name)(at).low()); }
  [[nodiscard]] DType dtype(const char* name) const { return Custom::operator[](name).dtype; }
};

/// A mean that the kernel updates element by element, as Welford's algorithm does. Zeros then round too.
template <class Expression>
Real running_mean(const Eigen::ArrayBase<Expression>& values) {
  return values.mean() + Real::sum(0, values.abs().mean().high(), values.size(), 0);
}

/// Marks a place at which the kernel converts to `dtype`, or may do so.
template <class Expression>
typename Expression::PlainObject rounded(const Eigen::DenseBase<Expression>& expression, DType dtype,
                                         bool certain = true) {
  typename Expression::PlainObject values = expression;
  round_reals(values.data(), values.size(), dtype, certain);
  return values;
}

}  // namespace wavefuzz
