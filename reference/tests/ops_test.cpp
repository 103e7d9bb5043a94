// Each op's judge against plain fp32 models of kernels: it must accept any order of summation, and reject real faults.
#include "fuzz/check/inputs.h"
#include "reference/tests/host_case.h"

namespace wavefuzz {
namespace {

Values products(Values a, const Values& b) {
  std::ranges::transform(a, b, a.begin(), std::multiplies());
  return a;
}

Values normalized(const HostCase& host, int row, float extra_square, int roundings) {
  Values x = host.row("x", row);
  float factor =
      1 / std::sqrt((shuffled_sum(products(x, x), row) + extra_square) / static_cast<float>(x.size()) + 1e-5F);
  if (roundings == 2) round_to(host.images[0].spec.dtype, Rounding::kNearest, {&factor, 1});
  for (float& value : x) value *= factor;
  if (roundings > 0) round_to(host.images[0].spec.dtype, Rounding::kNearest, x);
  return products(x, host.row("weight", 0));
}

PROPERTY(RmsNorm, AcceptsAnyOrderAndCommonRoundings, [] {
  const std::string family = *rc::gen::element<std::string>("alternating", "reals", "spikes", "zeros", "hostile");
  const HostCase host("RmsNorm", {{"m", 3}, {"n", pick(1, 8192)}, {"dtype", any_float_type()}, {"family", family}},
                      pick(0, 9999));
  for (int row = 0; row < 3; ++row) host.store("out", row, normalized(host, row, 0, pick(0, 2)));
  RC_ASSERT(host.accepted());
})

TEST(RmsNorm, RejectsOneLeakedElementAtFullWidth) {
  for (const char* dtype : {"f16", "bf16", "f32"}) {
    const HostCase host("RmsNorm", {{"m", 8}, {"n", 8191}, {"dtype", dtype}});
    for (int row = 0; row < 8; ++row)
      host.store("out", row, normalized(host, row, std::pow(host.row("x", (row + 1) % 8)[0], 2.0F), 0));
    EXPECT_FALSE(host.accepted()) << dtype;
  }
}

TEST(RmsNorm, JudgesCodesByTheKernelsOwnScale) {
  const auto accepts = [](float scale_error, float (*to_integer)(float)) {
    const HostCase host("RmsNorm", {{"n", 300}, {"dtype", "f16"}, {"quant", "int8"}});
    Values y = normalized(host, 0, 0, 0);
    const float scale = std::abs(std::ranges::max(y, {}, fabsf)) / 127 * scale_error;
    for (float& value : y) value = to_integer(value / scale);
    host.store("out", 0, y);
    host.store("scale", 0, {scale});
    return host.accepted();
  };
  EXPECT_TRUE(accepts(1, rintf));
  EXPECT_FALSE(accepts(1, truncf));
  EXPECT_FALSE(accepts(127.0F / 128, rintf));
}

void softmax(const HostCase& host, size_t dropped, bool parks = false, float first_top = -INFINITY) {
  Values x = host.row("x", 0);
  const float top = std::max(first_top, std::ranges::max(x));
  for (float& value : x) value = std::exp(value - top);
  const float sum = shuffled_sum({x.begin(), x.end() - static_cast<ptrdiff_t>(dropped)}, 1);
  if (parks) round_to(host.images[0].spec.dtype, Rounding::kNearest, x);
  for (float& value : x) value /= sum;
  host.store("out", 0, x);
}

PROPERTY(Softmax, AcceptsAnyOrder, [] {
  const std::string family =
      *rc::gen::element<std::string>("shifted", "reals", "large", "masked", "negative", "outlier");
  const HostCase host("Softmax", {{"n", pick(1, 8192)}, {"dtype", any_float_type()}, {"family", family}},
                      pick(0, 9999));
  softmax(host, 0, pick(0, 1) == 1);
  RC_ASSERT(host.accepted());
})

TEST(Softmax, RejectsADroppedTailAndAllZeros) {
  const HostCase host("Softmax", {{"n", 8191}, {"dtype", "f16"}});
  EXPECT_FALSE(host.accepted());
  softmax(host, 1);
  EXPECT_FALSE(host.accepted());
}

TEST(Softmax, RejectsAMaximumThatStartsAtZero) {
  const HostCase host("Softmax", {{"n", 9}, {"family", "negative"}});
  softmax(host, 0, false, 0);
  EXPECT_FALSE(host.accepted());
}

/// B is stored by columns. `sum` adds up one element's products.
template <class Sum>
HostCase gemm(std::map<std::string, Value> params, int seed, Sum sum) {
  params["b_layout"] = "column";
  HostCase host("Gemm", params, seed);
  for (int i = 0; i < host.images[2].spec.rows; ++i) {
    Values c(host.images[2].spec.columns);
    for (int j = 0; j < std::ssize(c); ++j) c[j] = sum(products(host.row("a", i), host.row("b", j)));
    host.store("c", i, c);
  }
  return host;
}

PROPERTY(Gemm, AcceptsAnyOrder, [] {
  const std::string family =
      *rc::gen::element<std::string>("integers", "cancellation", "one_hot", "ties", "sparse", "reals", "prototypes");
  const std::string dtype = *rc::gen::element<std::string>("f16", "bf16", "f32", "int8", "fp8_e4m3", "fp8_e5m2");
  const bool wide = pick(0, 1) == 1;
  const int seed = pick(0, 9999);
  RC_ASSERT(gemm({{"m", wide ? 140 : 2},
                  {"n", wide ? 135 : 3},
                  {"k", pick(1, wide ? 4 : 16384)},
                  {"dtype", dtype},
                  {"family", family}},
                 seed,
                 [&](const Values& terms) {
                   return wide ? std::accumulate(terms.rbegin(), terms.rend(), 0.0F) : shuffled_sum(terms, seed);
                 })
                .accepted());
})

TEST(Gemm, NamesOneDroppedElementOf16384) {
  const HostCase host = gemm({{"m", 4}, {"n", 32}, {"k", 16384}, {"dtype", "f32"}}, 1,
                             [](const Values& terms) { return std::accumulate(terms.begin(), terms.end() - 1, 0.0F); });
  EXPECT_THAT(host.explanation(), testing::HasSubstr("element 16383 of k = 16384 left out"));
}

TEST(Gemm, RejectsANarrowAccumulator) {
  const auto narrow_sum = [](const Values& terms) {
    std::array<float, 1> sum{};
    for (const float term : terms) round_to(DType::kF16, Rounding::kNearest, sum = {sum[0] + term});
    return sum[0];
  };
  for (const char* family : {"integers", "cancellation", "ties"})
    EXPECT_FALSE(gemm({{"m", 4}, {"n", 4}, {"k", 64}, {"dtype", "f16"}, {"family", family}}, 1, narrow_sum).accepted())
        << family;
}

TEST(Gemm, RejectsTf32UnlessItIsDeclared) {
  const auto cut_sum = [](const Values& terms) {
    return std::bit_cast<float>(std::bit_cast<uint32_t>(shuffled_sum(terms, 1)) & 0xffffe000);
  };
  const HostCase host = gemm({{"m", 2}, {"n", 2}, {"k", 512}, {"family", "one_hot"}}, 1, cut_sum);
  EXPECT_FALSE(host.accepted());
  EXPECT_TRUE(host.accepted({.tf32 = true}));
}

TEST(Gemm, AcceptsAProductThatIsRoundedBeforeTheBias) {
  const HostCase host("Gemm", {{"n", 200}, {"k", 64}, {"dtype", "bf16"}, {"bias", 1}, {"b_layout", "column"}});
  const auto accepts = [&](bool bias) {
    Values c = host.row("bias", 0);
    for (int j = 0; j < 200; ++j)
      c[j] = narrowed(shuffled_sum(products(host.row("a", 0), host.row("b", j)), j), DType::kBf16) + (bias ? c[j] : 0);
    host.store("c", 0, c);
    return host.accepted();
  };
  EXPECT_TRUE(accepts(true));
  EXPECT_FALSE(accepts(false));
}

void all_reduce(const HostCase& host, int world, int absent) {
  Values sum = host.row("in", 0);
  for (size_t i = 0; i < sum.size(); ++i) {
    Values terms;
    for (int rank = 0; rank < world; ++rank) terms.push_back(rank == absent ? 0 : host.row("in", 0, rank)[i]);
    sum[i] = shuffled_sum(terms, static_cast<int>(i));
  }
  for (int rank = 0; rank < world; ++rank) host.store("out", 0, sum, rank);
}

PROPERTY(AllReduce, AcceptsAnyOrder, [] {
  const int world = pick(1, 64);
  const HostCase host("AllReduce",
                      {{"world", world},
                       {"n", 20},
                       {"dtype", any_float_type()},
                       {"family", *rc::gen::element<std::string>("integers", "reals", "cancellation")}},
                      pick(0, 9999));
  all_reduce(host, world, -1);
  RC_ASSERT(host.accepted());
})

TEST(AllReduce, NamesTheMissingRank) {
  const HostCase host("AllReduce", {{"world", 7}, {"n", 20}, {"dtype", "bf16"}});
  all_reduce(host, 7, 4);
  EXPECT_THAT(host.explanation(), testing::HasSubstr("rank 4's share missing"));
}

// Entries name the generator in place of large inputs. If one of these changes, stored entries no longer replay.
TEST(Generator, IsFrozen) {
  const auto hash = [](const std::string& op, std::map<std::string, Value> params,
                       const std::vector<Clause>& clauses = {}) {
    Domain domain(clauses);
    static_cast<void>(make_op(op, domain));
    uint64_t all = 0;
    for (const std::string& family : domain.space[domain.space.find("family").value()].words) {
      for (const char* dtype : {"f16", "bf16", "f32"}) {
        params["family"] = family;
        params["dtype"] = dtype;
        const HostCase host(op, params, 1, clauses);
        all = all * 31 + std::stoull(record_inputs(host.images, 1).hash, nullptr, 16);
      }
    }
    return all;
  };
  EXPECT_EQ(hash("RmsNorm", {{"m", 5}, {"n", 77}, {"residual", 1}}), 11345448694753841649U);
  EXPECT_EQ(hash("Softmax", {{"m", 5}, {"n", 77}}), 18132399857343971923U);
  EXPECT_EQ(hash("Gemm", {{"m", 131}, {"n", 133}, {"k", 19}, {"beta", "1"}, {"bias", 1}}), 5061627736172815228U);
  EXPECT_EQ(hash("AllToAll", {{"world", 3}, {"n", 78}}), 14457569908770724276U);
  EXPECT_EQ(hash("GemmAllScatter", {{"world", 3}, {"m", 5}, {"n", 78}, {"k", 19}}), 17574782931460093074U);
  EXPECT_EQ(hash("LayerNorm", {{"m", 5}, {"n", 77}}), 320725189864500992U);
  EXPECT_EQ(hash("SiluAndMul", {{"m", 5}, {"n", 77}}), 9785410056650134415U);
  EXPECT_EQ(hash("Rope", {{"m", 5}, {"heads", 3}, {"n", 22}, {"positions", 9}}), 5651626523432837800U);
  EXPECT_EQ(hash("Quantize", {{"m", 5}, {"n", 77}}), 12832266478532194014U);
  EXPECT_EQ(hash("TopK", {{"m", 5}, {"n", 77}, {"k", 7}}), 4959086003489680849U);
  EXPECT_EQ(hash("Attention", {{"batch", 2}, {"kv_heads", 2}, {"group", 3}, {"m", 19}, {"d", 11}, {"causal", 1}}),
            13513236866993021233U);
  std::vector<Clause> custom{{link::Verb::kSize, "n", {1, 99}}, {link::Verb::kSet, "independent_rows", {}, {"3"}}};
  for (const auto& [use, type, low, high] :
       std::vector<std::tuple<link::Use, std::string, double, double>>{{link::Use::kInput, "", NAN, NAN},
                                                                       {link::Use::kUpdated, "", 0.3, 7},
                                                                       {link::Use::kInput, "int8", NAN, NAN},
                                                                       {link::Use::kInput, "e8m0", NAN, NAN},
                                                                       {link::Use::kIndices, "", -1, NAN},
                                                                       {link::Use::kDistinctIndices, "int64", NAN, NAN},
                                                                       {link::Use::kOffsets, "", NAN, NAN}}) {
    const std::string name = "t" + std::to_string(custom.size());
    custom.push_back({link::Verb::kTensor, name, {static_cast<double>(use), low, high}, {type, "6*n"}});
    custom.push_back({link::Verb::kShape, name, {}, {"3", "n"}});
  }
  EXPECT_EQ(hash("Custom", {{"n", 77}}, custom), 15431593310977232618U);
}

}  // namespace
}  // namespace wavefuzz
