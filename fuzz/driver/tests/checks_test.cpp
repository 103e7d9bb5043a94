// What fuzzing says of each target in targets.hip.
#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Checks : public CommandTest {
 protected:
  static Outcome fuzz(const std::string& target, const Arguments& more = {}, const char* runs = "300") {
    Arguments arguments{"fuzz",  source_path("fuzz/driver/tests/targets.hip:" + target), "--runs", runs, "--seed", "1",
                        "--json"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return wavefuzz(arguments);
  }
};

TEST_F(Checks, PassWhatIsRightOrDeclared) {
  for (const char* target : {"right", "declared_narrow_sum", "declared_truncation", "tolerated_truncation", "ruled_out",
                             "counts_calls", "needs_set_up"}) {
    for (const Arguments& mode : {Arguments{}, Arguments{"--black-box"}}) {
      const Outcome outcome = fuzz(target, mode);
      EXPECT_EQ(outcome.status, 0) << target << outcome.out << outcome.err;
      EXPECT_EQ(outcome.json().at("cases"), 300) << target;
    }
  }
}

TEST_F(Checks, NameEachFaultWithAndWithoutTheExecutorsHelp) {
  const std::map<std::string, std::string> expected{
      {"skips_last", "unwritten-output"}, {"writes_padding", "cross-row-write"}, {"writes_past_end", "out-of-bounds"},
      {"writes_input", "input-modified"}, {"reads_next_row", "cross-row-read"},  {"wrong_eps", "mismatch"},
      {"narrow_sum", "mismatch"},         {"wavers", "nondeterministic"}};
  for (const auto& [target, kind] : expected) {
    EXPECT_THAT(fuzz(target).kinds(), Contains(kind)) << target;
    EXPECT_THAT(fuzz(target, {"--black-box"}).kinds(), Contains(kind)) << target;
  }
}

TEST_F(Checks, TraceAnOutputThatIsReadBeforeItIsWritten) {
  EXPECT_THAT(fuzz("reads_output").finding("uninitialized-read").at("location"), HasSubstr("targets.hip:"));
}

TEST_F(Checks, ShrinkAndSayWhenItFails) {
  const nlohmann::json finding = fuzz("skips_last").finding("unwritten-output");
  EXPECT_EQ(finding.at("params").at("m"), 1);
  EXPECT_EQ(finding.at("params").at("n"), 6);
  EXPECT_EQ(finding.at("conditions"), "n >= 6");
}

TEST_F(Checks, NameTheContractThatWouldExplainAMismatch) {
  EXPECT_THAT(fuzz("truncates").finding("mismatch").at("message"), HasSubstr(R"(.contracts({"truncation"}))"));
}

TEST_F(Checks, ShowAToleranceInTheReport) {
  EXPECT_THAT(fuzz("tolerated_truncation").out, HasSubstr("own tolerance: relative 0.001"));
}

TEST_F(Checks, FollowAComparisonToOneWidthInThousands) {
  EXPECT_EQ(fuzz("rare_width", {}, "1000").finding("mismatch").at("params").at("n"), 1237);
}

TEST_F(Checks, ReachAnOverflowThatTakesManyRows) {
  EXPECT_EQ(fuzz("int_offset", {"--first"}, "1000").finding("out-of-bounds").at("params").at("m"), 129);
}

TEST_F(Checks, CallAgainOnAPersistentWorkspace) {
  EXPECT_EQ(fuzz("stale_counter").finding("race").at("params").at("world"), 2);
}

