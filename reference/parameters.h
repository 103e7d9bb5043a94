// Parameters that many ops have.
#pragma once

#include <initializer_list>

#include "reference/op.h"

namespace wavefuzz {

inline constexpr std::initializer_list<DType> kFloatTypes{DType::kF32, DType::kF16, DType::kBf16};
inline constexpr std::initializer_list<DType> kIndexTypes{DType::kInt32, DType::kInt64};

/// A choice among element types, whose values are DTypes; or, where `other` is given, that word and `kOtherType`.
/// Unless the target says more it is `other`, or else the first of `allowed`.
size_t type_parameter(Domain& domain, const std::string& name, std::initializer_list<DType> allowed,
                      const char* other = nullptr);
inline constexpr int64_t kOtherType = static_cast<int64_t>(DType::kInt64) + 1;

/// 0 or 1 if the target has the clause of this name, and 0 if not.
size_t option_parameter(Domain& domain, const std::string& name, const std::string& unexplored);

/// A size that exists only if the target has `clause`.
std::optional<size_t> optional_size(Domain& domain, const std::string& clause, const std::string& unexplored,
                                    const std::string& name, int64_t low, int64_t high, int64_t most);

/// The values are the indices of `names`. The target may list fewer.
size_t family_parameter(Domain& domain, const Domain::Words& names);

/// Moves `size` to a nearby multiple of `unit` in its range. False if there is none.
bool align(const Parameter& parameter, int64_t& size, int64_t unit);

/// How a tensor lies in memory: the padding of its rows, and its base's distance from an aligned address.
class Placement {
 public:
  enum class Shape : uint8_t { kVector, kMatrix };
  Placement(Domain& domain, const std::string& name, Shape shape = Shape::kMatrix);

  /// Adds `tensor` to the layout. False if the target does not admit its stride.
  bool place(Case& values, Layout& layout, TensorSpec tensor) const;
  /// For a case without this tensor.
  void omit(Case& values) const;

 private:
  const Space& space_;
  std::optional<size_t> padding_;
  size_t offset_;
  int64_t stride_multiple_ = 1;
  int64_t least_stride_ = 0;
  int64_t most_stride_ = INT64_MAX;
};

}  // namespace wavefuzz
