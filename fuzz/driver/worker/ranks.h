// Calls a target's hooks for every rank of a case.
#pragma once

#include "fuzz/device/rank_threads.h"
#include "fuzz/driver/worker/subject.h"

namespace wavefuzz {

struct Execution {
  std::vector<Symptom> symptoms;
  std::optional<std::string> refusal;
  bool postponed = false;
  bool complete = true;  ///< Whether the outputs are worth judging.
  bool fatal = false;
  bool straddled = false;
};

class Ranks {
 public:
  Ranks(const Subject& subject, Device& device, bool white_box)
      : subject_(subject), device_(device), white_box_(white_box) {}

  /// Sets up and launches on tensors that have arrived. With `waits`, which a world of several needs, the work is done
  /// on return; otherwise it is only queued.
  Execution call(const Instance& instance, std::span<const Mirror> mirrors, bool first_call, bool waits);

 private:
  void run_hook(link::Occasion occasion, const Instance& instance, std::span<const Mirror> mirrors,
                Execution& execution);

  const Subject& subject_;
  Device& device_;
  bool white_box_;
  RankThreads threads_;
};

}  // namespace wavefuzz
