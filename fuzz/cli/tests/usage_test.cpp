// The command's contract: exit statuses, messages for bad input, entries and their replay.
#include <csignal>
#include <thread>

#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Usage : public CommandTest {
 protected:
  static void expect_failure(const Arguments& arguments, int status, const std::string& message) {
    const Outcome outcome = wavefuzz(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  static std::string targets(const std::string& name = "") {
    return source_path("fuzz/driver/tests/targets.hip" + (name.empty() ? "" : ":" + name));
  }
  static std::string new_entry(const Arguments& more = {}) {
    Arguments arguments{"fuzz", targets("skips_last"), "--runs", "100", "--seed", "1", "--json"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return wavefuzz(arguments).finding("unwritten-output").at("entry");
  }
  static std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
    return text;
  }
};

TEST_F(Usage, UnknownNamesListTheChoices) {
  expect_failure({"fuzz", "rms"}, 2, "rmsnorm");
  expect_failure({"fuzz", targets("right"), "--device", "sim:gfx90"}, 2,
                 "sim:gfx942, sim:gfx950, sim:gfx1100, hip and cuda");
  expect_failure({"fuzz", targets("right"), "--set", "blok=1"}, 2, "block");
  expect_failure({"fuzz", targets("right"), "--set", "block=65"}, 2, "block is 64, 128");
  expect_failure({"fuzz", targets("right"), "--set", "n"}, 2, "NAME=VALUE");
  expect_failure({"fuzz", targets("right"), "--runs", "-1"}, 2, "--runs");
  expect_failure({"fuzz", targets("right"), "--run", "3"}, 2, "--run");
  expect_failure({"fuz", "rmsnorm"}, 2, "fuz");
  EXPECT_EQ(wavefuzz({"fuzz", targets("right"), "--runs", "1", "--set", "DTYPE=F16", "--set", "eps=1e-5", "--device",
                      "SIM:GFX942"})
                .status,
            0);
}

TEST_F(Usage, CompileErrorsAreTheCompilers) {
  write_file("it's; broken.hip", "int x = y;\n");
  expect_failure({"fuzz", "it's; broken.hip"}, 2, "it's; broken.hip:1:9: error: use of undeclared identifier 'y'");
  write_file("header.hip", "#include <rocprim/absent.hpp>\n");
  expect_failure({"fuzz", "header.hip"}, 2, "Set ROCM_PATH");
  write_file("empty.hip", "");
  expect_failure({"fuzz", "empty.hip"}, 2, "declares no target");
}

TEST_F(Usage, NoCaseIsNoPass) {
  expect_failure({"fuzz", targets("right"), "--runs", "0"}, 3, "no case ran");
  expect_failure({"replay", "."}, 3, "no entries");
}

TEST_F(Usage, AMissingGpuIsNoPass) {
  for (const auto& [device, node] : {std::pair("hip", "/dev/kfd"), {"cuda", "/dev/nvidiactl"}}) {
    if (fs::exists(node)) GTEST_SKIP() << "this machine has a GPU";
    expect_failure({"fuzz", "rmsnorm", "--device", device}, 3,
                   device == std::string("hip") ? "no AMD GPU" : "NVIDIA GPU");
  }
}

TEST_F(Usage, DoctorTriesEveryDevice) {
  const Outcome outcome = wavefuzz({"doctor"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("sim:gfx1100 +works\nhip +.+\ncuda +.+"));
}

TEST_F(Usage, AnEditedHeaderIsCompiledAgain) {
  write_file("my folder/main.hip",
             "#include \"status.h\"\nint main(int count, char** words) { return kStatus + (count == 3 && words[2][1] "
             "== ' ' ? 0 : 9); }\n");
  for (const int status : {0, 4, 0}) {
    write_file("my folder/status.h", "constexpr int kStatus = " + std::to_string(status) + ";\n");
    EXPECT_EQ(wavefuzz({"run", "my folder/main.hip", "--args", R"(a "b c")"}).status, status == 0 ? 0 : 1);
  }
}

TEST_F(Usage, TheReadmesTargetIsCleanAndFailsWithoutItsBarrier) {
  const std::string readme = read_file(source_path("README.md"));
  const size_t start = readme.find("// my_rmsnorm.hip");
  const std::string source = readme.substr(start, readme.find("```", start) - start);
  write_file("my_rmsnorm.hip", source);
  const Outcome outcome = wavefuzz({"fuzz", "my_rmsnorm.hip", "--runs", "1000", "--seed", "1"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  write_file("my_rmsnorm.hip", replaced(source, "squares);\n  __syncthreads();", "squares);"));
  EXPECT_THAT(wavefuzz({"fuzz", "my_rmsnorm.hip", "--runs", "100", "--seed", "1", "--json"}).kinds(),
              testing::Contains("race"));
}

TEST_F(Usage, CudaSourcesGetWavesOf32) {
  const std::string program = source_path("fuzz/sim/tests/programs/cuda_spelling.cu");
  const Outcome outcome = wavefuzz({"run", program});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("sum 496, 1.50 from the device\n"), HasSubstr("on sim:gfx1100")));
  EXPECT_EQ(wavefuzz({"run", program, "--device", "sim:gfx942"}).status, 1);
}

TEST_F(Usage, TheSummaryNamesLinesThatNoCaseReached) {
  write_file("wide.hip", R"(#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>
__global__ void one_column(float* out, int m) {
  if (m > 100) {
    __builtin_amdgcn_s_sleep(1);
  }
  out[blockIdx.x] = 1;
}
static void launch(const wavefuzz::Softmax& op) { one_column<<<op.m, 1>>>(op.out.data<float>(), op.m); }
WAVEFUZZ_TARGET(wide, launch).range("n", 1, 1);
)");
  EXPECT_THAT(wavefuzz({"fuzz", "wide.hip", "--runs", "5", "--set", "m=2"}).out,
              HasSubstr("lines that no case reached: wide.hip:5-6\n"));
  EXPECT_THAT(wavefuzz({"fuzz", "wide.hip", "--runs", "500", "--seed", "1"}).out,
              testing::AllOf(HasSubstr("no findings"), testing::Not(HasSubstr("reached"))));
}

TEST_F(Usage, AProgramsFaultsOutliveWhatTheExecutorLacks) {
  write_file("main.hip", R"(#include <hip/hip_runtime.h>
__global__ void stray(int* nowhere) { *nowhere = 1; }
int main() {
  stray<<<1, 1>>>(nullptr);
  hipDeviceSynchronize();
  hipGraph_t graph;
  hipGraphCreate(&graph, 0);
}
)");
  expect_failure({"run", "main.hip"}, 1, "main.hip:7: the executor does not support the HIP call hipGraphCreate");
  expect_failure({"run", "main.hip", "--device", "cuda"}, 2, "run needs the executor");
}

TEST_F(Usage, ALinkedFileThatChangesIsLinkedAgain) {
  write_file("main.hip", "extern \"C\" char status[];\nint main() { return status[0] - '0'; }\n");
  write_file("status.ld", "status = _binary_digit_start;");
  for (const char* digit : {"0", "1"}) {
    write_file("digit", digit);
    EXPECT_EQ(wavefuzz({"run", "main.hip", "--", "-Wl,status.ld,--format=binary,digit,--format=default"}).status,
              std::stoi(digit));
  }
}

TEST_F(Usage, ABuiltLibraryIsATarget) {
  ASSERT_EQ(wavefuzz({"build", targets(), "-o", "mine.so"}).status, 0);
  EXPECT_EQ(wavefuzz({"fuzz", "mine.so:right", "--runs", "10"}).status, 0);
  expect_failure({"fuzz", "mine.so:right", "--device", "sim:gfx1100"}, 2, "built for --device sim:gfx942");
}

TEST_F(Usage, ReplayFindsItsTargetInTheConfig) {
  const std::string entry = new_entry();
  EXPECT_TRUE(fs::path(entry).is_absolute());
  expect_failure({"replay", entry}, 3, "--target");
  write_file("wavefuzz.toml",
             "\xef\xbb\xbf[[target]]\r\nsource = 'absent.hip'\r\n[[target]]\r\nsource = '" + targets() + "'\r\n");
  EXPECT_THAT(wavefuzz({"replay", "corpus", "--json"}).kinds(), testing::ElementsAre("unwritten-output"));
  EXPECT_EQ(wavefuzz({"replay", entry, "--target", targets("right")}).status, 0);
  expect_failure({"replay", entry, "--target", targets("counts_calls")}, 2, "a case of RmsNorm");
  expect_failure({"replay", new_entry({"--set", "n=7"}), "--target", targets("refuses_odd")}, 3, "refused: odd");
}

TEST_F(Usage, AnEntryReadsTheSameAsWindowsSavesIt) {
  write_file("saved.json", "\xef\xbb\xbf" + replaced(read_file(new_entry()), "\n", "\r\n") + "\r\n");
  EXPECT_EQ(wavefuzz({"replay", "saved.json", "--target", targets()}).status, 1);
}

TEST_F(Usage, ADamagedEntryIsNamedAndTheOthersRun) {
  const std::string text = read_file(new_entry());
  const std::string large = read_file(new_entry({"--set", "n=90", "--set", "m=8", "--corpus", "elsewhere"}));
  const std::map<std::string, std::string> damaged{
      {text.substr(0, 100), "not JSON"},
      {replaced(text, "\"format\": 1", "\"format\": 2"), "format 2"},
      {replaced(text, "\"n\": 6,", ""), "does not set n"},
      {replaced(text, "\"n\": 6", "\"n\": 7"), "holds 6 elements of x"},
      {replaced(text, "\"f16\"", "\"f17\""), "'f17' is no value for dtype"},
      {replaced(large, "\"n\": 90", "\"n\": 91"), "its hash"},
      {std::string(50, '['), "nested"},
      {std::string(2 << 20, ' '), "the limit is"}};
  for (const auto& [contents, cause] : damaged) {
    write_file("corpus/bad.json", contents);
    const Outcome outcome = wavefuzz({"replay", "corpus", "--target", targets(), "--json"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("bad.json"), HasSubstr(cause)));
    EXPECT_THAT(outcome.kinds(), testing::ElementsAre("unwritten-output"));
  }
  write_file("far.json", replaced(text, "\"n\": 6", "\"n\": 1000000000000"));
  expect_failure({"replay", "far.json", "--target", targets()}, 3, "outside the target's domain: n is 1000000000000");
}

TEST_F(Usage, AFindingIsShownEvenIfItCannotBeSaved) {
  write_file("corpus", "a file, not a folder");
  const Outcome outcome = wavefuzz({"fuzz", targets("skips_last"), "--runs", "100"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, HasSubstr("n=6"));
  EXPECT_THAT(outcome.err, HasSubstr("cannot create"));
}

TEST_F(Usage, ACampaignRunsEveryTargetOfItsConfig) {
  write_file("night.toml", "[[target]]\nsource = 'absent.hip'\n[[target]]\nsource = '" + targets("skips_last") + "'\n");
  const Outcome outcome = wavefuzz({"campaign", "night.toml", "--runs", "100", "--json"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.kinds(), testing::ElementsAre("unwritten-output"));
  write_file("night.toml", "[[target]]\nsource = 'a.hip'\nflag = []\n");
  expect_failure({"campaign", "night.toml"}, 2, "night.toml:3: there is no key 'flag'");
}

TEST_F(Usage, AnInterruptedRunWritesItsReport) {
  Process process({WAVEFUZZ_COMMAND, "fuzz", targets("skips_last"), "--time", "600", "--out", "out"}, {});
  for (int tenths = 0; tenths < 1200 && !fs::exists("corpus"); ++tenths)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  process.signal(SIGTERM);
  EXPECT_EQ(WEXITSTATUS(process.wait()), 1);
  EXPECT_THAT(read_file("out/report.json"), HasSubstr("unwritten-output"));
}

}  // namespace
}  // namespace wavefuzz
