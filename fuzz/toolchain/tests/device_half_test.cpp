#include <fmt/core.h>

#include "fuzz/cli/tests/command.h"
#include "fuzz/toolchain/installation.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;

class DeviceHalf : public CommandTest {
 protected:
  DeviceHalf() {
    fs::copy(source_path("fuzz/toolchain/tests/extension"), "my src", fs::copy_options::recursive);
    write_target("");
  }

  static void write_target(const std::string& more) {
    write_file("target.cu", fmt::format("#include \"{}\"\n{}\n{}", fs::absolute("my src/norm.cu").string(), more, R"(
#include <wavefuzz/wavefuzz.h>
template <class T>
void launch_as(const wavefuzz::RmsNorm& op) {
  extension::norm_kernel<T><<<op.m, 32, 0, op.stream>>>(op.out.data<T>(), op.x.data<T>(), op.weight.data<T>(),
                                                        Shape(op.m, op.n), op.eps);
}
void launch(const wavefuzz::RmsNorm& op) {
  op.x.dtype == wavefuzz::DType::kF16 ? launch_as<at::Half>(op) : launch_as<c10::BFloat16>(op);
}
WAVEFUZZ_TARGET(norm, launch).dtypes({"f16", "bf16"});
)"));
  }

  static Outcome fuzz() {
    return wavefuzz({"fuzz", "target.cu", "--runs", "300", "--seed", "1", "--json", "--", "-Imy src/include"});
  }
};

TEST_F(DeviceHalf, RunsAnExtensionsKernelAndSeesAnEditToIt) {
  const Outcome right = fuzz();
  EXPECT_EQ(right.status, 0) << right.out << right.err;

  // As an editor on Windows would save it.
  write_file("my src/include/checks.h", "\xEF\xBB\xBF#define STEP 64\r\n" + read_file("my src/include/checks.h"));
  const Outcome wrong = fuzz();
  ASSERT_THAT(wrong.kinds(), Contains("unwritten-output")) << wrong.err;
  EXPECT_EQ(wrong.finding("unwritten-output")["params"]["n"], 33);
}

TEST_F(DeviceHalf, SaysWhyAFunctionThatTheTargetCallsIsGone) {
  write_target(R"(#include <wavefuzz/wavefuzz.h>
void call(const wavefuzz::RmsNorm&) { extension::noise_kernel<<<1, 1>>>(nullptr); })");
  const Outcome outcome = fuzz();
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err,
              HasSubstr("noise_kernel was left out, because of " + fs::absolute("my src/norm.cu").string()));
}

TEST_F(DeviceHalf, NeverDropsASpecializationThatAKernelWouldUse) {
  write_target("template <> struct Limits<float> { static constexpr bool kSaturates = at::kUnheardOf; };");
  const Outcome outcome = fuzz();
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("target.cu:2:"));
}

TEST_F(DeviceHalf, StandsInForNoHeaderOfTheUsers) {
  const Outcome outcome = wavefuzz({"build", "target.cu"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("'checks.h' file not found"));
}

TEST_F(DeviceHalf, BuildsForAnAmdGpuWithTheProjectsFlags) {
  write_file("build/compile_commands.json",
             R"([{"directory": ".", "file": "../my src/norm.cu", "arguments": ["nvcc", "-I../my src/include"]}])");
  const Outcome outcome = wavefuzz({"build", "target.cu", "--device", "hip:gfx1100", "--compile-commands", "build"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(DeviceHalf, BuildsForAnNvidiaGpu) {
  if (!fs::exists(nvcc())) GTEST_SKIP() << "no CUDA toolkit";
  const Outcome outcome = wavefuzz({"build", "target.cu", "--device", "cuda:sm_90", "--", "-Imy src/include"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace wavefuzz
