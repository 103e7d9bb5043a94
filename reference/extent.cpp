#include "reference/extent.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "reports/status.h"

namespace wavefuzz {

Extent::Extent(std::span<const std::string> products, std::span<const std::string> sizes) {
  for (std::string product : products) {
    std::erase(product, ' ');
    for (size_t start = 0, end = 0; start <= product.size(); start = end + 1) {
      end = std::min(product.find('*', start), product.size());
      const std::string_view factor(&product[start], end - start);
      int number = 0;
      if (std::from_chars(factor.begin(), factor.end(), number).ptr == factor.end() && number > 0) {
        constant_ *= number;
      } else if (const auto size = std::ranges::find(sizes, factor); size != sizes.end()) {
        sizes_.push_back(size - sizes.begin());
      } else {
        throw bad_input(fmt::format("'{}' is no product of whole numbers and sizes; the sizes are {}", product,
                                    sizes.empty() ? "none" : fmt::to_string(fmt::join(sizes, ", "))));
      }
    }
  }
  std::ranges::sort(sizes_);
}

double Extent::of(const Scalars& scalars) const {
  double product = constant_;
  for (const size_t size : sizes_) product *= scalars[size].second;
  return product;
}

}  // namespace wavefuzz
