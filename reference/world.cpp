#include "reference/world.h"

namespace wavefuzz {

World::World(Domain& domain, bool divides)
    : space_(domain.space),
      size_(domain.size("world", 1, 16, kMostRanks)),
      divides_(divides),
      uneven_(divides && domain.allows("uneven", "lengths that the world does not divide (.uneven)")) {}

bool World::lay_out(Case& values, size_t n, Layout& layout, const std::function<bool(int)>& add_tensors) const {
  layout.world = size(values);
  if (divides_ && (!uneven_ || values[n] < layout.world) && !align(space_[n], values[n], layout.world)) return false;
  for (int rank = 0; rank < layout.world; ++rank) {
    if (!add_tensors(rank)) return false;
  }
  for (int rank = 0; rank < layout.world; ++rank)
    layout.tensors.push_back({"flags", Role::kFlags, DType::kInt32, 1, kFlagWords, rank});
  return true;
}

Provenance owner_of(int64_t index, int64_t length, int world) {
  const auto rank = static_cast<int>(((index + 1) * world - 1) / length);
  return {rank, share_of(length, world, rank).first};
}

}  // namespace wavefuzz
