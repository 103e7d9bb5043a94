#include <cstdlib>
#include <set>
#include <sstream>

#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

class Program : public CommandTest, public testing::WithParamInterface<std::tuple<std::string, std::string>> {};

TEST_P(Program, ReportsExactlyTheMarkedLines) {
  const auto& [name, architecture] = GetParam();
  const std::filesystem::path source = source_path("fuzz/sim/tests/programs/" + name + ".hip");
  std::set<std::string> expected;
  std::istringstream lines(read_file(source));
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    constexpr std::string_view kMark = "// finds: ";
    if (const size_t at = line.find(kMark); at != std::string::npos)
      expected.insert(source.string() + ":" + std::to_string(number) + " " + line.substr(at + kMark.size()));
  }
  for (const std::string seed : {"0", "1", "2", "3", "4"}) {
    // The last is mostly compiled code.
    setenv("WAVEFUZZ_SIM_COMPILE_AFTER", seed == "4" ? "1" : "0", 1);
    const Outcome outcome = wavefuzz({"run", source, "--json", "--seed", seed, "--device", "sim:" + architecture});
    ASSERT_EQ(outcome.status, expected.empty() ? 0 : 1) << outcome.out << outcome.err;
    std::set<std::string> found;
    const nlohmann::json report = outcome.json();
    for (const auto& finding : report.at("findings"))
      found.insert(finding.at("location").get<std::string>() + " " + finding.at("kind").get<std::string>());
    ASSERT_THAT(found, testing::ContainerEq(expected)) << "with seed " << seed;
  }
  unsetenv("WAVEFUZZ_SIM_COMPILE_AFTER");
}

class Limit : public CommandTest {};

TEST_F(Limit, StopsByNameAndLine) {
  const std::filesystem::path source = source_path("fuzz/sim/tests/programs/limits.hip");
  for (const auto& [which, message] :
       {std::pair("0", ":6: the executor does not support recursion deeper than 64"),
        {"1", ":13: the executor does not support the inline assembly v_mov_b32 with the operand v7"},
        {"2", ":14: the executor does not support the intrinsic llvm.amdgcn.cvt.sr.fp8.f32"},
        {"3", ":18: the executor does not support absolute addresses in shared memory"}}) {
    const Outcome outcome = wavefuzz({"run", source, "--args", which});
    EXPECT_EQ(outcome.status, 3) << outcome.out;
    EXPECT_THAT(outcome.err, testing::HasSubstr(message));
  }
  EXPECT_EQ(wavefuzz({"run", source, "--args", "4"}).status, 0);
}

std::string case_name(const testing::TestParamInfo<Program::ParamType>& info) {
  return std::get<0>(info.param) + "_" + std::get<1>(info.param);
}

INSTANTIATE_TEST_SUITE_P(Executor, Program,
                         testing::Combine(testing::Values("arithmetic", "lanes", "matrix", "faults", "temptations"),
                                          testing::Values("gfx942", "gfx950", "gfx1100")),
                         case_name);
INSTANTIATE_TEST_SUITE_P(Runtime, Program,
                         testing::Values(std::tuple("runtime", "gfx942"), std::tuple("calls", "gfx942"),
                                         std::tuple("calls", "gfx1100")),
                         case_name);

}  // namespace
}  // namespace wavefuzz
