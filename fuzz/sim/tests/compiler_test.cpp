// Compiled code must do all that the interpreter does.
#include <cstdlib>

#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

class Compiled : public CommandTest {
 protected:
  /// With pieces compiled after so many `runs`, or never after "0".
  static Outcome after(const char* runs, Arguments arguments) {
    setenv("WAVEFUZZ_SIM_COMPILE_AFTER", runs, 1);
    Outcome outcome = wavefuzz(std::move(arguments));
    unsetenv("WAVEFUZZ_SIM_COMPILE_AFTER");
    return outcome;
  }

  /// Fuzzes both ways. The search follows the coverage, so equal findings show that this is equal too.
  static Outcome alike(const char* runs, Arguments arguments) {
    arguments.insert(arguments.end(), {"--seed", "1", "--json"});
    const Outcome interpreted = after("0", arguments);
    std::filesystem::remove_all("corpus");
    Outcome compiled = after(runs, arguments);
    std::filesystem::remove_all("corpus");
    EXPECT_EQ(compiled.status, interpreted.status) << compiled.err;
    EXPECT_EQ(compiled.json().at("findings"), interpreted.json().at("findings"));
    return compiled;
  }
};

TEST_F(Compiled, OnlyWhenHot) {
  write_file("loop.hip", R"(
#include <hip/hip_runtime.h>
#include <fstream>
#include <string>
__global__ void loop(float* x, int n) {
  float sum = 1;
  for (int i = 0; i < n; ++i) sum = sum * 0.5f + i;
  x[threadIdx.x] = sum;
}
int main(int, char** argv) {
  float* x;
  hipMalloc(&x, 256);
  loop<<<1, 64>>>(x, atoi(argv[1]));
  hipDeviceSynchronize();
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp ") != line.npos && line.find_first_of("/[") == line.npos) puts("made code");
  }
})");
  EXPECT_THAT(wavefuzz({"run", "loop.hip", "--args", "20000000"}).out, testing::HasSubstr("made code"));
  EXPECT_THAT(wavefuzz({"run", "loop.hip", "--args", "1000"}).out, testing::Not(testing::HasSubstr("made code")));
  EXPECT_THAT(after("4", {"run", "loop.hip", "--args", "1000"}).out, testing::HasSubstr("made code"));
  EXPECT_THAT(after("0", {"run", "loop.hip", "--args", "20000000"}).out, testing::Not(testing::HasSubstr("made code")));
}

struct LateFault {
  const char* kind;
  int x_pad = 0;
  int out_pad = 0;
};

class CompiledOn : public Compiled, public testing::WithParamInterface<std::string> {};

TEST_P(CompiledOn, NoticesFaultsThatComeLate) {
  const std::vector<LateFault> faults{{nullptr, 3, 3},
                                      {"out-of-bounds"},
                                      {"cross-row-read", 3},
                                      {"misaligned"},
                                      {"out-of-bounds"},
                                      {"cross-row-write"},
                                      {"cross-row-write", 0, 3},
                                      {"input-modified"},
                                      {"unwritten-output"},
                                      {"uninitialized-read"},
                                      {"race"},
                                      {"race"}};
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    const auto [kind, x_pad, out_pad] = faults[fault];
    const Outcome outcome = after(
        "8", {"fuzz", source_path("fuzz/sim/tests/programs/late_faults.hip"), "--device", "sim:" + GetParam(), "--runs",
              "1", "--first", "--seed", "1", "--json", "--set", "fault=" + std::to_string(fault), "--set", "schedule=0",
              "--set", "x_pad=" + std::to_string(x_pad), "--set", "out_pad=" + std::to_string(out_pad)});
    if (kind == nullptr) {
      EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    } else {
      EXPECT_THAT(outcome.kinds(), testing::Contains(kind)) << "fault " << fault << outcome.err;
    }
  }
}

TEST_P(CompiledOn, FindsWhatTheInterpreterDoes) {
  for (const auto& [target, status] :
       {std::pair("faulty/topk_skips_ties", 1), {"faulty/rope_whole_head", 1}, {"rmsnorm", 0}, {"attention", 0}}) {
    SCOPED_TRACE(target);
    EXPECT_EQ(
        alike("100", {"fuzz", target, "--device", "sim:" + GetParam(), "--runs", "300", "--set", "dtype=f16"}).status,
        status);
  }
}

INSTANTIATE_TEST_SUITE_P(Waves, CompiledOn, testing::Values("gfx942", "gfx1100"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace wavefuzz
