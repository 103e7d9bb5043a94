#pragma once

#include <csignal>

namespace wavefuzz {

inline volatile std::sig_atomic_t interrupted = 0;

/// The first Ctrl-C or SIGTERM winds the run down, so that entries and reports are written. The second ends it.
inline void wind_down_on_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

}  // namespace wavefuzz