TEST_F(Checks, GoOnAfterTheTargetDies) {
  const std::map<std::string, std::pair<std::string, std::string>> expected{
      {"segfaults", {"crash", "SIGSEGV"}},
      {"exits", {"crash", "exited with status 0"}},
      {"throws", {"crash", "no kernel for 3"}},
      {"spins", {"timeout", "still running"}},
      {"hangs", {"timeout", "still running"}},
      {"block_too_wide", {"launch-error", "limit is 1024"}},
      {"too_much_shared_memory", {"launch-error", "limit on gfx942 is 65536"}}};
  for (const auto& [target, symptom] : expected) {
    const Outcome outcome = fuzz(target, {}, "100");
    EXPECT_THAT(outcome.kinds(), testing::ElementsAre(symptom.first)) << target;
    const nlohmann::json finding = outcome.finding(symptom.first);
    EXPECT_THAT(finding.at("message"), HasSubstr(symptom.second));
    EXPECT_EQ(finding.at("params").at("n"), 3) << target;
    EXPECT_EQ(outcome.json().at("cases"), 100) << target;
    if (target != "throws") EXPECT_THAT(finding.at("location"), HasSubstr("targets.hip:")) << target;
    if (target != "hangs")
      EXPECT_EQ(
          wavefuzz({"replay", finding.at("entry"), "--target", source_path("fuzz/driver/tests/targets.hip")}).status, 1)
          << target;
  }
}

TEST_F(Checks, StopAtTheFirstFindingIfAsked) {
  const Outcome outcome = fuzz("reads_output", {"--first"});
  EXPECT_EQ(outcome.json().at("cases"), 1);
  EXPECT_THAT(outcome.kinds(), testing::ElementsAre("uninitialized-read"));
}

TEST_F(Checks, CountRefusalsApart) {
  const nlohmann::json some = fuzz("refuses_odd").json();
  EXPECT_GT(some.at("refused"), 0);
  EXPECT_EQ(some.at("cases").get<int>() + some.at("refused").get<int>(), 300);
  const Outcome all = fuzz("refuses_odd", {"--set", "n=5"});
  EXPECT_EQ(all.status, 3);
  EXPECT_THAT(all.out, HasSubstr("most cases were refused, the last because: odd"));
}

TEST_F(Checks, NeverPassOrBlameWhatTheExecutorLacks) {
  const Outcome outcome = fuzz("unsupported");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("targets.hip:[0-9]+: .* s_sethalt"));
  EXPECT_THAT(outcome.kinds(), testing::IsEmpty());
  EXPECT_EQ(fuzz("unsupported", {"--black-box"}).status, 3);
}

TEST_F(Checks, KeepAFindingWhoseNeighbourCannotBeChecked) {
  const Outcome outcome = fuzz("unsupported_nearby", {"--first"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.finding("unwritten-output").at("params").at("n"), 50);
  EXPECT_THAT(outcome.err, HasSubstr("s_sethalt"));
}

TEST_F(Checks, DoNotBlameTheKernelForACrashInTheRuntime) {
  const Outcome outcome = fuzz("wild_stream", {"--set", "n=3"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("HIP call at .*targets.hip:[0-9]+ gave it a bad handle"));
}

TEST_F(Checks, NameTheMistakeInADeclaration) {
  const std::map<std::string, std::string> expected{
      {"empty_range", "no value is left for n"},
      {"empty_where", ".where() clause rejects it"},
      {"misspelt_size", "no parameter 'width'; the choices are dtype, m, n"},
      {"misspelt_dtype", "the choices are f32, f16, bf16"},
      {"foreign_clause", "RmsNorm does not take .bias()"},
      {"undeclared_knob", "knob 'block', but declares threads"},
      {"absent", "the choices are right, skips_last"}};
  for (const auto& [target, message] : expected) {
    const Outcome outcome = fuzz(target);
    EXPECT_EQ(outcome.status, 2) << target;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Checks, RepeatUnderOneSeedAndShareRunsAmongWorkers) {
  EXPECT_EQ(fuzz("wrong_eps").json().at("findings"), fuzz("wrong_eps").json().at("findings"));
  const Outcome outcome = fuzz("skips_last", {"-j", "3"}, "301");
  EXPECT_EQ(outcome.json().at("cases"), 301);
  EXPECT_THAT(outcome.kinds(), testing::ElementsAre("unwritten-output"));
}

}  // namespace
}  // namespace wavefuzz
