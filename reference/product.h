// Judging  C = alpha A B + beta C + bias.
#pragma once

#include "reference/operands.h"

namespace wavefuzz {

struct Epilogue {
  double alpha = 1;
  double beta = 0;
  const Image* bias = nullptr;
};

/// Where a product's results are: each of `images` has them, from this row and column on.
struct Destination {
  std::vector<const Image*> images;
  int64_t first_row = 0;
  int64_t first_column = 0;
};

struct Product {
  Operand a;
  Operand b;
  Epilogue epilogue;
  Destination c;

  [[nodiscard]] std::optional<Mismatch> judge(const Contracts& contracts) const;
  /// Names the elements along k whose absence would give the wrong row.
  [[nodiscard]] std::string explain(const Mismatch& mismatch) const;
};

}  // namespace wavefuzz
