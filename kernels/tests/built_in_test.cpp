// Fuzzes each built-in target: the correct ones on every architecture, and each faulty twin until it is found.
#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

using testing::HasSubstr;

class Correct : public CommandTest, public testing::WithParamInterface<std::tuple<std::string, std::string>> {};

TEST_P(Correct, HasNoFinding) {
  const auto& [target, architecture] = GetParam();
  const Outcome outcome =
      wavefuzz({"fuzz", target, "--runs", "1500", "--seed", "1", "--device", "sim:" + architecture});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_P(Correct, CompilesForTheRealCard) {
  const auto& [target, architecture] = GetParam();
  const Outcome outcome = wavefuzz({"build", target, "--device", "hip:" + architecture, "-o", "built.so"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_NE(read_file("built.so").find("amdgcn-amd-amdhsa--" + architecture), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, Correct,
                         testing::Combine(testing::Values("rmsnorm", "softmax", "layernorm", "silu_and_mul", "rope",
                                                          "quantize", "topk", "attention", "gemm", "all_reduce",
                                                          "reduce_scatter", "all_gather", "all_to_all",
                                                          "gemm_all_scatter"),
                                          testing::Values("gfx942", "gfx950", "gfx1100")),
                         [](const auto& info) { return std::get<0>(info.param) + "_" + std::get<1>(info.param); });

struct Twin {
  std::string name;
  std::string kind;
  std::map<std::string, int> most;  ///< What parameters must have shrunk to.
  std::string says{};               ///< In the message or the conditions.
};

std::ostream& operator<<(std::ostream& stream, const Twin& twin) { return stream << twin.name; }

class Faulty : public CommandTest, public testing::WithParamInterface<Twin> {};

TEST_P(Faulty, IsFoundAndShrunk) {
  const Twin& twin = GetParam();
  const Outcome outcome = wavefuzz({"fuzz", "faulty/" + twin.name, "--runs", "2000", "--seed", "1", "--json"});
  EXPECT_EQ(outcome.status, 1);
  const nlohmann::json finding = outcome.finding(twin.kind);
  for (const auto& [name, most] : twin.most) EXPECT_LE(finding.at("params").at(name), most) << name;
  EXPECT_THAT(finding.at("message").get<std::string>() + finding.at("conditions").get<std::string>(),
              HasSubstr(twin.says));
  if (twin.kind != "unwritten-output")
    EXPECT_THAT(finding.at("location"), testing::ContainsRegex("kernels/.*\\.h:[0-9]+"));
  EXPECT_EQ(wavefuzz({"replay", finding.at("entry")}).status, 1);
}

INSTANTIATE_TEST_SUITE_P(
    BuiltIn, Faulty,
    testing::Values(
        Twin{"rmsnorm_rounded_bound", "cross-row-write", {{"m", 2}, {"n", 3}}, "n is odd"},
        Twin{"rmsnorm_fp4_bound", "cross-row-write", {{"m", 2}, {"n", 2}}, "quant is fp4"},
        Twin{"rmsnorm_no_tail", "unwritten-output", {{"m", 1}, {"n", 1}}, "per-dword straddle rule"},
        Twin{"rmsnorm_missing_barrier", "race", {{"m", 1}, {"n", 513}}, "no barrier"},
        Twin{"rmsnorm_32_lanes", "mismatch", {{"m", 1}, {"n", 257}}, "n >= 257"},
        Twin{"rmsnorm_int32_offset", "out-of-bounds", {{"m", 3}, {"n", 1}}, "before the start"},
        Twin{"softmax_zero_maximum", "mismatch", {{"m", 1}, {"n", 1}}, "negative"},
        Twin{"layernorm_padded_variance", "mismatch", {{"m", 1}, {"n", 1}}, "rstd[0][0]"},
        Twin{"silu_and_mul_misaligned_half", "misaligned", {{"m", 1}, {"n", 9}}, "n is not a multiple of"},
        Twin{"rope_whole_head", "mismatch", {{"m", 1}, {"n", 4}, {"rotary", 2}}, "interleaved is 0"},
        Twin{"quantize_signed_maximum", "mismatch", {{"m", 1}, {"n", 1}}, "scale[0][0]"},
        Twin{"topk_skips_ties", "mismatch", {{"m", 1}, {"n", 2}, {"k", 2}}, "values[0][1]"},
        Twin{"attention_mask_from_start", "mismatch", {{"m", 1}, {"n", 2}, {"d", 1}}, "causal is 1"},
        Twin{"attention_head_modulo", "mismatch", {{"kv_heads", 2}, {"group", 2}, {"m", 1}}, "group >= 2"},
        Twin{"gemm_bad_remap", "unwritten-output", {{"k", 1}}, "tile (0, 1)"},
        Twin{"gemm_split_k_tail", "out-of-bounds", {{"m", 1}, {"n", 1}, {"k", 1}}, "split_k is not 1"},
        Twin{"gemm_int32_offset", "out-of-bounds", {{"m", 3}, {"n", 3}, {"k", 3}}, "before the start"},
        Twin{"gemm_all_scatter_no_comm",
             "unwritten-output",
             {{"world", 2}, {"m", 1}, {"n", 2}},
             "gemm_sms equals compute_units"},
        Twin{"reduce_scatter_narrow", "mismatch", {{"world", 3}}, "narrow accumulation: f16 rounding after each hop"},
        Twin{"all_reduce_lost_remainder", "unwritten-output", {{"world", 2}, {"n", 1}}, "n is not a multiple of world"},
        Twin{"all_reduce_no_closing_barrier", "race", {{"world", 2}, {"n", 1}}, "closing barrier"},
        Twin{"all_reduce_oversubscribed", "deadlock", {{"world", 1}, {"compute_units", 1}}, "waits on flags[0]"}),
    [](const auto& info) { return info.param.name; });

using Gemm = CommandTest;

TEST_F(Gemm, RoundingAtALongKIsNoFinding) {
  const Outcome outcome = wavefuzz({"fuzz", "gemm", "--runs", "40", "--seed", "1", "--set", "k=8192", "--set",
                                    "dtype=f16", "--set", "family=reals"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

using RealGpu = CommandTest;

TEST_F(RealGpu, FindsTheRoundedBoundAndPassesItsTwin) {
  const char* device = std::filesystem::exists("/dev/kfd") ? "hip" : "cuda";
  const Outcome correct = wavefuzz({"fuzz", "rmsnorm", "--runs", "2000", "--seed", "1", "--device", device});
  if (correct.status == 3 && correct.err.find(" GPU") != std::string::npos) GTEST_SKIP() << correct.err;
  EXPECT_EQ(correct.status, 0) << correct.out << correct.err;
  EXPECT_THAT(
      wavefuzz({"fuzz", "faulty/rmsnorm_rounded_bound", "--runs", "2000", "--seed", "1", "--device", device, "--json"})
          .kinds(),
      testing::Contains("cross-row-write"));
}

}  // namespace
}  // namespace wavefuzz
