#include "fuzz/driver/campaign/sharing.h"

#include <gmock/gmock.h>

namespace wavefuzz {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

std::vector<double> seconds_after_turns(std::vector<Claim> claims, int turns) {
  for (; turns > 0; --turns) ++claims[next_turn(claims)].seconds;
  std::vector<double> seconds(claims.size());
  std::ranges::transform(claims, seconds.begin(), &Claim::seconds);
  return seconds;
}

TEST(Sharing, TimeGoesByYieldAndNoTargetStarves) {
  EXPECT_THAT(seconds_after_turns({{0, 8}, {0, 0}, {0, std::nullopt}}, 900),
              ElementsAre(DoubleNear(500, 1), DoubleNear(100, 1), DoubleNear(300, 1)));
  EXPECT_THAT(seconds_after_turns({{0, 0}, {0, 0}, {0, std::nullopt}}, 900), ElementsAre(300, 300, 300));
}

TEST(Sharing, EveryUnitHasAShardAndEveryShardAUnit) {
  for (size_t units = 1; units < 10; ++units) {
    for (size_t shards = 1; shards < 10; ++shards) {
      std::vector<size_t> takers(units);
      for (size_t shard = 1; shard <= shards; ++shard) {
        EXPECT_FALSE(deal(units, shard, shards).empty());
        for (const size_t unit : deal(units, shard, shards)) ++takers[unit];
      }
      EXPECT_GE(std::ranges::min(takers), 1);
      EXPECT_LE(std::ranges::max(takers), (shards + units - 1) / units);
    }
  }
}

}  // namespace
}  // namespace wavefuzz
