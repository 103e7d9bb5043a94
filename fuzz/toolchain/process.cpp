#include "fuzz/toolchain/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <memory>

#include "reports/status.h"

namespace wavefuzz {
namespace {

struct Child {
  char** arguments;
  char** environment;
  const std::vector<Descriptor>& descriptors;
  bool own_group;
  pid_t parent;
  int error = 0;

  static int start(void* erased) {
    Child& child = *static_cast<Child*>(erased);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != child.parent) return 1;
    if (child.own_group) {
      setpgid(0, 0);
      // Slurm and systemd send it to every process of a job, and a worker that died of it would look like a crash.
      std::signal(SIGTERM, SIG_IGN);
    }
    int number = 0;
    for (const Descriptor& descriptor : child.descriptors) dup2(descriptor.get(), ++number);
    execvpe(child.arguments[0], child.arguments, child.environment);
    child.error = errno;
    return 1;
  }
};

}  // namespace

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
  copies.reserve(options.descriptors.size());
  for (const int descriptor : options.descriptors) copies.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, kClear));

  // Like posix_spawn, which cannot tie the child's life to ours. It shares our memory, and we wait, until its exec.
  Child child{argv.data(), environment.data(), copies, options.own_group, getpid()};
  std::vector<std::max_align_t> stack(((1 << 16) + argv.size() * sizeof(char*)) / sizeof(std::max_align_t));
  id_ = clone(Child::start, std::to_address(stack.end()), CLONE_VM | CLONE_VFORK | SIGCHLD, &child);
  const int error = id_ < 0 ? errno : child.error;
  if (error == 0) return;
  if (id_ > 0) wait();
  throw cannot_check(fmt::format("cannot run {}: {}", arguments[0], std::strerror(error)));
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
