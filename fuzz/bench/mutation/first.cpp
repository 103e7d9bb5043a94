// Runs a worker up to its first finding, as `wavefuzz fuzz --first` does, but shrinks nothing.
//
//   wavefuzz-first guided LIBRARY TARGET CASES SEED   with feedback from coverage and comparisons
//   wavefuzz-first blind LIBRARY TARGET CASES SEED    with the same generator and checks, and every case drawn afresh
//   wavefuzz-first again LIBRARY TARGET 1 SETTING...  one case, as it was printed
//
// With a finding, it prints the number of that case, its kind and its parameters, and the exit status is 1.
#include <fmt/core.h>

#include "fuzz/case/mutator.h"
#include "fuzz/driver/worker/subject.h"
#include "fuzz/driver/worker_process.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

std::vector<Case> draw_cases(const Setup& setup, const Fuzz& request) {
  const Device device;
  Subject subject(load_library(setup.library).target(setup.declared_name), device, {});
  Mutator mutator(subject.space(), [&](Case& values) { return subject.admit(values); }, request.seed);
  std::vector<Case> cases(request.runs);
  std::ranges::generate(cases, [&] { return mutator.draw().value(); });
  return cases;
}

Case case_from(const Space& space, std::span<char*> settings) {
  Space pinned = space;
  for (const char* setting : settings) pinned.pin(setting);
  return pinned.simplest();
}

Status run(std::span<char*> arguments) {
  if (arguments.size() < 5) throw bad_input("usage: guided|blind|again LIBRARY TARGET CASES SEED|SETTING...");
  const std::string_view mode = arguments[0];
  const Setup setup{Platform::parse(kDefaultDevice), std::filesystem::absolute(arguments[1]), arguments[2]};
  const ScratchFolder kept;
  WorkerProcess worker(setup);
  worker.open(setup);
  Fuzz request{.seed = mode == "again" ? 0 : std::stoull(arguments[4]),
               .runs = std::stoull(arguments[3]),
               .folder = kept.path(),
               .first_only = true};
  // A worker runs its seeds before any case of its own.
  if (mode == "blind") request.seeds = draw_cases(setup, request);
  if (mode == "again") request.seeds = {case_from(worker.opened.space, arguments.subspan(4))};
  Board& board = worker.board();
  board.deadline = INT64_MAX;
  worker.send(request);
  while (!worker.ended()) {
    WorkerProcess::await(std::array{&worker});
    const std::optional<Verdict> verdict = worker.poll();
    if (!verdict || verdict->symptoms.empty()) continue;
    fmt::print("{} {} {}\n", board.checked + board.refused + board.steps % 2, verdict->symptoms[0].kind,
               worker.opened.space.summarize(verdict->values));
    return Status::kFindings;
  }
  return Status::kClean;
}

}  // namespace
}  // namespace wavefuzz

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  try {
    return static_cast<int>(wavefuzz::run({argv + 1, argv + argc}));
  } catch (const wavefuzz::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(error.status);
  }
}
