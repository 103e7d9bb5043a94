// `Real` against fp32: it must hold whatever a kernel may compute from a formula, and little else.
#include "reference/arithmetic.h"

#include <cfenv>
#include <numbers>

#include "reference/extent.h"
#include "reference/real_pack.h"
#include "reference/tests/host_case.h"

namespace wavefuzz {
namespace {

/// A formula's bounds, and what one kernel makes of it.
struct Both {
  Real bounds;
  float computed;
};

bool holds(const Real& bounds, float value) {
  const bool judged = bounds.low() > -INFINITY || bounds.high() < INFINITY;
  return !judged || (static_cast<float>(bounds.low()) <= value && value <= static_cast<float>(bounds.high()));
}

Both any_formula(int depth) {
  if (depth == 0) {
    const float value =
        std::ldexp(static_cast<float>(pick(0, 1) == 0 ? pick(-9, 9) : pick(-1 << 23, 1 << 23) * 0x1p-20), pick(-4, 4));
    return {value, value};
  }
  const auto [a, x] = any_formula(pick(0, depth - 1));
  const auto [b, y] = any_formula(pick(0, depth - 1));
  const auto [c, z] = any_formula(0);
  switch (pick(0, 15)) {
    case 0: return {a + b - c, x + (y - z)};
    case 1: return {a * b + c, std::fma(x, y, z)};
    case 2: return {a * b * c, x * (y * z)};
    case 3: return {(a + b) * c, x * z + y * z};
    case 4: return {a / b, x * (1 / y)};
    case 5: return {(a - b) / c, x / z - y / z};
    case 6: return {exp(a), std::exp2(x * std::numbers::log2e_v<float>)};
    case 7: return {log(abs(a) + 1), std::log2(std::abs(x) + 1) * std::numbers::ln2_v<float>};
    case 8: return {rsqrt(a * a + 1e-5), 1 / std::sqrt(x * x + 1e-5F)};
    case 9: return {tanh(a), 1 - 2 / (std::exp(2 * x) + 1)};
    case 10: return {max(a, b) - min(a, c), std::max(x, y) - std::min(x, z)};
    case 11: return {rint(a) + floor(b), std::rint(x) + std::floor(y)};
    case 12: return {sin(a) * erf(b), std::sin(x) * std::erf(y)};
    case 13: return {pow(a, 3), std::pow(x, 3.0F)};
    case 14: return {rounded(a, DType::kF16), narrowed(x, DType::kF16)};
    default: return {a / (1 + exp(-a)), x / (1 + std::exp(-x))};
  }
}

PROPERTY(Real, HoldsWhatFp32MakesOfAnyFormula, [] {
  for (int i = 0; i < 50; ++i) {
    std::feclearexcept(FE_OVERFLOW);
    const auto [bounds, computed] = any_formula(3);
    const bool overflowed = std::fetestexcept(FE_OVERFLOW) != 0;
    RC_LOG() << bounds.low() << " " << computed << " " << bounds.high() << "\n";
    // A kernel that overflows where the formula does not is wrong.
    RC_ASSERT(overflowed || holds(bounds, computed));
  }
})

PROPERTY(Real, GivesEachLaneOfAPackWhatItGivesOneValue, [] {
  const std::array<Real, 6> special{0, 0.25, INFINITY, NAN, Real::any(), 0x1p-130};
  std::array<Reals, 2> operands;
  for (Reals& lanes : operands) {
    for (int lane = 0; lane < simd::kWidth; ++lane)
      lanes.push_back(pick(0, 3) == 0 ? special[pick(0, 5)] : any_formula(pick(0, 2)).bounds);
  }
  const auto agrees = [&](auto formula) {
    const Chunk all{0, 0xffff};
    const Pack pack = formula(Pack::of(operands[0].data(), all), Pack::of(operands[1].data(), all));
    for (int lane = 0; lane < simd::kWidth; ++lane) {
      const Real one = formula(operands[0][lane], operands[1][lane]);
      const bool same = one.low() == pack[lane].low() && one.high() == pack[lane].high();
      RC_ASSERT(same || (isnan(one) && isnan(pack[lane])));
    }
  };
  agrees([](const auto& a, const auto& b) { return a * b; });
  agrees([](const auto& a, const auto& b) { return a / b - a; });
  agrees([](const auto& a, const auto& b) { return rounded(a + b, DType::kBf16, false); });
})

PROPERTY(Real, HoldsASumInAnyOrder, [] {
  Values terms(pick(1, 5000));
  Source(pick(0, 9999)).reals(terms, 1);
  const bool same_sign = pick(0, 1) == 0;
  Real sum;
  for (float& term : terms) sum += term = same_sign ? std::abs(term) : term;
  RC_ASSERT(holds(sum, shuffled_sum(terms, 1)));
  RC_ASSERT(sum.high() - sum.low() < 0x1p-18 * terms.size() * terms.size());
})

TEST(Real, KeepsExactSumsExactAtAnyLength) {
  Values a(16384);
  Source(1).integers(a, -31, 31, -3);
  Real sum;
  for (const float value : a) sum += Real(value) * value / 4;
  EXPECT_EQ(sum.low(), sum.high());
  sum += 0x1p-20;
  EXPECT_LT(sum.low(), sum.high());
}

PROPERTY(Real, HoldsAnExactSumThatIsScaledTermByTerm, [] {
  Values terms(pick(1, 5000));
  Source(pick(0, 9999)).integers(terms, 0, pick(1, 99), 0);
  const Real sum = std::accumulate(terms.begin(), terms.end(), Real());
  for (float& term : terms) term *= 0.1F;
  RC_ASSERT(holds(sum * 0.1F, shuffled_sum(terms, 1)));
})

TEST(Real, BoundsWhatOverflowsOnTheWay) {
  const Real silu = -89 / (1 + exp(Real(89)));
  EXPECT_TRUE(holds(silu, 0));
  EXPECT_FALSE(holds(exp(Real(100)) / (exp(Real(100)) + 1), NAN));
  EXPECT_FALSE(holds(log(1 + exp(Real(100))), INFINITY));
  EXPECT_GT(silu.low(), -1e-35);
  EXPECT_LT(exp(Real(-INFINITY) * 0.3 - 2).high(), 1e-37);
}

TEST(Real, LeansOnlyWhereRoundingCouldDecide) {
  const Contracts contracts;
  Arithmetic arithmetic(DType::kF32, contracts);
  const Real third = Real(1) / 3;
  EXPECT_TRUE(third < 0.34 && Real(2) <= 2 && !(Real(2) < 2) && arithmetic.undecided == 0);
  EXPECT_FALSE(third * 3 < 1);
  arithmetic.leanings = 2;
  EXPECT_TRUE(third * 3 < 1 && arithmetic.undecided == 2);
}

TEST(Real, DeviationsLeaveRoomToRoundTheirSum) {
  // Each term is exact by itself, and each addition rounds up.
  const Values terms{1, 0x1.8p-24F, 0x1.8p-24F, 0x1.8p-24F, 0x1.8p-24F};
  Real total;
  for (const float term : terms) total = add_deviation(total, Real(), term, false);
  EXPECT_TRUE(holds(total, std::accumulate(terms.begin(), terms.end(), 0.0F)));
  EXPECT_TRUE(holds(total, 0));
  EXPECT_FALSE(holds(total, 1.0001F));
}

TEST(Real, FollowsTheNarrowSumsContract) {
  const auto accepts_f16 = [](const Contracts& contracts) {
    const Arithmetic arithmetic(DType::kF16, contracts);
    return holds(Real(2048) + 1, 2048);
  };
  EXPECT_FALSE(accepts_f16({}));
  EXPECT_TRUE(accepts_f16({.narrow_sums = true}));
}

PROPERTY(Extent, IsAProductOrAnError, [] {
  const std::vector<std::string> sizes{"m", "n"};
  const auto piece =
      rc::gen::oneOf(rc::gen::element<std::string>("m", "n", "*", "*", "2", "0", "-1", " ", "99999999999"),
                     rc::gen::arbitrary<std::string>());
  std::string text;
  for (int count = pick(0, 5); count > 0; --count) text += *piece;
  try {
    RC_ASSERT(Extent({&text, 1}, sizes).of({{"m", 3}, {"n", 5}}) >= 1);
  } catch (const Error& error) {
    RC_ASSERT(error.status == Status::kBadInput);
  }
  text = std::to_string(pick(1, 99)) + " * n*m";
  RC_ASSERT(Extent({&text, 1}, sizes).of({{"m", 3}, {"n", 5}}) == 15 * std::stoi(text));
})

}  // namespace
}  // namespace wavefuzz
