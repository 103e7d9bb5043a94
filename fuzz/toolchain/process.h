// Other programs. They are started with argument lists, never through a shell.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace wavefuzz {

using Arguments = std::vector<std::string>;

class Descriptor {
 public:
  /// Throws "cannot check" if `number` is -1, the result of a failed call.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// The read end, then the write end.
std::pair<Descriptor, Descriptor> make_pipe();

class Process {
 public:
  struct Options {
    /// Which descriptor of ours becomes each of the child's 1, 2, 3 and so on.
    std::vector<int> descriptors;
    Arguments environment;   ///< "NAME=VALUE", for names that our own environment does not set.
    bool own_group = false;  ///< Keeps the terminal's Ctrl-C from it, and SIGTERM too.
  };

  /// Throws "cannot check" if the program cannot be started. It is killed when this thread ends, however that ends.
  Process(Arguments arguments, const Options& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills it if it still runs.
  ~Process();

  void signal(int number) const;
  /// The status, as waitpid gives it.
  int wait();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

struct Captured {
  int status;          ///< As waitpid gives it: 0 for success.
  std::string output;  ///< Both streams.
};

Captured run_program(Arguments arguments);

}  // namespace wavefuzz
