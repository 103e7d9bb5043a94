// What the ops with several ranks have in common.
#pragma once

#include <functional>

#include "reference/parameters.h"

namespace wavefuzz {

inline constexpr int kMostRanks = 64;

class World {
 public:
  /// `divides` says whether the op shares its length `n` among the ranks.
  World(Domain& domain, bool divides);

  /// Fits the length at index `n` to the world, and adds each rank's flags after the op's own `add_tensors(rank)`.
  bool lay_out(Case& values, size_t n, Layout& layout, const std::function<bool(int)>& add_tensors) const;
  [[nodiscard]] int size(const Case& values) const { return static_cast<int>(values[size_]); }

 private:
  const Space& space_;
  size_t size_;
  bool divides_;
  bool uneven_;
};

/// The rank whose share of `length` holds `index`.
Provenance owner_of(int64_t index, int64_t length, int world);

}  // namespace wavefuzz
