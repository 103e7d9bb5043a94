// The judges of a transformer's other layers, against the algorithms that kernels use for them.
#include "reference/tests/host_case.h"

namespace wavefuzz {
namespace {

template <class... Words>
std::string any_of(Words... words) {
  return *rc::gen::element<std::string>(words...);
}

enum class Moments : uint8_t { kTwoPasses, kWelford, kRawSquares, kUnbiased, kNoTail };

void layernorm(const HostCase& host, Moments way, int roundings) {
  Values x = host.row("x", 0);
  const auto n = static_cast<float>(x.size());
  float mean = shuffled_sum({x.begin(), x.end() - (way == Moments::kNoTail ? 1 : 0)}, 1) / n;
  float squares = 0;
  if (way == Moments::kWelford) mean = 0;
  for (float count = 1; const float value : x) {
    const float deviation = value - mean;
    if (way == Moments::kWelford) mean += deviation / count++;
    squares += way == Moments::kRawSquares ? value * value : deviation * (value - mean);
  }
  const float variance =
      squares / (way == Moments::kUnbiased ? n - 1 : n) - (way == Moments::kRawSquares ? mean * mean : 0);
  const Values weight = host.row("weight", 0);
  const Values bias = host.row("bias", 0);
  const auto round_if = [&](int bit, float value) {
    return (roundings & bit) != 0 ? narrowed(value, host.images[0].spec.dtype) : value;
  };
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = round_if(2, round_if(1, (x[i] - mean) / std::sqrt(variance + 1e-5F)) * weight[i]) + bias[i];
  host.store("out", 0, x);
}

PROPERTY(LayerNorm, AcceptsTheKnownAlgorithms, [] {
  const HostCase host("LayerNorm",
                      {{"n", pick(1, 1 << pick(0, 13))},
                       {"dtype", any_float_type()},
                       {"family", any_of("shifted", "reals", "alternating", "spikes")}},
                      pick(0, 9999));
  layernorm(host, static_cast<Moments>(pick(0, 2)), pick(0, 3));
  RC_ASSERT(host.accepted());
})

TEST(LayerNorm, RejectsAnUnbiasedVarianceAndADroppedTail) {
  std::vector<bool> rejected;
  for (const char* dtype : {"f16", "bf16", "f32"}) {
    const HostCase narrow("LayerNorm", {{"n", 256}, {"dtype", dtype}, {"family", "reals"}});
    layernorm(narrow, Moments::kUnbiased, 0);
    EXPECT_FALSE(narrow.accepted()) << dtype;
    for (int seed = 0; seed < 8; ++seed) {
      const HostCase wide("LayerNorm", {{"n", 8191}, {"dtype", dtype}, {"family", "spikes"}}, seed);
      layernorm(wide, Moments::kNoTail, 0);
      if (wide.row("x", 0).back() == 96) rejected.push_back(!wide.accepted());
    }
  }
  EXPECT_THAT(rejected, testing::AllOf(testing::Contains(true), testing::Each(true)));
}

bool accepts_silu(const char* dtype, const char* family, float (*silu)(float, DType)) {
  const HostCase host("SiluAndMul", {{"n", 2000}, {"dtype", dtype}, {"family", family}});
  const Values x = host.row("x", 0);
  Values out(2000);
  for (size_t i = 0; i < out.size(); ++i) out[i] = silu(x[i], host.images[0].spec.dtype) * x[2000 + i];
  host.store("out", 0, out);
  return host.accepted();
}

TEST(SiluAndMul, AcceptsRoundingsButNoOverflow) {
  for (const char* dtype : {"f16", "bf16", "f32"}) {
    for (const char* family : {"reals", "large"}) {
      EXPECT_TRUE(
          accepts_silu(dtype, family, [](float x, DType type) { return narrowed(x / (1 + std::exp(-x)), type); }));
      EXPECT_TRUE(
          accepts_silu(dtype, family, [](float x, DType type) { return x * narrowed(1 / (1 + std::exp(-x)), type); }));
      EXPECT_TRUE(accepts_silu(dtype, family, [](float x, DType) { return x / 2 * std::tanh(x / 2) + x / 2; }));
    }
    EXPECT_FALSE(accepts_silu(dtype, "large", [](float x, DType) { return x * std::exp(x) / (1 + std::exp(x)); }));
  }
}

PROPERTY(Rope, AcceptsRoundedProductsButNoWrongSign, [] {
  const HostCase host("Rope", {{"n", 64}, {"dtype", any_float_type()}}, pick(0, 9999));
  const auto any_type = [&] { return pick(0, 1) == 0 ? DType::kF32 : host.images[0].spec.dtype; };
  const Values x = host.row("x", 0);
  for (const float sign : {1.0F, -1.0F}) {
    Values out(64);
    for (int i = 0; i < 64; ++i) {
      out[i] = narrowed(x[i] * host.row("cos", 0)[i % 32], any_type()) +
               narrowed(x[i ^ 32] * host.row("sin", 0)[i % 32], any_type()) * (i < 32 ? -sign : sign);
    }
    host.store("out", 0, out);
    RC_ASSERT(host.accepted() == (sign > 0));
  }
})

/// `scale_for` takes the largest magnitude.
HostCase quantized(const std::map<std::string, Value>& params, int seed, float limit,
                   const std::function<float(float)>& scale_for) {
  HostCase host("Quantize", params, seed);
  Values x = host.row("x", 0);
  const float scale = scale_for(std::abs(std::ranges::max(x, {}, fabsf)));
  for (float& value : x) value = std::clamp(value / scale, -limit, limit);
  host.store("out", 0, x);
  host.store("scale", 0, {scale});
  return host;
}

TEST(Quantize, AcceptsAFloorAndALowerMaximumOnlyIfDeclared) {
  const std::map<std::string, Value> params{{"n", 99}, {"quant", "fp8_e4m3_fnuz"}};
  const HostCase floored = quantized(params, 1, 240, [](float amax) { return std::max(amax, 1000.0F) / 240; });
  EXPECT_FALSE(floored.accepted());
  EXPECT_TRUE(floored.accepted({.amax_floor = 1000}));
  const HostCase lower = quantized(params, 1, 224, [](float amax) { return amax / 224; });
  EXPECT_FALSE(lower.accepted());
  EXPECT_TRUE(lower.accepted({.quant_max = 224}));
}

TEST(Quantize, AcceptsTheLargestCodeUnderATolerance) {
  const auto with_limit = [](float limit) {
    return quantized({{"n", 99}, {"quant", "fp8_e4m3"}}, 1, limit, [](float amax) { return amax / 448; });
  };
  EXPECT_TRUE(with_limit(448).accepted({.relative_tolerance = 0.1}));
  EXPECT_FALSE(with_limit(320).accepted({.relative_tolerance = 0.1}));
}

TEST(Quantize, RejectsAnInfinityThatTheToleranceReaches) {
  const HostCase host =
      quantized({{"n", 99}, {"quant", "fp8_e5m2"}}, 1, 57344, [](float amax) { return amax / 57344; });
  ASSERT_TRUE(host.accepted({.relative_tolerance = 0.1}));
  const Image& out =
      *std::ranges::find_if(host.images, [](const Image& image) { return std::string_view(image.spec.name) == "out"; });
  // The code after the largest is the infinity.
  for (std::byte& code : std::span(out.row_after(0), 99)) {
    if ((code & std::byte{0x7f}) == std::byte{0x7b}) code ^= std::byte{0x07};
  }
  EXPECT_FALSE(host.accepted({.relative_tolerance = 0.1}));
}

PROPERTY(Quantize, AcceptsEachRuleForAPowerOfTwo, [] {
  const int seed = pick(0, 9999);
  const auto accepts = [&](float (*rule)(float)) {
    return quantized({{"n", 4}, {"quant", "fp4"}, {"scale", "e8m0"}}, seed, 6, rule).accepted();
  };
  RC_ASSERT(accepts([](float amax) { return std::exp2(std::ceil(std::log2(amax / 6))); }));
  RC_ASSERT(accepts([](float amax) { return std::exp2(std::floor(std::log2(amax)) - 2); }));
  RC_ASSERT(accepts(
      [](float amax) { return std::bit_cast<float>((std::bit_cast<uint32_t>(amax) + 0x200000) & 0x7f800000) / 4; }));
  RC_ASSERT(!accepts([](float amax) { return std::exp2(std::floor(std::log2(amax))); }));
})

TEST(Contracts, FlushedSubnormalsPassOnlyIfDeclared) {
  const HostCase host("Softmax", {{"n", 8000}, {"dtype", "f16"}, {"family", "reals"}});
  Values x = host.row("x", 0);
  for (float& value : x) value = std::exp(value);
  const float sum = shuffled_sum(x, 1);
  for (float& value : x) value = value / sum < 0x1p-14 ? 0 : value / sum;
  host.store("out", 0, x);
  EXPECT_FALSE(host.accepted());
  EXPECT_TRUE(host.accepted({.flushed_subnormals = true}));
}

/// Breaks ties at random.
Values top_columns(const Values& x, int k, int seed) {
  Values columns(x.size());
  std::iota(columns.begin(), columns.end(), 0.0F);
  std::ranges::shuffle(columns, std::mt19937(seed));
  std::ranges::sort(columns, std::greater(), [&](float column) { return x[static_cast<size_t>(column)]; });
  columns.resize(k);
  return columns;
}

void choose(const HostCase& host, Values columns) {
  host.store("indices", 0, columns);
  for (const Values x = host.row("x", 0); float& column : columns) column = x[static_cast<size_t>(column)];
  host.store("values", 0, columns);
}

PROPERTY(TopK, AcceptsAnyChoiceAmongTiesInAnyOrder, [] {
  const int n = pick(1, 300);
  const int k = pick(1, std::min(n, 64));
  const HostCase host("TopK",
                      {{"n", n},
                       {"k", k},
                       {"dtype", any_float_type()},
                       {"index_dtype", any_of("int32", "int64")},
                       {"family", any_of("reals", "ties", "negative", "rising", "masked")}},
                      pick(0, 9999));
  Values columns = top_columns(host.row("x", 0), k, pick(0, 9999));
  std::ranges::shuffle(columns, std::mt19937(n));
  choose(host, columns);
  RC_ASSERT(host.accepted());
})

TEST(TopK, RejectsARepeatALesserValueAndDisorder) {
  const HostCase tied("TopK", {{"n", 200}, {"k", 4}, {"family", "ties"}});
  Values columns = top_columns(tied.row("x", 0), 4, 1);
  columns[2] = columns[0];
  choose(tied, columns);
  EXPECT_THAT(tied.explanation(), testing::HasSubstr("twice"));

  for (const bool sorted : {false, true}) {
    const HostCase host("TopK", {{"n", 200}, {"k", 4}}, 1,
                        sorted ? std::vector{allow("sorted")} : std::vector<Clause>{});
    columns = top_columns(host.row("x", 0), 5, 1);
    choose(host, {columns[0], columns[1], columns[2], columns[4]});
    EXPECT_FALSE(host.accepted());
    choose(host, {columns[1], columns[0], columns[2], columns[3]});
    EXPECT_EQ(host.accepted(), !sorted);
  }
}

struct Flash {
  bool rounds_query = false;
  bool rounds_probabilities = false;
  bool sums_rounded = false;
  int dropped_keys = 0;
  bool rescales = true;
};

void attend(const HostCase& host, bool causal, Flash way) {
  const DType dtype = host.images[0].spec.dtype;
  const int64_t m = host.images[0].spec.rows;
  for (int i = 0; i < m; ++i) {
    Values q = host.row("q", i);
    for (float& value : q)
      value =
          narrowed(value * 1.442695F / std::sqrt(static_cast<float>(q.size())), way.rounds_query ? dtype : DType::kF32);
    Values out(q.size());
    float top = -INFINITY;
    float total = 0;
    for (int j = 0; j < (causal ? i + 1 : m) - way.dropped_keys; ++j) {
      const float score = std::inner_product(q.begin(), q.end(), host.row("k", j).begin(), 0.0F);
      const float rescale = std::exp2(top - std::max(top, score));
      top = std::max(top, score);
      const float p = narrowed(std::exp2(score - top), way.rounds_probabilities ? dtype : DType::kF32);
      total = total * rescale + (way.sums_rounded ? p : std::exp2(score - top));
      std::ranges::transform(out, host.row("v", j), out.begin(),
                             [&](float sum, float v) { return sum * (way.rescales ? rescale : 1) + p * v; });
    }
    for (float& value : out) value /= total;
    host.store("out", i, out);
  }
}

PROPERTY(Attention, AcceptsOnlineSoftmaxWithSixteenBitSteps, [] {
  const int causal = pick(0, 1);
  const HostCase host("Attention",
                      {{"m", pick(1, 48)},
                       {"d", pick(1, 128)},
                       {"causal", causal},
                       {"dtype", any_float_type()},
                       {"family", any_of("peaked", "reals", "uniform", "rising", "falling")}},
                      pick(0, 9999));
  attend(host, causal == 1, {pick(0, 1) == 1, pick(0, 1) == 1, pick(0, 1) == 1});
  RC_ASSERT(host.accepted());
})

TEST(Attention, NoContractAcceptsNan) {
  const HostCase host("Attention", {{"m", 32}, {"dtype", "bf16"}});
  for (int i = 0; i < 32; ++i) host.store("out", i, {NAN});
  EXPECT_FALSE(host.accepted({.narrow_sums = true}));
}

TEST(Attention, RejectsOneDroppedKeyAndAMissingRescale) {
  for (const char* dtype : {"f16", "bf16"}) {
    for (const auto& [family, way] : {std::pair("peaked", Flash{.dropped_keys = 1}),
                                      {"uniform", {.dropped_keys = 1}},
                                      {"reals", {.rescales = false}}}) {
      const HostCase host("Attention", {{"m", 300}, {"d", 64}, {"dtype", dtype}, {"family", family}});
      attend(host, false, way);
      EXPECT_FALSE(host.accepted()) << dtype << " " << family;
    }
  }
}

}  // namespace
}  // namespace wavefuzz
