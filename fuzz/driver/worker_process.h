// The supervisor's hold on one worker. A crash, a hang or an exit inside a case comes back as that case's verdict.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <memory>

#include "fuzz/driver/protocol.h"
#include "fuzz/toolchain/platform.h"
#include "fuzz/toolchain/process.h"

namespace wavefuzz {

class WorkerProcess;
using Worker = std::unique_ptr<WorkerProcess>;

/// A target, and how it is to be run.
struct Setup {
  Platform platform;
  std::filesystem::path library;
  std::string declared_name;
  std::string name;  ///< In entries and reports.
  bool built_in = false;
  std::vector<std::string> settings;
  bool black_box = false;
  bool echo = false;  ///< Whether what the target prints goes to our stderr.
  /// For a whole program: the descriptor that it gets as its stdout. It has our stdin and stderr.
  std::optional<int> program_output;
  int jobs = 1;            ///< Workers that share the cores.
  int card = 0;            ///< The first that it uses, counted round and round the visible ones.
  bool has_ranks = false;  ///< See `start_worker`.
  Arguments command;       ///< If there is one, it is the worker.
  Arguments environment;   ///< "NAME=VALUE", for the worker.
  /// What the user called the target, and its compiler flags.
  std::string source;
  Arguments flags;
  /// If there is such a place, the worker that listed the file's targets waits there for the first that needs one.
  /// Loading a Python target takes seconds.
  std::shared_ptr<Worker> spare;

  /// Whether it runs on a GPU, or on the executor as it would on one.
  [[nodiscard]] bool on_hardware() const { return black_box || platform.kind != Platform::Kind::kSim; }
};

/// The worker for compiled targets. Throws "cannot check" if this installation was built without it.
std::filesystem::path worker_program(const Platform& platform);

/// Paths below the current folder become relative to it.
std::string with_short_paths(std::string text);

/// A hang that only the wall clock showed, and a kill from outside, may be the machine's doing.
bool may_be_the_machine(const Symptom& symptom);
/// What remains of the time that a case is allowed, once such a hang has been confirmed.
inline constexpr double kShortPatience = 0.03;

/// Functions throw what the worker reports as a `Failure`, and "cannot check" if it dies outside a case.
class WorkerProcess {
 public:
  /// Does not wait for the library to load.
  explicit WorkerProcess(const Setup& setup);
  const Loaded& loaded();
  void open(const Setup& setup);

  void send(const Message& message) {
    seen_at_ = Clock::now();
    wavefuzz::send(socket_.get(), message);
  }
  /// Blocks until one of the workers may have something to say, but only briefly.
  static void await(std::span<WorkerProcess* const> workers);
  /// Does not block. A fatal verdict is the last. It has no values if a batch was to blame.
  std::optional<Verdict> poll();

  void interrupt() const { process_.signal(SIGINT); }

  [[nodiscard]] Board& board() const { return *board_; }
  /// The cases of the batches that are, or at its death were, on the device.
  [[nodiscard]] std::vector<Case> in_flight() const;
  [[nodiscard]] bool ended() const { return ended_; }

  Opened opened;
  Reach reach;  ///< Once it has fuzzed to the end.
  std::vector<std::string> notes;
  double patience = 1;  ///< Scales the time that a case is allowed.

 private:
  using Clock = std::chrono::steady_clock;
  struct Unmap {
    void operator()(Board* board) const;
  };
  WorkerProcess(const Setup& setup, std::pair<Descriptor, Descriptor> sockets,
                std::pair<Descriptor, Descriptor> output);

  std::optional<Message> poll_message();
  Message await_answer();
  void drain_output();
  std::optional<Verdict> post_mortem(std::optional<double> hung_for);
  [[nodiscard]] Symptom cause_of_death(int status, std::optional<double> hung_for);
  [[nodiscard]] bool has_batches() const;
  [[nodiscard]] std::string crash_location() const;

  std::filesystem::path library_;
  bool echo_;
  bool is_program_;
  bool on_hardware_;
  Descriptor socket_;
  Descriptor output_;
  Descriptor page_;
  std::unique_ptr<Board, Unmap> board_;
  Process process_;
  std::optional<Loaded> loaded_;
  std::string recent_output_;
  uint64_t seen_steps_ = 0;
  Clock::time_point seen_at_ = Clock::now();
  bool ended_ = false;
};

/// For a worker that is to run cases. Several ranks on a GPU take settings that make each context slow to create, so
/// only a target that proves to have ranks gets them, and its `setup` remembers that.
Worker start_worker(Setup& setup);

}  // namespace wavefuzz
