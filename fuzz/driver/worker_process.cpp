#include "fuzz/driver/worker_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sstream>

#include "fuzz/toolchain/installation.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWallClockSite = "wall clock";
/// For loading the library, and for the target's predicates between cases.
constexpr double kSecondsOutsideCases = 120;
constexpr size_t kRecentOutputBytes = 600;
constexpr std::array kOutOfMemoryWords{"out of memory", "hipErrorOutOfMemory", "cudaErrorMemoryAllocation"};

std::pair<Descriptor, Descriptor> make_sockets() {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Board* map_board(const Descriptor& page) {
  void* memory = ftruncate(page.get(), sizeof(Board)) == 0
                     ? mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, page.get(), 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED)
    throw cannot_check(fmt::format("cannot share memory with a worker: {}", std::strerror(errno)));
  return new (memory) Board{};
}

Arguments worker_environment(const Setup& setup) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  Arguments settings = setup.environment;
  settings.insert(settings.end(), {fmt::format("OMP_NUM_THREADS={}", std::max(CPU_COUNT(&cores) / setup.jobs, 1)),
                                   "OMP_WAIT_POLICY=passive"});
  // Ranks that share a card each need a queue, and must not wait for a module to load while their peers spin.
  if (setup.has_ranks)
    settings.insert(settings.end(),
                    {"CUDA_DEVICE_MAX_CONNECTIONS=32", "CUDA_MODULE_LOADING=EAGER", "HIP_ENABLE_DEFERRED_LOADING=0"});
  // Of two settings of one name, OpenMP's runtime need not take the user's.
  std::erase_if(settings, [](const std::string& setting) {
    return std::getenv(setting.substr(0, setting.find('=')).c_str()) != nullptr;
  });
  return settings;
}

bool readable(const Descriptor& descriptor, int milliseconds = 0) {
  pollfd request{descriptor.get(), POLLIN};
  return poll(&request, 1, milliseconds) > 0;
}

void shorten_paths(Symptom& symptom) {
  for (std::string* text : {&symptom.message, &symptom.location}) *text = with_short_paths(*text);
  for (std::string& frame : symptom.stack) frame = with_short_paths(frame);
}

}  // namespace

fs::path worker_program(const Platform& platform) {
  fs::path program = installation_root() / "bin" / fmt::format("wavefuzz-worker-{}", platform.family());
  if (platform.kind == Platform::Kind::kCuda && !fs::exists(program))
    throw cannot_check("this wavefuzz was built where there was no CUDA toolkit, so it cannot use an NVIDIA GPU");
  return program;
}

std::string with_short_paths(std::string text) {
  static const std::string kPrefix = fs::current_path().string() + "/";
  for (size_t at = 0; (at = text.find(kPrefix, at)) != std::string::npos; ++at) {
    if (at == 0 || text[at - 1] == ' ') text.erase(at, kPrefix.size());
  }
  return text;
}

bool may_be_the_machine(const Symptom& symptom) { return symptom.site == kWallClockSite || symptom.site == "SIGKILL"; }

void WorkerProcess::Unmap::operator()(Board* board) const { munmap(board, sizeof(Board)); }

WorkerProcess::WorkerProcess(const Setup& setup, std::pair<Descriptor, Descriptor> sockets,
                             std::pair<Descriptor, Descriptor> output)
    : library_(setup.library),
      echo_(setup.echo),
      is_program_(setup.program_output.has_value()),
      on_hardware_(setup.on_hardware()),
      socket_(std::move(sockets.first)),
      output_(std::move(output.first)),
      page_(memfd_create("board", MFD_CLOEXEC)),
      board_(map_board(page_)),
      process_(setup.command.empty() ? Arguments{worker_program(setup.platform)} : setup.command,
               {{setup.program_output.value_or(output.second.get()), is_program_ ? STDERR_FILENO : output.second.get(),
                 sockets.second.get(), page_.get()},
                worker_environment(setup),
                !is_program_}) {
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
}

WorkerProcess::WorkerProcess(const Setup& setup) : WorkerProcess(setup, make_sockets(), make_pipe()) {
  send(Load{setup.library, setup.black_box, setup.card});
}

const Loaded& WorkerProcess::loaded() {
  if (!loaded_) loaded_ = std::get<Loaded>(await_answer());
  return *loaded_;
}

