// A fuzzing worker's account with the supervisor.
#pragma once

#include <set>

#include "fuzz/driver/protocol.h"

namespace wavefuzz {

class Ledger {
 public:
  Ledger(const Fuzz& request, Board& board)
      : request_(request), board_(board), known_(request.known.begin(), request.known.end()) {}

  [[nodiscard]] uint64_t runs_left() const;
  [[nodiscard]] bool is_over() const;
  /// Counts the case and tells of symptoms that are new. Ends the process after a fatal verdict, or after the only
  /// finding that was asked for.
  void enter(const Verdict& verdict);
  void count_refusal(const std::string& reason);
  [[noreturn]] void finish();

 private:
  const Fuzz& request_;
  Board& board_;
  std::set<std::string> known_;
};

}  // namespace wavefuzz
