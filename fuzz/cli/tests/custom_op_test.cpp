// Targets as a newcomer writes them: from `init`, from the manual, and with ops of their own.
#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

using testing::Contains;
using testing::HasSubstr;

class CustomOp : public CommandTest {
 protected:
  static Outcome fuzz(const std::string& name, std::optional<int> fault = std::nullopt) {
    Arguments arguments{
        "fuzz", source_path("fuzz/cli/tests/custom_targets.hip:" + name), "--runs", "1500", "--seed", "1", "--json"};
    if (fault) arguments.push_back("--set=fault=" + std::to_string(*fault));
    return wavefuzz(arguments);
  }
};

TEST_F(CustomOp, CorrectKernelsPass) {
  for (const char* name : {"norm", "unreferenced", "linear", "segments"}) {
    const Outcome outcome = fuzz(name, 0);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }
}

TEST_F(CustomOp, RoundingMayDecideEachComparisonForItself) {
  const Outcome outcome = fuzz("gated");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(CustomOp, ElementsWithoutBoundsMayBeAnyNanAndAreCounted) {
  const Outcome outcome = fuzz("half_defined");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("gave no bounds: [0-9]+ of [0-9]+ output elements"));
  EXPECT_THAT(fuzz("linear", 0).out, testing::Not(HasSubstr("gave no bounds")));
}

TEST_F(CustomOp, AnInfinityStaysOneUnderATolerance) {
  EXPECT_EQ(fuzz("infinite", 0).status, 0);
  EXPECT_THAT(fuzz("infinite", 1).kinds(), Contains("mismatch"));
}

TEST_F(CustomOp, FaultsAreFound) {
  EXPECT_THAT(fuzz("norm", 1).kinds(), Contains("mismatch")) << "a narrow sum";
  EXPECT_THAT(fuzz("norm", 2).kinds(), Contains("cross-row-read"));
  EXPECT_THAT(fuzz("norm", 3).kinds(), Contains("unwritten-output"));
  EXPECT_THAT(fuzz("norm", 4).kinds(), Contains("mismatch")) << "no rounding where the reference marks one";
  EXPECT_EQ(fuzz("norm", 5).status, 1) << "a neighbour that is masked by multiplying";
  EXPECT_THAT(fuzz("linear", 1).kinds(), Contains("mismatch"));
  const nlohmann::json finding = fuzz("segments", 1).finding("out-of-bounds");
  EXPECT_EQ(
      wavefuzz({"replay", finding.at("entry"), "--target", source_path("fuzz/cli/tests/custom_targets.hip")}).status,
      1);
}

TEST_F(CustomOp, TheOtherChecksNeedNoReference) {
  EXPECT_THAT(fuzz("unreferenced", 2).kinds(), Contains("cross-row-read"));
  EXPECT_THAT(fuzz("unreferenced", 3).kinds(), Contains("unwritten-output"));
  EXPECT_THAT(fuzz("unreferenced", 1).out, HasSubstr("whether the outputs' values are right"));
}

TEST_F(CustomOp, MistakesAreNamedAndAreNoFindings) {
  for (const auto& [name, status, message] : std::vector<std::tuple<std::string, int, std::string>>{
           {"unknown_size", 2, "'2*k' is no product of whole numbers and sizes; the sizes are m, n"},
           {"unknown_type", 2, "'half' for the type of out; the choices are f16"},
           {"unknown_tensor", 2, "the tensor 'y', which it does not declare"},
           {"no_such_rows", 2, "needs an input and an output with just that many rows"},
           {"narrow_range", 2, "which bf16 cannot hold"},
           {"no_tensors", 2, "needs tensors"},
           {"not_custom", 2, "only a Custom op"},
           {"wrong_shape", 2, "a shape or an index in the reference does not fit"},
           {"undefined", 3, "the reference bounds no element of out"}}) {
    const Outcome outcome = fuzz(name);
    EXPECT_EQ(outcome.status, status) << name;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(CustomOp, TheManualsIsShortAndPassesUntilItDropsAnElement) {
  const std::string manual = read_file(source_path("docs/custom-ops.md"));
  const size_t start = manual.find("// my_lookup.hip");
  std::string source = manual.substr(start, manual.find("```", start) - start);
  EXPECT_LT(std::ranges::count(source, '\n'), 40);
  write_file("my_lookup.hip", source);
  const Outcome outcome = wavefuzz({"fuzz", "my_lookup.hip", "--runs", "2000", "--seed", "1"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  write_file("my_lookup.hip", source.insert(source.find("; i += 32"), " - n / 1500"));
  EXPECT_THAT(wavefuzz({"fuzz", "my_lookup.hip", "--runs", "2000", "--seed", "1", "--json"}).kinds(),
              Contains("mismatch"));
}

class Init : public CommandTest, public testing::WithParamInterface<const char*> {};

TEST_P(Init, WritesATargetThatPasses) {
  ASSERT_EQ(wavefuzz({"init", GetParam(), "-o", "new.hip"}).status, 0);
  const Outcome outcome = wavefuzz({"fuzz", "new.hip", "--runs", "500", "--seed", "1"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(Ops, Init,
                         testing::Values("RmsNorm", "LayerNorm", "Softmax", "SiluAndMul", "Rope", "Quantize", "TopK",
                                         "Attention", "Gemm", "AllReduce", "ReduceScatter", "AllGather", "AllToAll",
                                         "GemmAllScatter", "Custom"),
                         [](const auto& info) { return info.param; });

TEST_F(Init, OverwritesNothingAndListsTheOps) {
  write_file("my_topk.hip", "mine");
  EXPECT_THAT(wavefuzz({"init", "top-k"}).err, HasSubstr("my_topk.hip exists already"));
  EXPECT_EQ(read_file("my_topk.hip"), "mine");
  EXPECT_THAT(wavefuzz({"init", "conv"}).err, HasSubstr("silu_and_mul, softmax"));
}

}  // namespace
}  // namespace wavefuzz
