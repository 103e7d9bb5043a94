// A case's inputs, as an entry keeps them.
#pragma once

#include "fuzz/case/entry.h"
#include "reference/op.h"

namespace wavefuzz {

/// Of the tensor's rows at `first_row`, which is the image's `before` or `after`, without their padding.
uint64_t hash_rows(const Image& image, const std::byte* first_row, uint64_t seed = 0);

Inputs record_inputs(Images images, int world);
/// Puts stored values in place of the generated ones; where there are none, checks that the generator gave the same.
void restore_inputs(const Inputs& stored, Images images, int world);

}  // namespace wavefuzz
