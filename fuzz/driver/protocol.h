// What the supervisor and a worker say to each other, over a socket and on a page of memory that they share.
//
// The supervisor sends `Load` and gets `Loaded`; then `Open` and gets `Opened`; then any number of `Run`s, each
// answered by a `Verdict`, or one `Fuzz`, answered by a `Verdict` for each new symptom until the worker exits.
// `Failure` may take the place of any answer.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <variant>

#include "fuzz/case/entry.h"
#include "fuzz/sim/inspector.h"
#include "reference/output_count.h"

namespace wavefuzz {

inline constexpr int kSocketDescriptor = 3;
inline constexpr int kBoardDescriptor = 4;

inline constexpr size_t kMostBatchCases = 128;
inline constexpr size_t kMostBatchesInFlight = 3;
inline constexpr const char* kLauncherOutOfMemory = "the launcher ran out of device memory";

struct Load {
  std::string library;  ///< Empty to ask only about the device.
  bool black_box = false;
  int card = 0;
};

struct Loaded {
  std::string architecture;
  std::vector<std::string> targets;
};

struct Open {
  std::string target;
  std::vector<std::string> settings;  ///< "NAME=VALUE"
};

struct Opened {
  std::string op;
  Space space;
  std::vector<std::string> notes;
};

struct Run {
  Case values;
  Inputs inputs;          ///< Of an entry, if `generator` is not 0.
  bool thorough = false;  ///< Asks for what a report or an entry needs.
  bool execute = true;    ///< Without this there is only the input to report.
  std::string capture;    ///< A folder for the case's tensors, which are then all that comes of the run.
};

struct Fuzz {
  uint64_t seed = 0;
  uint64_t runs = 0;               ///< Refused ones count.
  std::string folder;              ///< Where workers keep and share the cases that reached something new.
  std::vector<std::string> known;  ///< Keys of symptoms that need no telling.
  bool shared = false;             ///< Whether other workers write to the folder.
  bool first_only = false;
  std::vector<Case> seeds;  ///< Run first, in order, from the board's `seeded` on.
  // On hardware:
  std::vector<Case> suspects;  ///< Were on the device when the last worker died. They go before all else, one by one.
  uint64_t singly = 0;         ///< How many cases run one by one before there are batches.
};

/// In place of `Open`: calls the library's main(). The worker exits as that program does.
struct Main {
  std::vector<std::string> arguments;
  uint64_t schedule = 0;
};

struct Verdict {
  enum class State : uint8_t { kChecked, kRefused, kOutside };
  Case values;
  State state = State::kChecked;
  std::string reason;  ///< Why it was not checked, or not to its end.
  std::vector<Symptom> symptoms;
  bool fatal = false;  ///< Whether the worker cannot go on.
  Inputs inputs;
};

/// The last word of a worker that has fuzzed on the executor.
struct Reach {
  sim::LineReach lines;
};

/// For the run's summary.
struct Note {
  std::string text;
};

struct Failure {
  Status status = Status::kUnchecked;
  std::string message;
};

using Message = std::variant<Load, Loaded, Open, Opened, Run, Fuzz, Main, Verdict, Reach, Note, Failure>;

/// On hardware, the same case in the same place, with the `turn`th other timing.
Case with_other_timing(const Space& space, Case values, int turn);

std::vector<uint8_t> pack(const Message& message);
Message unpack(std::span<const uint8_t> bytes);
/// Does nothing if the other side is gone.
void send(int socket, const Message& message);
/// Empty if the other side is gone.
std::optional<Message> receive(int socket);

/// What must outlive a worker that crashes or hangs.
struct Board {
  /// Counts the starts and the ends of cases, so it is odd while one runs alone. A batch adds two at a time.
  std::atomic<uint64_t> steps;
  std::atomic<uint64_t> checked;
  std::atomic<uint64_t> refused;
  std::atomic<uint64_t> seeded;         ///< How many seeds have had their turn.
  std::atomic<double> allowed_seconds;  ///< For the case that runs.
  /// On the steady clock, in its ticks: when fuzzing is to end, and when it did.
  std::atomic<int64_t> deadline;
  std::atomic<int64_t> ended;
  std::atomic<int64_t> compiling;  ///< Ticks that the worker spent compiling kernels in the midst of cases.
  OutputCount outputs;
  size_t value_count;
  std::array<int64_t, kMostParameters> values;
  /// The cases of each batch that is on the device, back to back.
  struct Flight {
    std::atomic<size_t> cases;
    std::array<int64_t, kMostBatchCases * kMostParameters> values;
  };
  std::array<Flight, kMostBatchesInFlight> flights;
  std::atomic<bool> suspects_cleared;
  std::array<char, 256> refusal;  ///< The latest reason.
  /// A packed `Verdict`: what the executor found before the launcher got to react to it. A fatal
  /// verdict is the reason for the death that follows.
  size_t last_word_bytes;
  std::array<uint8_t, 1 << 18> last_words;
  /// The innermost call in the target's library when it crashed, as an offset into that file.
  uint64_t crash_offset;
  bool crashed_in_wavefuzz;
};

}  // namespace wavefuzz
