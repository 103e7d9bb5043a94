// The conditions under which `Real`s are computed, and their way from and to tensors.
#pragma once

#include <vector>

#include "reference/op.h"
#include "wavefuzz/real.h"

namespace wavefuzz {

using Reals = std::vector<Real>;

/// Of the type that the kernel computes in.
struct Precision {
  int bits = 24;
  double unit = 0x1p-24;
  /// Less than this may be flushed to zero, and so may the reciprocal of more than `largest`.
  double tiny = 0x1p-126;
  double largest = 0x1p126;
};

/// Holds for the `Real`s of its thread while it lives. Without one they follow fp32 and the default contract.
class Arithmetic {
 public:
  /// `dtype` is that of the op's inputs.
  Arithmetic(DType dtype, const Contracts& contracts);
  ~Arithmetic();
  Arithmetic(const Arithmetic&) = delete;
  Arithmetic& operator=(const Arithmetic&) = delete;

  static const Precision& precision() { return precision_; }
  static const Contracts& contracts() { return current_ != nullptr ? current_->contracts_ : kDefault; }
  /// The answer to a comparison that rounding could decide either way.
  static bool lean();

  /// Comparisons that rounding could decide either way are counted, and take turns among the bits of `leanings` for
  /// their answers.
  static constexpr int kGroups = 17;
  uint32_t leanings = 0;
  int64_t undecided = 0;

 private:
  static constexpr Contracts kDefault;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Precision precision_;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Arithmetic* current_;
  const Contracts& contracts_;
};

/// Fills as many `values` as the image has columns. What is NaN there is undefined.
void read_reals(const Image& image, int64_t row, Real* values);

/// Whether its formula gave no bounds, where `Real::any()` was not asked for.
bool is_undefined(const Real& a);
/// Widens `total` by as much as `other` reaches beyond `base`. If several answers changed at once, their effects may
/// have cancelled, so what changes a second time becomes `Real::any()`.
Real add_deviation(const Real& total, const Real& base, const Real& other, bool several);
/// All of both, and what lies between.
Real hull(const Real& a, const Real& b);

}  // namespace wavefuzz
