// Stores that left their mark where none belongs.
#pragma once

#include "reference/op.h"
#include "reports/finding.h"

namespace wavefuzz {

/// "out", or "rank 2's out" in a world of several.
std::string label(const TensorSpec& spec, int world);
/// "out[1][0]", in the tensor's own rows and columns even where it is stored transposed.
std::string label(const TensorSpec& spec, int world, int64_t stored_row, int64_t stored_column);

/// How many bytes around a tensor are poisoned.
struct Guards {
  int64_t before;
  int64_t after;
};

/// Looks at the guards and at the tensor's padding, which held `poison`.
void check_guards(const Image& image, int world, Guards guards, uint8_t poison, std::vector<Symptom>& symptoms);
void check_unchanged(const Image& image, int world, std::vector<Symptom>& symptoms);

}  // namespace wavefuzz
