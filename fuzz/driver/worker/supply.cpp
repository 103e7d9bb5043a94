#include "fuzz/driver/worker/supply.h"

namespace wavefuzz {

Supply::Supply(const Subject& subject, const Fuzz& request, uint64_t own_seeded)
    : seeded(own_seeded),
      mutator(
          subject.space(), [this, &subject](Case& values) { return subject.admit(values, scratch_); }, request.seed),
      seeds_(request.seeds) {
  for (Case seed : seeds_) {
    if (subject.admit(seed, scratch_)) parents_.push_back(std::move(seed));
  }
}

std::optional<Case> Supply::next() {
  if (returned_) return std::exchange(returned_, std::nullopt);
  if (seeded < seeds_.size()) return seeds_[seeded++];
  ++turn_;
  return parents_.empty() || turn_ % 2 == 0 ? mutator.draw() : mutator.mutate(parents_[turn_ / 2 % parents_.size()]);
}

}  // namespace wavefuzz
