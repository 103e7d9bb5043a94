// The mutator, the shrinker and the prober, on spaces with no kernel behind them.
#include <set>

#include "fuzz/case/mutator.h"
#include "fuzz/case/shrink.h"
#include "reference/tests/property.h"

namespace wavefuzz {
namespace {

using Kind = Parameter::Kind;
enum Index : uint8_t { kM, kN, kMode, kWorld };

Space plain_space() {
  return {{{.name = "m", .low = 1, .high = 300},
           {.name = "n", .low = 1, .high = 8192},
           {.name = "mode", .kind = Kind::kChoice, .values = {4, 8, 2}},
           {.name = "world", .low = 1, .high = 16}}};
}

std::optional<uint64_t> elements(Case& values) { return values[kM] * values[kN]; }

Oracle failing_when(const std::function<bool(const Case&)>& fails) {
  return [fails, space = plain_space()](Case& values) {
    return space.outsider(values) ? Answer::kOutside : (fails(values) ? Answer::kFails : Answer::kPasses);
  };
}

PROPERTY(Mutator, NeverLeavesTheDomain, [] {
  Space space = plain_space();
  Parameter& n = space.parameters[kN];
  n.multiple = pick(1, 64);
  n.low = n.multiple * pick(1, 50);
  n.high = n.low + n.multiple * pick(0, 5000);
  space.parameters.push_back({.name = "pad", .kind = Kind::kPadding, .high = pick<int64_t>(0, int64_t{1} << 33)});
  Mutator mutator(
      space, [](Case& values) { return values[kM] % 3 == 0 ? std::nullopt : elements(values); }, pick(0, 9999));
  Case values = mutator.draw().value();
  for (int step = 0; step < 100; ++step, values = mutator.mutate(values).value()) {
    RC_ASSERT(!space.outsider(values));
    RC_ASSERT(values[kM] % 3 != 0);
  }
})

TEST(Mutator, StaysMostlySmallAndStillReachesTheEdges) {
  const Space space = plain_space();
  Mutator mutator(space, elements, 1);
  std::set<int64_t> widths;
  std::set<int64_t> heights;
  int small = 0;
  for (int step = 0; step < 3000; ++step) {
    const Case values = mutator.draw().value();
    widths.insert(values[kN]);
    heights.insert(values[kM]);
    small += values[kM] * values[kN] <= 1 << 14 ? 1 : 0;
  }
  for (const int64_t width : {1, 255, 257, 4097, 8191, 8192}) EXPECT_TRUE(widths.contains(width)) << width;
  EXPECT_TRUE(heights.contains(300));
  EXPECT_GT(small, 2700);
}

PROPERTY(Shrink, ReachesTheThresholdAndKeepsTheResidue, [] {
  const int64_t least = pick(1, 3000);
  const Oracle oracle =
      failing_when([=](const Case& c) { return c[kM] >= 2 && c[kN] >= least && c[kN] % 2 == 1 && c[kMode] != 4; });
  RC_ASSERT(shrink(plain_space(), {pick(2, 300), pick(3000, 8191) | 1, 2, pick(1, 16)}, oracle) ==
            (Case{2, least | 1, 8, 1}));
})

TEST(Shrink, LowersTiedParametersTogether) {
  EXPECT_EQ(shrink(plain_space(), {256, 256, 4, 9}, failing_when([](const Case& c) { return c[kM] == c[kN]; })),
            (Case{1, 1, 4, 1}));
}

TEST(Conditions, SayWhichValuesFail) {
  const auto rule = [](const Case& smallest, const std::function<bool(const Case&)>& fails) {
    return describe_conditions(plain_space(), smallest, failing_when(fails));
  };
  EXPECT_EQ(rule({2, 1, 4, 1}, [](const Case& c) { return c[kM] >= 2 && c[kN] % 2 == 1; }), "m >= 2 and n is odd");
  EXPECT_EQ(rule({1, 1, 8, 1}, [](const Case& c) { return c[kN] % 64 != 0 && c[kMode] == 8; }),
            "n is not a multiple of 64 and mode is 8");
  EXPECT_EQ(rule({1, 1, 4, 3}, [](const Case& c) { return c[kN] % c[kWorld] != 0 && c[kWorld] > 2; }),
            "n is not a multiple of world and world >= 3");
  EXPECT_EQ(rule({1, 1, 4, 1}, [](const Case& c) { return c[kM] == c[kN]; }), "m equals n");
  EXPECT_EQ(rule({1, 777, 4, 1}, [](const Case& c) { return c[kN] == 777; }), "n is 777");
}

}  // namespace
}  // namespace wavefuzz
