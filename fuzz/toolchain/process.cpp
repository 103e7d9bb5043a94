#include "fuzz/toolchain/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "reports/status.h"

namespace wavefuzz {

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0) throw cannot_check(fmt::format("cannot open a channel to another process: {}", std::strerror(errno)));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array ends{-1, -1};
  static_cast<void>(pipe2(ends.data(), O_CLOEXEC));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Process::Process(Arguments arguments, const Options& options) {
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  // getenv takes the first match, so the user's own settings win.
  std::vector<char*> environment;
  for (char** setting = environ; *setting != nullptr; ++setting) environment.push_back(*setting);
  Arguments added = options.environment;
  for (std::string& setting : added) environment.push_back(setting.data());
  environment.push_back(nullptr);

  // Copied out of the way first, since one of ours may have the number that another is to get.
  constexpr int kClear = 16;
  std::vector<Descriptor> copies;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int descriptor : options.descriptors) {
    copies.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, kClear));
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), static_cast<int>(copies.size()));
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, options.own_group ? POSIX_SPAWN_SETPGROUP : 0);
  const int error = posix_spawnp(&id_, argv[0], &actions, &attributes, argv.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw cannot_check(fmt::format("cannot run {}: {}", arguments[0], std::strerror(error)));
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  if (!status_) kill(id_, number);
}

int Process::wait() {
  if (!status_) TEMP_FAILURE_RETRY(waitpid(id_, &status_.emplace(), 0));
  return *status_;
}

Captured run_program(Arguments arguments) {
  auto [from_child, to_us] = make_pipe();
  Process process(std::move(arguments), {{to_us.get(), to_us.get()}});
  {
    const Descriptor closed = std::move(to_us);
  }
  std::string output;
  std::array<char, 4096> buffer;
  for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(read(from_child.get(), buffer.data(), buffer.size()))) > 0;)
    output.append(buffer.data(), got);
  return {process.wait(), output};
}

}  // namespace wavefuzz
