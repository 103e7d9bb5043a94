// One tensor of a custom op: its declaration, and the values that it gets.
#pragma once

#include "reference/bounds.h"
#include "reference/extent.h"
#include "reference/parameters.h"

namespace wavefuzz {

enum class CustomFamily : uint8_t {
  kIntegers,  ///< Short mantissas, so that sums of products are exact.
  kReals,
  kSparse,  ///< Few terms, so that the bound on a long sum stays tight.
  kLarge,   ///< Overflows an exponential whose maximum is not subtracted.
  kSmall,   ///< Lets an epsilon matter.
  kHostile,
};

class CustomTensor {
 public:
  /// The clause's numbers are the use and the ends of the range or NaN, and its words the type or "", and the bound of
  /// indices. Throws bad input.
  CustomTensor(const Clause& clause, std::span<const std::string> shape, std::span<const std::string> sizes,
               Domain& domain);

  /// Whether its row i belongs to row i of an op with these independent rows.
  [[nodiscard]] bool is_isolated(const std::optional<Extent>& independent_rows) const;
  [[nodiscard]] Role role() const;
  /// False if the case's sizes do not suit it.
  bool lay_out(Case& values, DType case_type, const std::optional<Extent>& independent_rows, Layout& layout) const;
  void generate(CustomFamily family, Source source, const Scalars& scalars, const Image& image) const;

 private:
  void fill_indices(Source source, int64_t bound, const Image& image) const;
  void fill_range(CustomFamily family, Source source, DType dtype, Row& row) const;
  void fill_row(CustomFamily family, Source source, DType dtype, Row& row) const;

  [[nodiscard]] bool has_range() const { return !std::isnan(high_); }

  std::string name_;
  link::Use use_;
  double low_;
  double high_;
  std::optional<DType> dtype_;
  Extent bound_;
  Extent rows_;
  Extent columns_;
  Placement placement_;
  bool is_vector_;
};

}  // namespace wavefuzz
