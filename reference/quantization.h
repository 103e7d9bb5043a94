// Quantized outputs: a scale for each group of columns, and a code for each element.
#pragma once

#include "reference/rows.h"

namespace wavefuzz {

/// The parameters of an op's quantized output.
class Quantization {
 public:
  /// Where `none` is given, that word stands for an output that is not quantized, and is the default.
  Quantization(Domain& domain, const char* none);

  /// Fits the width at index `n` to the group and the packing. False if it cannot.
  bool fit(Case& values, size_t n) const;
  [[nodiscard]] std::optional<DType> codes(const Case& values) const;
  [[nodiscard]] int64_t group(const Case& values) const { return codes(values) ? values[group_] : 0; }
  [[nodiscard]] TensorSpec scales(const Case& values, int64_t m, int64_t n) const;

 private:
  const Space& space_;
  size_t codes_;
  size_t group_;
  size_t scale_type_;
};

/// Keeps its memory from row to row.
class QuantizedJudge {
 public:
  explicit QuantizedJudge(const Contracts& contracts) : contracts_(contracts) {}

  /// Judges a row's scales against `values`, which bound the row before quantization, and then its codes against the
  /// kernel's own scales. Changes `values`.
  std::optional<Mismatch> check(Bounds& values, const Image& codes, const Image& scales, int64_t row);

 private:
  std::optional<Mismatch> check_scales(const Format& codes, const Image& scales, int64_t row);

  const Contracts& contracts_;
  // A tolerance is about values, and reaches the scales through their bounds.
  const Contracts strict_{.witness = contracts_.witness};
  Bounds scale_bounds_{strict_};
  Variants scale_rules_{3};
  // The bounds of each group's largest magnitude.
  Eigen::ArrayXd least_;
  Eigen::ArrayXd most_;
  Row own_scales_;
};

}  // namespace wavefuzz