void WorkerProcess::open(const Setup& setup) {
  loaded();
  send(Open{setup.declared_name, setup.settings});
  opened = std::get<Opened>(await_answer());
}

Worker start_worker(Setup& setup) {
  Worker worker = setup.spare && *setup.spare ? std::move(*setup.spare) : std::make_unique<WorkerProcess>(setup);
  worker->open(setup);
  const Space& space = worker->opened.space;
  const auto world = space.find("world");
  if (setup.has_ranks || setup.platform.kind == Platform::Kind::kSim || !world || space[*world].high == 1)
    return worker;
  setup.has_ranks = true;
  worker.reset();
  return start_worker(setup);
}

Message WorkerProcess::await_answer() {
  while (!ended_) {
    await(std::array{this});
    if (auto reply = poll_message()) return std::move(*reply);
  }
  throw cannot_check("a worker ended before it had loaded the target");
}

void WorkerProcess::await(std::span<WorkerProcess* const> workers) {
  constexpr int kMilliseconds = 50;
  std::vector<pollfd> requests;
  for (const WorkerProcess* worker : workers)
    requests.insert(requests.end(),
                    {{worker->socket_.get(), POLLIN}, {worker->is_program_ ? -1 : worker->output_.get(), POLLIN}});
  ::poll(requests.data(), requests.size(), kMilliseconds);
}

void WorkerProcess::drain_output() {
  std::array<char, 1 << 16> buffer;
  const ssize_t got = read(output_.get(), buffer.data(), buffer.size());
  if (got <= 0) return;
  if (echo_) std::fwrite(buffer.data(), 1, got, stderr);
  recent_output_.append(buffer.data(), got);
  if (recent_output_.size() > kRecentOutputBytes) recent_output_.erase(0, recent_output_.size() - kRecentOutputBytes);
}

std::optional<Message> WorkerProcess::poll_message() {
  const bool has_message = readable(socket_);
  drain_output();
  if (has_message) {
    std::optional<Message> message = receive(socket_.get());
    if (!message) return post_mortem(std::nullopt);
    if (const auto* failure = std::get_if<Failure>(&*message)) {
      ended_ = true;
      throw Error(failure->status, failure->message);
    }
    seen_at_ = Clock::now();
    recent_output_.clear();
    return message;
  }
  if (const uint64_t steps = board_->steps; std::exchange(seen_steps_, steps) != steps) seen_at_ = Clock::now();
  const double allowed =
      seen_steps_ % 2 == 1 || has_batches() ? board_->allowed_seconds * patience : kSecondsOutsideCases;
  if (std::chrono::duration<double>(Clock::now() - seen_at_).count() < allowed) return std::nullopt;
  // Its handler for this signal notes where it was.
  process_.signal(SIGALRM);
  readable(socket_, 500);
  process_.signal(SIGKILL);
  return post_mortem(allowed);
}

std::optional<Verdict> WorkerProcess::poll() {
  std::optional<Message> message = poll_message();
  if (auto* last = message ? std::get_if<Reach>(&*message) : nullptr) {
    reach = std::move(*last);
    message.reset();
  }
  if (auto* note = message ? std::get_if<Note>(&*message) : nullptr) {
    notes.push_back(std::move(note->text));
    message.reset();
  }
  if (!message) return std::nullopt;
  auto& verdict = std::get<Verdict>(*message);
  ended_ |= verdict.fatal;
  std::ranges::for_each(verdict.symptoms, shorten_paths);
  return std::move(verdict);
}

bool WorkerProcess::has_batches() const {
  return std::ranges::any_of(board_->flights, [](const Board::Flight& flight) { return flight.cases > 0; });
}

std::vector<Case> WorkerProcess::in_flight() const {
  std::vector<Case> cases;
  const size_t width = std::min(board_->value_count, kMostParameters);
  for (const Board::Flight& flight : board_->flights) {
    for (size_t i = 0; i < std::min<size_t>(flight.cases, kMostBatchCases); ++i)
      cases.emplace_back(flight.values.begin() + i * width, flight.values.begin() + (i + 1) * width);
  }
  return cases;
}

