#include "fuzz/toolchain/flags.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "reports/files.h"
#include "reports/status.h"

namespace wavefuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Flags : public testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }

  /// Of a target with this text, in a project that builds each file with these words.
  Arguments from_database(const std::string& text, const std::map<std::string, std::string>& commands,
                          Platform::Kind device = Platform::Kind::kSim) {
    nlohmann::json database;
    for (const auto& [file, command] : commands)
      database.push_back({{"directory", path("build")}, {"file", "../" + file}, {"command", command}});
    write_file(path("build/compile_commands.json"), "\xEF\xBB\xBF" + database.dump());
    write_file(path("fuzz/target.hip"), text);
    return flags_for(path("fuzz/target.hip"), {std::string(kDatabaseFlag) + path("build")}, device);
  }

 private:
  ScratchFolder folder_;
};

TEST(Commands, AreSplitAsAShellDoes) {
  EXPECT_THAT(split_command(R"(cc  -DA=\"b\" "-Ia b" -DC='"\x"' "\d\"" '')"),
              ElementsAre("cc", "-DA=\"b\"", "-Ia b", R"(-DC="\x")", R"(\d")", ""));
}

TEST_F(Flags, AreThoseThatSayWhatTheSourceMeans) {
  write_file(path("build/more.rsp"), "-isystem=../third\n");
  write_file(path("cuda/cuda_runtime.h"), "");
  const std::map<std::string, std::string> commands{
      {"k.cu",
       "nvcc -I../include -I ../cuda -D A=1 -UB --options-file more.rsp -std=c++14 -O0 -Werror -include map "
       "--offload-arch=gfx90a -ffast-math -D__HIP_PLATFORM_AMD__=1 -o k.o -c ../k.cu"}};
  Arguments expected{"-I", path("include"), "-DA=1", "-UB", "-isystem", path("third"), "-include", "map"};
  EXPECT_EQ(from_database("", commands, Platform::Kind::kCuda), expected);
  expected.emplace_back("-ffast-math");
  EXPECT_EQ(from_database("", commands), expected);
}

TEST_F(Flags, ComeFromTheClosestCommand) {
  std::map<std::string, std::string> commands{
      {"fuzz/host.cpp", "c++ -DHOST"}, {"a/a.hip", "hipcc -DA"}, {"b/b.hip", "hipcc -DB"}, {"c/c.cpp", "hipcc -DC"}};
  EXPECT_THAT(from_database("#include \"../b/b.hip\"\r\n#include <a.h>\r\n", commands), ElementsAre("-DB"));
  EXPECT_THAT(from_database(" # include <c/c.cuh>\n", commands), ElementsAre("-DC"));
  commands["fuzz/near.hip"] = "hipcc -DNEAR";
  EXPECT_THAT(from_database("// b.hip\n", commands), ElementsAre("-DNEAR"));
  commands["fuzz/target.hip"] = "hipcc -DOWN";
  EXPECT_THAT(from_database("#include \"../b/b.hip\"\n", commands), ElementsAre("-DOWN"));
}

TEST_F(Flags, NameADatabaseThatCannotBeRead) {
  write_file(path("target.hip"), "");
  for (const char* contents : {"[]", "{", R"([{"file": "a.hip"}])", R"([{"directory": ".", "file": "a.hip"}])"}) {
    write_file(path("bad.json"), contents);
    const auto read = [&] {
      flags_for(path("target.hip"), {"--compile-commands=" + path("bad.json")}, Platform::Kind::kSim);
    };
    EXPECT_THAT(read, testing::ThrowsMessage<Error>(HasSubstr("bad.json"))) << contents;
  }
}

TEST_F(Flags, KeepPyTorchsHeadersOnlyWithItsLibraries) {
  write_file(path("torch/ATen/ATen.h"), "");
  EXPECT_THAT(flags_for("a.cu", {"-I" + path("torch"), "-Imine"}, Platform::Kind::kSim), ElementsAre("-I", "mine"));
  EXPECT_THAT(flags_for("a.cu", {"-I" + path("torch"), "-ltorch"}, Platform::Kind::kSim),
              ElementsAre("-I", path("torch"), "-ltorch"));
}

}  // namespace
}  // namespace wavefuzz
