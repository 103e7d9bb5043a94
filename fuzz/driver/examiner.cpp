#include "fuzz/driver/examiner.h"

#include "fuzz/driver/interruption.h"

namespace wavefuzz {

WorkerProcess& Examiner::worker() {
  if (worker_ && worker_->ended()) refresh();
  if (!worker_) worker_ = start_worker(setup_);
  return *worker_;
}

Verdict Examiner::run(const Run& request, double patience) {
  WorkerProcess& process = worker();
  process.patience = patience;
  process.send(request);
  while (true) {
    WorkerProcess::await(std::array{&process});
    if (auto verdict = process.poll()) return std::move(*verdict);
  }
}

Verdict Examiner::insist(Run request) {
  // A failure that shows one time in ten escapes the fewest runs once in a thousand. Only slow cases stop there.
  constexpr int kFewest = 66;
  constexpr int kMost = 200;
  const auto started = std::chrono::steady_clock::now();
  Verdict verdict = run(request);
  for (int runs = 1; setup_.on_hardware() && runs < kMost; ++runs) {
    const auto spent = std::chrono::steady_clock::now() - started;
    const bool enough = interrupted != 0 || spent > std::chrono::seconds(runs < kFewest ? 30 : 1);
    if (enough || verdict.state != Verdict::State::kChecked || !verdict.symptoms.empty()) break;
    ++request.values[opened().space.find("schedule").value_or(0)];
    verdict = run(request);
  }
  return verdict;
}

}  // namespace wavefuzz
