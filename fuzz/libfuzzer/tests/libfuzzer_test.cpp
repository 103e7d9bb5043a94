#include <regex>

#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

using LibFuzzerProgram = CommandTest;

TEST_F(LibFuzzerProgram, CrashesOnAFindingAndOnlyThen) {
  ASSERT_EQ(wavefuzz({"build", "rmsnorm", "--libfuzzer", "built/right"}).status, 0);
  ASSERT_EQ(wavefuzz({"build", "faulty/rmsnorm_no_tail", "--libfuzzer", "built/wrong"}).status, 0);
  fs::rename("built", "out");
  EXPECT_THAT(run_program({"ldd", "out/right"}).output,
              testing::ContainsRegex("libLLVM[^ ]* => [^ ]*/out/wavefuzz/lib/"));

  fs::create_directory("inputs");
  const Captured clean = run_program({"out/right", "-runs=300", "-seed=1", "inputs"});
  EXPECT_EQ(clean.status, 0) << clean.output;
  EXPECT_GT(std::distance(fs::directory_iterator("inputs"), {}), 10);

  const Captured found = run_program({"out/wrong", "-runs=3000", "-seed=1", "-exact_artifact_path=crash"});
  EXPECT_NE(found.status, 0);
  EXPECT_THAT(found.output, HasSubstr("ERROR: libFuzzer: deadly signal"));
  EXPECT_NE(run_program({"out/wrong", "crash"}).status, 0);
  EXPECT_EQ(run_program({"out/right", "crash"}).status, 0);

  std::smatch advice;
  ASSERT_TRUE(std::regex_search(found.output, advice, std::regex("add: (.*)")));
  Arguments again{"fuzz", "faulty/rmsnorm_no_tail"};
  std::istringstream words(advice[1]);
  for (std::string word; words >> word;) again.push_back(word);
  EXPECT_EQ(wavefuzz(again).status, 1);
}

TEST_F(LibFuzzerProgram, IsForTheExecutorOnly) {
  const Outcome outcome = wavefuzz({"build", "rmsnorm", "--device", "hip:gfx942", "--libfuzzer", "out/program"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("runs on the executor"));
}

}  // namespace
}  // namespace wavefuzz
