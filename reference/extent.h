#pragma once

#include <span>
#include <string>
#include <vector>

namespace wavefuzz {

using Scalars = std::vector<std::pair<std::string_view, double>>;

/// A product of whole numbers and sizes, such as "2*heads*n".
class Extent {
 public:
  /// `sizes` names the op's first scalars. Throws bad input.
  Extent(std::span<const std::string> products, std::span<const std::string> sizes);
  [[nodiscard]] double of(const Scalars& scalars) const;
  bool operator==(const Extent&) const = default;

 private:
  double constant_ = 1;
  std::vector<size_t> sizes_;
};

}  // namespace wavefuzz
