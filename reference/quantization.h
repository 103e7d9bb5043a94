// Quantized outputs: a scale for each group of columns, and a code for each element.
#pragma once

#include "reference/bounds.h"

namespace wavefuzz {

/// Judges a row's scales against `values`, which bound the row before quantization, and then its codes against the
/// kernel's own scales. `group` is the number of columns that share a scale. Changes `values`.
std::optional<Mismatch> check_quantized(Bounds& values, const Image& codes, const Image& scales, int64_t row,
                                        int64_t group, const Contracts& contracts);

}  // namespace wavefuzz
