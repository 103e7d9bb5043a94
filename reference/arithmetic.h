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

  /// Comparisons that rounding could decide either way are counted, and take turns among the bits of `leanings` for
  /// their answers.
  static constexpr int kGroups = 17;
  uint32_t leanings = 0;
  int64_t undecided = 0;
  const Contracts& contracts;
};

/// Fills as many `values` as the image has columns. What is NaN there is undefined.
void read_reals(const Image& image, int64_t row, Real* values);
Reals read_reals(const Image& image, int64_t row);

/// Whether its formula gave no bounds, where `Real::any()` was not asked for.
bool is_undefined(const Real& a);
/// Widens `total` by as much as `other` reaches beyond `base`. If several answers changed at once, their effects may
/// have cancelled, so what changes a second time becomes `Real::any()`.
Real add_deviation(const Real& total, const Real& base, const Real& other, bool several);
/// All of both, and what lies between.
Real hull(const Real& a, const Real& b);

}  // namespace wavefuzz
