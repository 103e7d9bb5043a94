// The two operands of a matrix product, each seen as vectors along k: the rows of A, the columns of B.
#pragma once

#include "reference/bounds.h"

namespace wavefuzz {

enum class ProductFamily : uint8_t {
  kIntegers,      ///< Dense, and as large as exact sums allow.
  kCancellation,  ///< One half of each sum undoes the other, and leaves a small rest.
  kOneHot,        ///< One element of A against B's full mantissas.
  kTies,          ///< Sums that fall halfway between two values of the output type.
  kSparse,        ///< About eight nonzeros a row, which keeps the general bound tight.
  kReals,
  kPrototypes,  ///< Integers again, but every vector is one of a few, or its negation. Any size can be judged.
};

size_t product_family_parameter(Domain& domain);
/// Turns to prototypes where a dense reference would take too long.
void settle_family(int64_t& family, double products);

class Operand {
 public:
  enum class Side : uint8_t { kLeft, kRight };
  /// Vector i is `sign` times distinct vector `index`.
  struct Copy {
    int index;
    int sign;
  };

  Operand(const Image& image, Side side, int64_t batch, ProductFamily family, Source source);

  void generate(DType out_type) const;
  /// The distinct vectors, a column each.
  [[nodiscard]] Eigen::MatrixXf read() const;
  [[nodiscard]] const std::vector<Copy>& copies() const { return copies_; }
  [[nodiscard]] DType dtype() const { return image_.spec.dtype; }

 private:
  void fill(Source source, DType out_type, Eigen::Ref<Row> vector) const;

  const Image& image_;
  Side side_;
  ProductFamily family_;
  Source source_;
  bool stored_as_rows_;  // Whether each vector is a stored row.
  int64_t stored_rows_;
  int64_t first_row_;
  int64_t depth_;
  int64_t distinct_;
  std::vector<Copy> copies_;
};

}  // namespace wavefuzz
