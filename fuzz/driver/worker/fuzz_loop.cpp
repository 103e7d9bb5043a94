#include "fuzz/driver/worker/fuzz_loop.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "fuzz/device/inspector.h"
#include "fuzz/driver/worker/coverage_map.h"
#include "fuzz/driver/worker/last_words.h"
#include "fuzz/driver/worker/ledger.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const uint8_t*, size_t));

namespace wavefuzz {
namespace {

CoverageMap coverage;

// Where the running case's comparisons go, if anywhere. Of the launchers only the first rank's is heard, which runs on
// the thread that started the case. The executor makes one call at a time, from any thread.
thread_local Frontier* launcher_frontier = nullptr;
Frontier* kernel_frontier = nullptr;

void note_in_launcher(const void* place, int64_t a, int64_t b) {
  if (launcher_frontier != nullptr) launcher_frontier->note(place, a, b);
}

/// The executor does not say how wide the operands were.
void note_in_kernel(const void* place, uint64_t a, uint64_t b) {
  const auto widen = [narrow = (a | b) <= UINT32_MAX](uint64_t bits) {
    return narrow ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
  };
  if (kernel_frontier != nullptr) kernel_frontier->note(place, widen(a), widen(b));
}

bool read_case(std::span<const uint8_t> input, const Space& space, Case& values) {
  if (input.size() != space.size() * sizeof(int64_t)) return false;
  values.resize(space.size());
  std::memcpy(values.data(), input.data(), input.size());
  return true;
}

/// Counts each choice and each size's magnitude as coverage.
void cover_shape(const Space& space, const Case& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const Parameter::Kind kind = space[i].kind;
    if (kind != Parameter::Kind::kChoice && kind != Parameter::Kind::kSize) continue;
    const auto value = static_cast<uint64_t>(values[i]);
    coverage.mark(i * 127 + (kind == Parameter::Kind::kChoice ? value : std::bit_width(value)));
  }
}

class Loop {
 public:
  Loop(const Fuzz& request, Subject& subject, Trial& trial, Board& board, const std::string& library)
      : request_(request),
        subject_(subject),
        trial_(trial),
        board_(board),
        library_(library),
        mutator_(
            subject.space(), [&subject](Case& values) { return subject.admit(values); }, request.seed),
        ledger_(request, board) {}

  void test(std::span<const uint8_t> input) {
    if (!std::exchange(started_, true)) {
      // libFuzzer has taken its own copy of the silenced stderr by now, and has added its exit handler.
      dup2(STDOUT_FILENO, STDERR_FILENO);
      watch_for_death(board_, library_);
    }
    if (ledger_.is_over()) {
      board_.seeded -= holds_seed_ ? 1 : 0;
      ledger_.finish();
    }
    ledger_.enter(run_input(input, subject_.space(), trial_, mutator_, board_.checked));
  }

  size_t mutate(uint8_t* data, size_t size) {
    const std::optional<Case> child = next_case({data, size});
    if (!child) {
      if (ledger_.is_over()) ledger_.finish();
      return size;
    }
    std::memcpy(data, child->data(), case_bytes());
    return case_bytes();
  }

  [[nodiscard]] size_t case_bytes() const { return subject_.space().size() * sizeof(int64_t); }

 private:
  /// Seeds pass for mutations, so libFuzzer keeps only those that still reach something new.
  std::optional<Case> next_case(std::span<const uint8_t> parent) {
    holds_seed_ = board_.seeded < request_.seeds.size();
    if (holds_seed_) return request_.seeds[board_.seeded++];
    return mutate_input(parent, subject_.space(), mutator_);
  }

  const Fuzz& request_;
  Subject& subject_;
  Trial& trial_;
  Board& board_;
  const std::string& library_;
  Mutator mutator_;
  Ledger ledger_;
  bool started_ = false;
  bool holds_seed_ = false;
};

Loop* loop = nullptr;

}  // namespace

