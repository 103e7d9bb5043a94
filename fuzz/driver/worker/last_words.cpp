#include "fuzz/driver/worker/last_words.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "fuzz/device/inspector.h"

namespace wavefuzz {
namespace {

Board* watched_board = nullptr;
const char* watched_library = nullptr;

void record_place(const void* exact) {
  std::array<void*, 64> frames{};
  for (const void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
    Dl_info object{};
    if (dladdr(frame, &object) == 0 || std::strcmp(object.dli_fname, watched_library) != 0) continue;
    // A return address belongs to the instruction after the call.
    watched_board->crash_offset =
        static_cast<const char*>(frame) - static_cast<const char*>(object.dli_fbase) - (frame == exact ? 0 : 1);
    return;
  }
}

void on_signal(int number, siginfo_t* /*info*/, void* context) {
  const auto* place = std::bit_cast<const void*>(static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  record_place(place);
  Dl_info object{};
  watched_board->crashed_in_wavefuzz = number != SIGALRM && dladdr(place, &object) != 0 &&
                                       (std::strstr(object.dli_fname, "/libwavefuzz_") != nullptr ||
                                        std::strstr(object.dli_fname, "/libLLVM") != nullptr);
  raise(number);
}

void on_exit_call(int status, void* /*argument*/) {
  record_place(nullptr);
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

void watch_for_death(Board& board, const std::string& library) {
  watched_board = &board;
  watched_library = library.c_str();
  // The first backtrace loads a library, which a signal handler must not.
  void* frame = nullptr;
  backtrace(&frame, 1);
  // The launcher may have overflowed its own stack.
  static std::array<char, 1 << 16> spare_stack;
  const stack_t stack{spare_stack.data(), 0, spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGALRM})
    sigaction(number, &action, nullptr);
  on_exit(on_exit_call, nullptr);
}

void record_outcome(const sim::Outcome& outcome) {
  const std::vector<uint8_t> words =
      pack(Verdict{.reason = outcome.unsupported, .symptoms = symptoms_of(outcome), .fatal = outcome.incomplete()});
  if (watched_board == nullptr || words.size() > watched_board->last_words.size()) return;
  std::ranges::copy(words, watched_board->last_words.begin());
  watched_board->last_word_bytes = words.size();
}

}  // namespace wavefuzz
