// What the ops that work row by row have in common.
#pragma once

#include "reference/arithmetic.h"
#include "reference/bounds.h"
#include "reference/parameters.h"

namespace wavefuzz {

/// A matrix whose row i belongs to row i of the op.
inline TensorSpec own_rows(const char* name, Role role, DType dtype, int64_t rows, int64_t columns) {
  return {.name = name, .role = role, .dtype = dtype, .rows = rows, .columns = columns, .isolated = true};
}

/// Null if the case has no such tensor.
const Image* find_image(Images images, std::string_view name);

/// Calls `fill(index, row)` for each row of an input.
void generate_rows(const Image& image, const std::function<void(int64_t, Row&)>& fill);

/// In the family "hostile", every other row is NaN or infinite. Leaves the others as they are.
void fill_hostile(Source source, const Image& image, int64_t index, Row& row);

/// Calls `judge(index, values, bounds)`, under an `Arithmetic`, for each row of `input` but the hostile ones.
std::optional<Mismatch> judge_each_row(
    const Image& input, const Contracts& contracts,
    const std::function<std::optional<Mismatch>(int64_t, const Row&, Bounds&)>& judge);

/// Kernels in common use round at some points of a formula and not at others. `compute(variant, values)` gives the row
/// for each choice below `variants`, and one of those must explain all of it.
std::optional<Mismatch> check_variants(const Image& out, int64_t row, int variants, Bounds& bounds,
                                       const std::function<void(int, Reals&)>& compute);

/// The `eps` of a norm.
class Epsilon {
 public:
  explicit Epsilon(Domain& domain);
  [[nodiscard]] float of(const Case& values) const;

 private:
  size_t index_;
};

}  // namespace wavefuzz