Symptom WorkerProcess::cause_of_death(int status, std::optional<double> hung_for) {
  const char* subject = is_program_ ? "the program" : "the launcher";
  Symptom symptom{"crash", "exit", fmt::format("{} exited with status {}", subject, WEXITSTATUS(status)),
                  crash_location()};
  if (hung_for) {
    symptom.kind = "timeout";
    symptom.site = kWallClockSite;
    symptom.message = fmt::format("the launcher or a kernel was still running after {:.3g} s", *hung_for);
  } else if (WIFSIGNALED(status)) {
    symptom.site = fmt::format("SIG{}", sigabbrev_np(WTERMSIG(status)));
    symptom.message = fmt::format("{} died of {} ({})", subject, symptom.site, strsignal(WTERMSIG(status)));
  }
  if (!hung_for && !symptom.location.empty()) symptom.site += " " + fs::path(symptom.location).filename().string();
  recent_output_.erase(recent_output_.find_last_not_of('\n') + 1);
  if (!recent_output_.empty()) symptom.message += ". Its last output was:\n" + recent_output_;
  // ROCm ends the process, where CUDA returns an error.
  if (on_hardware_ && recent_output_.find("Memory access fault by GPU") != std::string::npos)
    std::tie(symptom.kind, symptom.site) = std::pair("out-of-bounds", "");
  return symptom;
}

std::optional<Verdict> WorkerProcess::post_mortem(std::optional<double> hung_for) {
  ended_ = true;
  const int status = process_.wait();
  drain_output();
  if (board_->ended != 0) return std::nullopt;

  const Symptom symptom = cause_of_death(status, hung_for);
  if (board_->crashed_in_wavefuzz) {
    throw cannot_check(
        fmt::format("a worker crashed in wavefuzz's own code: either that has a bug, or a HIP call{} gave it a bad "
                    "handle or pointer",
                    symptom.location.empty() ? "" : " at " + symptom.location));
  }
  if (has_batches()) return Verdict{.state = Verdict::State::kOutside, .symptoms = {symptom}, .fatal = true};
  if (board_->steps % 2 == 0) {
    throw cannot_check(
        fmt::format("a worker failed outside any case, as while it loads the target or runs a .where() clause{}: {}",
                    symptom.location.empty() ? "" : ", at " + symptom.location, symptom.message));
  }

  Verdict verdict{
      .values = Case(board_->values.begin(), board_->values.begin() + std::min(board_->value_count, kMostParameters)),
      .symptoms = {symptom},
      .fatal = true};
  // A launcher that checks its calls gives up in the runtime's words.
  if (on_hardware_ && !hung_for && std::ranges::any_of(kOutOfMemoryWords, [&](const char* words) {
        return recent_output_.find(words) != std::string::npos;
      }))
    return Verdict{verdict.values, Verdict::State::kRefused, kLauncherOutOfMemory, {}, true};
  if (is_program_ && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) verdict.reason = "interrupted";
  if ((is_program_ && status == 0) || !verdict.reason.empty()) verdict.symptoms.clear();
  if (board_->last_word_bytes > 0) {
    const auto earlier = std::get<Verdict>(unpack(std::span(board_->last_words).first(board_->last_word_bytes)));
    if (earlier.fatal) verdict.symptoms.clear();
    if (!earlier.reason.empty()) verdict.reason = earlier.reason;
    verdict.symptoms.insert(verdict.symptoms.begin(), earlier.symptoms.begin(), earlier.symptoms.end());
  }
  if (verdict.symptoms.empty() && !verdict.reason.empty()) throw cannot_check(verdict.reason);
  return verdict;
}

std::string WorkerProcess::crash_location() const {
  const fs::path symbolizer = llvm_tool("llvm-symbolizer");
  if (board_->crash_offset == 0 || !fs::exists(symbolizer)) return "";
  const Captured frames = run_program({symbolizer, "--obj", library_, "--output-style=GNU", "--functions=none",
                                       "--inlines", fmt::format("{:#x}", board_->crash_offset)});
  std::istringstream lines(frames.output);
  for (std::string line; frames.status == 0 && std::getline(lines, line);) {
    const std::string place = fs::path(line.substr(0, line.find(" (discriminator"))).lexically_normal();
    if (!place.starts_with("??") && !place.ends_with(":0") && !place.starts_with("/usr/")) return place;
  }
  return "";
}

}  // namespace wavefuzz
