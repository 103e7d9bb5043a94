// The search for rare paths, with a launcher's comparisons and no kernel behind them.
#include <gtest/gtest.h>

#include <map>

#include "fuzz/case/mutator.h"

namespace wavefuzz {
namespace {

/// Reports each comparison as compiled code would, and returns the left operand less the right.
using Compare = std::function<int64_t(int64_t, int64_t)>;
using Path = std::function<bool(int64_t m, int64_t n, const Compare&)>;

const Space kSpace{{{.name = "m", .low = 1, .high = 512},
                    {.name = "n", .low = 1, .high = 16384},
                    {.name = "other", .low = 1, .high = 304}}};

std::optional<uint64_t> elements(Case& values) { return values[0] * values[1]; }

/// Runs one case, and says whether it takes the path.
bool step(Mutator& mutator, const Path& path, uint64_t& work) {
  static constexpr std::array<char, 4> kPlaces{};
  Case values = mutator.draw().value();
  EXPECT_FALSE(kSpace.outsider(values));
  work += *elements(values);
  mutator.launcher.forget();
  size_t place = 0;
  const bool taken = path(values[0], values[1], [&](int64_t left, int64_t right) {
    mutator.launcher.note(&kPlaces.at(place++), left, right);
    return left - right;
  });
  mutator.learn(values, false);
  return taken;
}

/// Of nine seeds, how many take the path within 300 cases.
int seeds_that_take(const Path& path) {
  int seeds = 0;
  for (int seed = 1; seed <= 9; ++seed) {
    Mutator mutator(kSpace, elements, seed);
    uint64_t work = 0;
    int left = 300;
    while (left > 0 && !step(mutator, path, work)) --left;
    seeds += left > 0 ? 1 : 0;
  }
  return seeds;
}

TEST(Frontier, TakesRarePathsThatChanceDoesNot) {
  // No comparison is skipped, as where the compiler has joined them without branches.
  const std::map<std::string, Path> paths{
      {"two exact sizes",
       [](int64_t m, int64_t n, const Compare& compare) {
         const int64_t rows = compare(m, 47);
         return compare(2881, n) == 0 && rows == 0;
       }},
      {"a remainder", [](int64_t, int64_t n, const Compare& compare) { return compare(n % 1537, 1000) == 0; }},
      {"an unsigned range",
       [](int64_t, int64_t n, const Compare& compare) { return compare(n - 7001, 3) < 0 && n >= 7001; }},
      {"a count of tiles",
       [](int64_t m, int64_t n, const Compare& compare) { return compare((m * n + 8191) / 8192, 100) == 0; }}};
  for (const auto& [name, path] : paths) {
    EXPECT_GE(seeds_that_take(path), 7) << name;
    const Path unheard = [&](int64_t m, int64_t n, const Compare&) { return path(m, n, std::minus()); };
    EXPECT_LE(seeds_that_take(unheard), 1) << name;
  }
}

TEST(Frontier, SpendsLittleOnWhatNoCaseCanReach) {
  const auto work_with = [](const Path& path) {
    Mutator mutator(kSpace, elements, 1);
    uint64_t work = 0;
    for (int i = 0; i < 10000; ++i) step(mutator, path, work);
    return work;
  };
  const uint64_t hopeless =
      work_with([](int64_t m, int64_t n, const Compare& compare) { return compare(m * n, INT32_MAX) > 0; });
  EXPECT_LT(hopeless, 2 * work_with([](int64_t, int64_t, const Compare&) { return false; }));
}

TEST(Mutator, DrawsLargeCasesWhileTheyReachNewCode) {
  const auto large_cases = [](bool pays) {
    Mutator mutator(kSpace, elements, 1);
    int count = 0;
    for (int i = 0; i < 10000; ++i) {
      Case values = mutator.draw().value();
      const bool large = elements(values) > 1 << 15;
      count += large && i >= 9000 ? 1 : 0;
      mutator.learn(values, large && pays);
    }
    return count;
  };
  EXPECT_GT(large_cases(true), 150);
  EXPECT_LT(large_cases(false), 80);
}

TEST(Mutator, GivesWideRowsHugeStrides) {
  Space space = kSpace;
  space.parameters.push_back({.kind = Parameter::Kind::kPadding, .high = int64_t{1} << 32});
  const auto span = [](const Case& values) { return (values[0] - 1) * (values[1] + values[3]); };
  Mutator mutator(space, [&](Case& values) { return span(values) >> 34 == 0 ? elements(values) : std::nullopt; }, 1);
  int overflowing = 0;
  for (int i = 0; i < 1000; ++i) {
    const Case values = mutator.draw().value();
    overflowing += values[1] > 2048 && span(values) > INT32_MAX ? 1 : 0;
  }
  EXPECT_GT(overflowing, 4);
}

TEST(Mutator, OftenAlignsEveryTensorAtOnce) {
  Space space = kSpace;
  for (int i = 0; i < 8; ++i) space.parameters.push_back({.kind = Parameter::Kind::kPadding, .high = 512});
  Mutator mutator(space, elements, 1);
  int aligned = 0;
  for (int i = 0; i < 1000; ++i) {
    const Case values = mutator.draw().value();
    const auto aligns_rows = [&](int64_t padding) { return (values[1] + padding) % 8 == 0; };
    aligned += std::all_of(values.begin() + 3, values.end(), aligns_rows) ? 1 : 0;
  }
  EXPECT_GT(aligned, 80);
}

}  // namespace
}  // namespace wavefuzz
