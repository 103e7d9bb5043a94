#pragma once

#include "reference/op.h"

namespace wavefuzz {

/// Stands in for a Gemm kernel on inputs of the prototypes family.
void fill_prototype_product(Images images, Source source);

/// Of one fp64 Eigen product of two square matrices.
double dense_product_seconds(int size);

}  // namespace wavefuzz
