// Stores that left their mark where none belongs.
#pragma once

#include "reference/op.h"
#include "reports/finding.h"

namespace wavefuzz {

/// "out", or "rank 2's out" in a world of several.
std::string label(const TensorSpec& spec, int world);
/// "out[1][0]", in the tensor's own rows and columns even where it is stored transposed.
std::string label(const TensorSpec& spec, int world, int64_t stored_row, int64_t stored_column);

/// Looks at `guard_bytes` before and after the tensor and at its padding, which held `poison`.
void check_guards(const Image& image, int world, int64_t guard_bytes, uint8_t poison, std::vector<Symptom>& symptoms);
void check_unchanged(const Image& image, int world, std::vector<Symptom>& symptoms);

}  // namespace wavefuzz
