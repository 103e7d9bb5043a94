#include "fuzz/cli/tests/command.h"

#include <fcntl.h>
#include <sys/wait.h>

namespace wavefuzz {

std::vector<std::string> Outcome::kinds() const {
  std::vector<std::string> kinds;
  const nlohmann::json report = json();
  for (const auto& finding : report.at("findings")) kinds.push_back(finding.at("kind"));
  return kinds;
}

nlohmann::json Outcome::finding(const std::string& kind) const {
  const nlohmann::json report = json();
  for (const auto& finding : report.at("findings")) {
    if (finding.at("kind") == kind) return finding;
  }
  throw std::runtime_error("no " + kind + " in " + out + err);
}

CommandTest::~CommandTest() {
  std::error_code ignored;
  std::filesystem::current_path(folder_.path().parent_path(), ignored);
}

Outcome CommandTest::wavefuzz(Arguments arguments) {
  const ScratchFolder streams;
  const auto capture = [&](const char* name) {
    return Descriptor(open((streams.path() / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  };
  const Descriptor out = capture("out");
  const Descriptor err = capture("err");
  arguments.insert(arguments.begin(), WAVEFUZZ_COMMAND);
  const int status = Process(arguments, {{out.get(), err.get()}}).wait();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(streams.path() / "out"),
          read_file(streams.path() / "err")};
}

}  // namespace wavefuzz
