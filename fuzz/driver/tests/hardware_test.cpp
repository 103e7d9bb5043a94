// The pipeline that GPUs have, on the executor's HIP library with its own checks off. The targets are in hardware.hip.
#include <fstream>
#include <set>

#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

/// For the commands that run while it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) { setenv(name, value.c_str(), 1); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

class Hardware : public CommandTest {
 protected:
  static std::string own(const std::string& target) { return source_path("fuzz/driver/tests/hardware.hip:" + target); }

  static Outcome fuzz(const std::string& target, int runs, const Arguments& more = {"--black-box"}) {
    Arguments arguments{"fuzz", target, "--runs", std::to_string(runs), "--seed", "1", "--json"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return wavefuzz(arguments);
  }

  static int replay(const nlohmann::json& finding, const std::string& target) {
    return wavefuzz({"replay", finding.at("entry"), "--target", target, "--black-box"}).status;
  }

  /// Puts the executor's library in the place of ROCm's.
  static Variable stand_in_for_rocm() {
    return {"LD_PRELOAD", fs::path(WAVEFUZZ_COMMAND).parent_path() / "../lib/libwavefuzz_sim.so"};
  }
};

TEST_F(Hardware, PassesAKernelThatReadsUpToItsFenceOnAnyNumberOfThreads) {
  for (const char* threads : {"1", "4"}) {
    const Variable variable("OMP_NUM_THREADS", threads);
    const Outcome outcome = fuzz(own("right"), 3000);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_EQ(outcome.json().at("cases"), 3000);
    EXPECT_THAT(outcome.out, Not(ContainsRegex("warning|cannot map|replaced")));
  }
}

TEST_F(Hardware, FaultsOnAReadBesideATensorThatHasNoEffect) {
  for (const char* target : {"reads_after", "reads_before"}) {
    const nlohmann::json finding = fuzz(own(target), 1000, {"--black-box", "--first"}).finding("out-of-bounds");
    EXPECT_EQ(finding.at("params").at("m"), 1) << target;
    EXPECT_EQ(finding.at("params").at("n"), 64) << target;
    EXPECT_EQ(replay(finding, own(target)), 1) << target;
  }
}

TEST_F(Hardware, ReachesOffsetsPast32BitsOnSparseMappings) {
  const Outcome outcome = fuzz("faulty/rmsnorm_int32_offset", 2000, {"--black-box", "--first"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ContainsRegex("_pad\": [0-9]{8,}"));
}

TEST_F(Hardware, NamesTheCaseInABatchThatIsWrong) {
  const Outcome outcome = fuzz(own("skips_late"), 1500);
  EXPECT_THAT(outcome.kinds(), ElementsAre("unwritten-output"));
  EXPECT_EQ(outcome.finding("unwritten-output").at("params").at("n"), 5);
  EXPECT_EQ(outcome.json().at("cases"), 1500);
}

TEST_F(Hardware, NamesTheCaseInABatchThatStopsTheDevice) {
  const Outcome outcome = fuzz(own("faults_late"), 3000, {"--black-box", "--first"});
  EXPECT_THAT(outcome.kinds(), ElementsAre("out-of-bounds"));
  EXPECT_EQ(outcome.finding("out-of-bounds").at("params").at("n"), 5);
  EXPECT_THAT(outcome.out, HasSubstr("lost and replaced: 1"));
}

TEST_F(Hardware, NamesTheCaseInABatchThatHangs) {
  const Outcome outcome = fuzz(own("hangs_late"), 3000, {"--black-box", "--first"});
  EXPECT_EQ(outcome.finding("timeout").at("params").at("n"), 1);
}

TEST_F(Hardware, ReportsNothingThatIsWrongOnlyInABatch) {
  const Outcome outcome = fuzz(own("wrong_in_batches"), 1000);
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(outcome.json().at("cases"), 1000);
  EXPECT_THAT(outcome.out, ContainsRegex("went wrong in a batch .* cases ran one at a time"));
}

TEST_F(Hardware, DoesNotPassAFaultThatNoCaseRepeats) {
  const Outcome outcome = fuzz(own("faults_in_batches"), 500);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.kinds(), IsEmpty());
  EXPECT_THAT(outcome.err, HasSubstr("died in a batch"));
}

TEST_F(Hardware, FinishesAfterFiftyFaults) {
  const Outcome outcome = fuzz(own("faults_often"), 50, {"--black-box", "--set", "n=1"});
  EXPECT_EQ(outcome.json().at("cases"), 50);
  EXPECT_THAT(outcome.out, HasSubstr("lost and replaced: 49"));
  EXPECT_THAT(outcome.kinds(), ElementsAre("out-of-bounds"));
  EXPECT_EQ(replay(outcome.finding("out-of-bounds"), own("faults_often")), 1);
}

TEST_F(Hardware, ShrinksAndReplaysAFailureThatShowsOneTimeInTen) {
  const nlohmann::json finding = fuzz(own("one_in_ten"), 1000, {"--black-box", "--first"}).json().at("findings").at(0);
  EXPECT_EQ(finding.at("params").at("m"), 1);
  EXPECT_EQ(finding.at("params").at("n"), 5);
  EXPECT_THAT(finding.at("message"), ContainsRegex("showed in 1?[0-9] of 100 more runs"));
  EXPECT_EQ(replay(finding, own("one_in_ten")), 1);
}

TEST_F(Hardware, DoesNotBlameTheKernelForLackOfMemory) {
  for (const char* target : {"checks_allocation", "trusts_allocation"}) {
    const Outcome outcome = fuzz(own(target), 300);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_GT(outcome.json().at("refused"), 0) << target;
    EXPECT_EQ(outcome.json().at("cases").get<int>() + outcome.json().at("refused").get<int>(), 300) << target;
  }
}

TEST_F(Hardware, SpreadsWorkersOverTheCards) {
  const Variable cards("WAVEFUZZ_SIM_DEVICES", "2");
  EXPECT_EQ(fuzz(own("names_card"), 30, {"--black-box", "-j", "3"}).status, 0);
  EXPECT_TRUE(fs::exists("card-0") && fs::exists("card-1") && !fs::exists("card-2"));
}

TEST_F(Hardware, HoldsARankBackOnOneCardOrOnSeveral) {
  for (const char* count : {"1", "4"}) {
    const Variable cards("WAVEFUZZ_SIM_DEVICES", count);
    const Arguments three_ranks{"--black-box", "--first", "--set", "world=3", "--set", "n=300"};
    const Outcome correct = fuzz("all_reduce", 500, three_ranks);
    EXPECT_EQ(correct.status, 0) << correct.out << correct.err;
    EXPECT_THAT(correct.out, Not(HasSubstr("warning")));
    EXPECT_EQ(fuzz("faulty/all_reduce_no_closing_barrier", 2000, three_ranks).status, 1) << count;
  }
}

TEST_F(Hardware, StartsWithTheCasesThatTheExecutorKept) {
  const auto shapes_of = [](const char* runs, const char* seed, const char* mode) {
    fs::remove("shapes");
    wavefuzz({"fuzz", own("names_shapes"), "--runs", runs, "--seed", seed, "--coverage", "kept", mode});
    std::ifstream lines("shapes");
    return std::set<std::string>(std::istream_iterator<std::string>(lines), {});
  };
  const std::set<std::string> explored = shapes_of("60", "1", "--json");
  EXPECT_THAT(shapes_of("8", "2", "--black-box"), AllOf(SizeIs(testing::Gt(3)), testing::IsSubsetOf(explored)));
}

TEST_F(Hardware, AsksTheExecutorForTheSourceLineOrSaysThatItDisagrees) {
  const Variable preload = stand_in_for_rocm();
  const Arguments on_hip{"--device", "hip:gfx942", "--first"};
  const nlohmann::json agreed = fuzz(own("wrong_on_both"), 10, on_hip).finding("unwritten-output");
  EXPECT_THAT(agreed.at("message"), HasSubstr("On sim:gfx942 the case gives out-of-bounds"));
  EXPECT_THAT(agreed.at("location"), ContainsRegex("hardware.hip:[0-9]+"));
  EXPECT_THAT(fuzz(own("wrong_on_card"), 10, on_hip).finding("unwritten-output").at("message"),
              HasSubstr("The executor disagrees"));
}

TEST_F(Hardware, RunsABundleWithNoCompilerInReach) {
  ASSERT_EQ(wavefuzz({"build", own("right"), "-o", "built.so"}).status, 0);
  const Outcome made = wavefuzz({"bundle", "built.so:right", own("right"), "--device", "hip:gfx942", "-o", "a"});
  ASSERT_EQ(made.status, 0) << made.err;
  EXPECT_NE(read_file("a/targets/hardware.so").find("amdgcn-amd-amdhsa--gfx942"), std::string::npos);
  EXPECT_THAT(read_file("a/wavefuzz.toml"), HasSubstr("targets/hardware.so:right"));
  EXPECT_FALSE(fs::exists("a/bin/wavefuzz-worker-sim"));
  fs::rename("a", "moved");
  EXPECT_THAT(run_program({"ldd", "moved/bin/wavefuzz-worker-hip"}).output, ContainsRegex("libfmt[^\n]*/moved/"));

  const Variable preload = stand_in_for_rocm();
  const Captured run = run_program({"env", "PATH=", "moved/bin/wavefuzz", "fuzz", "moved/targets/built.so:right",
                                    "--device", "hip", "--runs", "1000"});
  EXPECT_EQ(run.status, 0) << run.output;
  EXPECT_THAT(run.output, ContainsRegex("1,?000 cases"));
}

TEST_F(Hardware, RefusesABundleThatMakesNoSense) {
  write_file("taken/file", "");
  EXPECT_THAT(wavefuzz({"bundle", "softmax", "--device", "hip:gfx942", "-o", "taken"}).err, HasSubstr("in the way"));
  EXPECT_THAT(wavefuzz({"bundle", "softmax", "-o", "new"}).err, HasSubstr("a bundle is for a GPU"));
  EXPECT_THAT(wavefuzz({"bundle", "--device", "hip:gfx942", "-o", "new"}).err, HasSubstr("name some targets"));
  EXPECT_FALSE(fs::exists("new"));
}

}  // namespace
}  // namespace wavefuzz
