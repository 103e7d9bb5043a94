// The conditions under which `Real`s are computed, and their way from and to tensors.
#pragma once

#include <vector>

#include "reference/op.h"
#include "wavefuzz/real.h"

namespace wavefuzz {

using Reals = std::vector<Real>;

/// Holds for the `Real`s of its thread while it lives. Without one they follow fp32 and the default contract.
class Arithmetic {
 public:
  /// `dtype` is that of the op's inputs.
  Arithmetic(DType dtype, const Contracts& contracts);
  ~Arithmetic();
  Arithmetic(const Arithmetic&) = delete;
  Arithmetic& operator=(const Arithmetic&) = delete;

  /// The answer to a comparison that rounding could decide either way, and whether one was made.
  bool leaning = false;
  bool undecided = false;
  const Contracts& contracts;
};

/// Fills as many `values` as the image has columns. What is NaN there becomes `Real::any()`.
void read_reals(const Image& image, int64_t row, Real* values);
Reals read_reals(const Image& image, int64_t row);

/// All of both, and what lies between.
Real hull(const Real& a, const Real& b);

}  // namespace wavefuzz
