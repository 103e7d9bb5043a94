#include "fuzz/driver/worker/serve.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>

#include "fuzz/device/inspector.h"
#include "fuzz/driver/worker/fuzz_loop.h"
#include "fuzz/driver/worker/last_words.h"
#include "fuzz/driver/worker/pipeline.h"

namespace wavefuzz {
namespace {

/// Leaves without destructors: they would call into a device that may be stuck.
[[noreturn]] void leave() {
  std::fflush(nullptr);
  _exit(0);
}

Message next_request() {
  std::optional<Message> request = receive(kSocketDescriptor);
  if (!request) leave();
  return std::move(*request);
}

[[noreturn]] void run_main(Main& program, const Library& library, Board& board) {
  const auto entry = reinterpret_cast<int (*)(int, char**)>(dlsym(library.handle, "main"));
  if (entry == nullptr) throw bad_input("the program has no main(); to check a target, use wavefuzz fuzz");
  if (inspector() != nullptr) {
    inspector()->set_feedback({.reported = record_outcome});
    inspector()->begin_checking({program.schedule});
  }
  std::vector<char*> arguments(program.arguments.size() + 1);
  std::ranges::transform(program.arguments, arguments.begin(), [](std::string& argument) { return argument.data(); });
  board.allowed_seconds = INFINITY;
  ++board.steps;
  // The executor runs a kernel only when something waits for it, and the program may never have.
  std::atexit([] {
    if (inspector() != nullptr) inspector()->drain();
  });
  std::exit(entry(static_cast<int>(program.arguments.size()), arguments.data()));
}

[[noreturn]] void answer_requests(Loader& loader, Board& board) {
  const auto load = std::get<Load>(next_request());
  Device device(load.card);
  watch_for_death(board, load.library);
  const Library none;
  const Library& library = load.library.empty() ? none : loader.load(load.library, device, board);
  Loaded loaded{inspector() != nullptr ? std::string(inspector()->architecture().name) : device.architecture};
  for (const Declared& target : library.targets) loaded.targets.push_back(target.name);
  send(kSocketDescriptor, loaded);

  Message first = next_request();
  if (auto* program = std::get_if<Main>(&first)) run_main(*program, library, board);
  const auto& open = std::get<Open>(first);
  if (inspector() != nullptr) inspector()->set_feedback(fuzzing_feedback());
  Subject subject(library.target(open.target), device, open.settings);
  subject.op->outputs = &board.outputs;
  Stage stage(subject, device, inspector() != nullptr && !load.black_box);
  Trial trial(subject, stage, board);
  Opened opened = subject.describe();
  if (!stage.white_box() && !stage.arena.has_fences())
    opened.notes.emplace_back("this runtime cannot map memory, so a read beside a tensor shows only by its effect");
  send(kSocketDescriptor, opened);
  while (true) {
    const Message request = next_request();
    if (const auto* plan = std::get_if<Fuzz>(&request)) {
      loader.begin_fuzzing();
      if (stage.white_box()) fuzz(*plan, subject, trial, board, load.library);
      fuzz_in_batches(*plan, subject, stage, trial, board);
    }
    Verdict verdict = trial.run(std::get<Run>(request));
    loader.annotate(verdict);
    std::fflush(nullptr);
    send(kSocketDescriptor, verdict);
  }
}

}  // namespace

void serve(Loader& loader) {
  void* page = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, kBoardDescriptor, 0);
  if (page == MAP_FAILED) {
    std::fputs("This program is started by wavefuzz, not by hand.\n", stderr);
    _exit(static_cast<int>(Status::kBadInput));
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // Each case needs again the memory that the last one freed, and pages that go back to the system cost a fault each.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Nothing catches an Error. It ends up here without unwinding, through libFuzzer's frames too.
  std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const Error& error) {
      send(kSocketDescriptor, Failure{error.status, error.what()});
      leave();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "uncaught exception: %s\n", error.what());
    }
    std::abort();
  });
  answer_requests(loader, *static_cast<Board*>(page));
}

}  // namespace wavefuzz