sim::Feedback fuzzing_feedback() { return {coverage.hits, note_in_kernel, record_outcome}; }

Verdict run_input(std::span<const uint8_t> input, const Space& space, Trial& trial, Mutator& mutator, uint64_t turn) {
  // libFuzzer starts from an input of its own, and gives up if that covers nothing.
  coverage.mark(0);
  Run run;
  if (!read_case(input, space, run.values)) return {.state = Verdict::State::kOutside};
  // Once the common paths are known, a sample of the cases is enough.
  const bool learns = turn < 4096 || turn % 4 == 0 || mutator.launcher.awaits() || mutator.kernels.awaits();
  if (learns) {
    (launcher_frontier = &mutator.launcher)->forget();
    (kernel_frontier = &mutator.kernels)->forget();
  }
  Verdict verdict = trial.run(run);
  launcher_frontier = kernel_frontier = nullptr;
  const bool news = coverage.collect();
  if (verdict.state == Verdict::State::kOutside) return verdict;
  if (learns) mutator.learn(verdict.values, news);
  cover_shape(space, verdict.values);
  return verdict;
}

std::optional<Case> mutate_input(std::span<const uint8_t> input, const Space& space, Mutator& mutator) {
  Case parent;
  return read_case(input, space, parent) ? mutator.mutate(parent) : mutator.draw();
}

void fuzz(const Fuzz& request, Subject& subject, Trial& trial, Board& board, const std::string& library) {
  Loop own(request, subject, trial, board, library);
  loop = &own;
  // Time-outs, memory and crashes are the supervisor's business. A seed of 0 would mean "any".
  std::vector<std::string> options{"worker",
                                   request.folder,
                                   fmt::format("-seed={}", request.seed % UINT32_MAX + 1),
                                   fmt::format("-max_len={}", own.case_bytes()),
                                   "-verbosity=0",
                                   "-close_fd_mask=2",
                                   "-timeout=0",
                                   "-rss_limit_mb=0",
                                   "-detect_leaks=0",
                                   "-reduce_inputs=0",
                                   "-mutate_depth=2",
                                   "-report_slow_units=1000000",
                                   request.shared ? "-reload=1" : "-reload=0"};
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "trap", "int", "term", "xfsz", "usr1", "usr2"})
    options.push_back(fmt::format("-handle_{}=0", signal));
  std::vector<char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), [](std::string& option) { return option.data(); });
  int count = static_cast<int>(pointers.size());
  char** arguments = pointers.data();
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  LLVMFuzzerRunDriver(&count, &arguments, [](const uint8_t* data, size_t size) {
    loop->test({data, size});
    return 0;
  });
  _exit(1);
}

}  // namespace wavefuzz

extern "C" {

// A program with libFuzzer's own main() has its own.
[[gnu::weak]] size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t /*most*/, unsigned /*seed*/) {
  return wavefuzz::loop->mutate(data, size);
}

// Launchers are linked with their comparison hooks wrapped, since libFuzzer would use the operands only on bytes.
void __wrap___sanitizer_cov_trace_cmp4(int32_t a, int32_t b) {
  wavefuzz::note_in_launcher(__builtin_return_address(0), a, b);
}
void __wrap___sanitizer_cov_trace_cmp8(int64_t a, int64_t b) {
  wavefuzz::note_in_launcher(__builtin_return_address(0), a, b);
}
void __wrap___sanitizer_cov_trace_const_cmp4(int32_t a, int32_t b) {
  wavefuzz::note_in_launcher(__builtin_return_address(0), a, b);
}
void __wrap___sanitizer_cov_trace_const_cmp8(int64_t a, int64_t b) {
  wavefuzz::note_in_launcher(__builtin_return_address(0), a, b);
}
void __wrap___sanitizer_cov_trace_switch(int64_t value, const int64_t* cases) {
  for (const int64_t& label : std::span(cases + 2, cases[0])) wavefuzz::note_in_launcher(&label, value, label);
}
}
