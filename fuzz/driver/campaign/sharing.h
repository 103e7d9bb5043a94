// How a campaign's targets are shared among its shards, and a shard's time among its targets.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace wavefuzz {

/// Which of `units` things the shard with this number, from 1, takes. Where shards outnumber them, several take each.
inline std::vector<size_t> deal(size_t units, size_t shard, size_t shards) {
  std::vector<size_t> hand;
  for (size_t unit = (shard - 1) % units; unit < units; unit += shards) hand.push_back(unit);
  return hand;
}

struct Claim {
  double seconds = 0;           ///< That it has had.
  std::optional<double> yield;  ///< Empty where there is no coverage to go by, as on a GPU.
};

/// The one that is furthest behind its share. The best yield earns five times the share of none: a target with no new
/// coverage can still be wrong at a shape that has not been drawn.
inline size_t next_turn(std::span<const Claim> claims) {
  constexpr double kLeastWeight = 0.2;
  double best = 0;
  double sum = 0;
  double measured = 0;
  for (const Claim& claim : claims) {
    best = std::max(best, claim.yield.value_or(0));
    sum += claim.yield.value_or(0);
    measured += claim.yield ? 1 : 0;
  }
  const auto lead = [&](const Claim& claim) {
    if (best == 0) return claim.seconds;
    return claim.seconds / (kLeastWeight + (1 - kLeastWeight) * claim.yield.value_or(sum / measured) / best);
  };
  return std::ranges::min_element(claims, {}, lead) - claims.begin();
}

}  // namespace wavefuzz
