#include "reference/formats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "reference/tests/property.h"

namespace wavefuzz {
namespace {

constexpr std::array kSmallFloats{DType::kF16,     DType::kBf16,        DType::kFp8E4M3, DType::kFp8E4M3Fnuz,
                                  DType::kFp8E5M2, DType::kFp8E5M2Fnuz, DType::kFp4};

float value_of(DType dtype, uint32_t code) {
  float value = 0;
  decode(dtype, std::bit_cast<std::array<std::byte, 4>>(code).data(), {&value, 1});
  return value;
}

float rounded(DType dtype, Rounding rounding, float value) {
  round_to(dtype, rounding, {&value, 1});
  return value;
}

TEST(Formats, HaveTheLimitsOfTheirSpecifications) {
  EXPECT_EQ(value_of(DType::kF16, 0x7bff), 65504);
  EXPECT_EQ(value_of(DType::kF16, 1), 0x1p-24F);
  EXPECT_EQ(value_of(DType::kBf16, 0xbf80), -1);
  EXPECT_EQ(value_of(DType::kFp8E4M3, 0x7e), 448);
  EXPECT_TRUE(std::isnan(value_of(DType::kFp8E4M3, 0x7f)));
  EXPECT_EQ(value_of(DType::kFp8E4M3Fnuz, 0x7f), 240);
  EXPECT_TRUE(std::isnan(value_of(DType::kFp8E4M3Fnuz, 0x80)));
  EXPECT_EQ(value_of(DType::kFp8E5M2, 0x7b), 57344);
  EXPECT_TRUE(std::isinf(value_of(DType::kFp8E5M2, 0x7c)));
  EXPECT_EQ(value_of(DType::kFp8E5M2Fnuz, 1), 0x1p-17F);
  EXPECT_EQ(value_of(DType::kFp4, 0xf), -6);
  EXPECT_EQ(value_of(DType::kFp4, 1), 0.5);
  EXPECT_EQ(value_of(DType::kE8M0, 0), 0x1p-127F);
  EXPECT_EQ(value_of(DType::kE8M0, 130), 8);
  EXPECT_EQ(value_of(DType::kInt8, 0x80), -128);
}

TEST(Formats, RoundBetweenEveryPairOfNeighbours) {
  for (const DType dtype : kSmallFloats) {
    for (uint32_t code = 0; value_of(dtype, code) < format(dtype).max; ++code) {
      const float low = value_of(dtype, code);
      const float high = value_of(dtype, code + 1);
      const float middle = low + (high - low) / 2;
      ASSERT_EQ(rounded(dtype, Rounding::kNearest, middle), code % 2 == 0 ? low : high)
          << format(dtype).name << " " << code;
      ASSERT_EQ(rounded(dtype, Rounding::kNearest, std::nextafter(middle, low)), low);
      ASSERT_EQ(rounded(dtype, Rounding::kNearest, -std::nextafter(middle, high)), -high);
      ASSERT_EQ(rounded(dtype, Rounding::kTowardZero, -std::nextafter(high, low)), -low);
    }
  }
}

PROPERTY(Formats, EncodeWritesItsRowAndNoMore, [] {
  const DType dtype = *rc::gen::elementOf(kSmallFloats);
  std::vector<float> values(size_t{2} * pick(1, 40));
  std::ranges::generate(values, [] { return static_cast<float>(pick(-600, 600)) / 100; });
  std::vector<std::byte> bytes(bytes_of(dtype, std::ssize(values)) + 1, std::byte{0x5a});
  encode(dtype, values, bytes.data());
  std::vector<float> back(values.size());
  decode(dtype, bytes.data(), back);
  round_to(dtype, Rounding::kNearest, values);
  RC_ASSERT(back == values);
  RC_ASSERT(std::to_integer<int>(bytes.back()) == 0x5a);
})

PROPERTY(Formats, FirstOutsideFindsNanAndStrays, [] {
  const std::vector<float> ones(pick(1, 70), 1);
  std::vector<float> values = ones;
  RC_ASSERT(first_outside(values, ones.data(), ones.data()) == ones.size());
  const auto at = pick<size_t>(0, ones.size() - 1);
  values[at] = *rc::gen::element(NAN, 0.99F, 1.01F);
  RC_ASSERT(first_outside(values, ones.data(), ones.data()) == at);
})

TEST(Formats, GrainIsTheCommonPowerOfTwo) {
  EXPECT_EQ(grain(std::array{0.0F, -12.0F, 64.0F}), 4);
  EXPECT_EQ(grain(std::array{0.375F, 1.0F}), 0.125);
  EXPECT_TRUE(std::isinf(grain(std::array{0.0F})));
}

}  // namespace
}  // namespace wavefuzz
