#include "fuzz/driver/program.h"

#include <set>

#include "fuzz/driver/identity.h"
#include "fuzz/driver/interruption.h"

namespace wavefuzz {

Result check_program(const Setup& setup, const Main& program) {
  WorkerProcess worker(setup);
  worker.loaded();
  const auto started = std::chrono::steady_clock::now();
  worker.send(program);
  std::optional<Verdict> verdict;
  for (; !verdict; verdict = worker.poll()) {
    if (interrupted != 0) worker.interrupt();
    WorkerProcess::await(std::array{&worker});
  }
  Result result{.target = setup.name, .device = setup.platform.name(), .is_program = true, .cases = 1};
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  if (!verdict->reason.empty()) result.fail(cannot_check(verdict->reason));
  std::set<std::string> keys;
  for (const Symptom& symptom : verdict->symptoms) {
    if (!keys.insert(symptom.key()).second) continue;
    result.findings.push_back({.symptom = symptom, .cause = result.findings.size()});
    identify(result.findings.back(), std::filesystem::path(setup.name).filename());
  }
  return result;
}

}  // namespace wavefuzz
