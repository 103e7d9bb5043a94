#include "fuzz/driver/examiner.h"

namespace wavefuzz {

Verdict Examiner::run(const Run& request, double patience) {
  WorkerProcess& process = worker();
  process.patience = patience;
  process.send(request);
  while (true) {
    WorkerProcess::await(std::array{&process});
    if (auto verdict = process.poll()) return std::move(*verdict);
  }
}

}  // namespace wavefuzz
