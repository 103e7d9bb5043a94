#include "fuzz/driver/fuzz.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "fuzz/driver/interruption.h"
#include "fuzz/driver/triage.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

class Session {
 public:
  Session(const Setup& setup, const Budget& budget, const fs::path& corpus, Carried& carried, Result& result)
      : setup_(setup),
        budget_(budget),
        carried_(carried),
        result_(result),
        triage_(setup, corpus, carried.known, result),
        jobs_(setup.jobs) {
    for (size_t i = 0; i < carried.kept.size(); ++i) jobs_[i % jobs_.size()].seeds.push_back(carried.kept[i]);
  }

  void run(const Progress& progress) {
    for (size_t i = 0; i < jobs_.size(); ++i) {
      jobs_[i].runs = budget_.runs / jobs_.size() + (i < budget_.runs % jobs_.size() ? 1 : 0);
      jobs_[i].setup = i == 0 ? setup_ : jobs_[0].setup;
      jobs_[i].setup.card = static_cast<int>(i);
      // The first finds out what the others need, and those load side by side.
      jobs_[i].worker = i == 0 ? start_worker(jobs_[i].setup) : std::make_unique<WorkerProcess>(jobs_[i].setup);
    }
    for (Job& job : std::span(jobs_).subspan(1)) job.worker->open(job.setup);
    result_.notes = jobs_[0].worker->opened.notes;
    parameters_ = jobs_[0].worker->opened.space.size();
    started_ = Clock::now();
    deadline_ = started_ + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(budget_.seconds));
    for (Job& job : jobs_) start(job);
    for (auto shown = started_; step();) {
      if (!progress || Clock::now() - shown < std::chrono::milliseconds(250)) continue;
      shown = Clock::now();
      tally();
      progress(result_, std::distance(fs::directory_iterator(kept_.path()), {}));
    }
  }

  void tally() {
    result_.cases = checked_;
    result_.refused = refused_;
    Clock::time_point end = last_end_;
    Clock::duration compiling = compiling_;
    for (const Job& job : jobs_) {
      if (!job.worker) continue;
      result_.cases += job.worker->board().checked;
      result_.refused += job.worker->board().refused;
      compiling += Clock::duration(job.worker->board().compiling);
      end = Clock::now();
    }
    end -= compiling / std::ssize(jobs_);
    if (started_ != Clock::time_point()) result_.seconds = std::chrono::duration<double>(end - started_).count();
  }

  void hand_on_cases() {
    if (setup_.on_hardware()) return;
    carried_.kept.clear();
    for (const fs::path& file : fs::directory_iterator(kept_.path())) {
      const std::string bytes = read_file(file);
      // libFuzzer's own first input is no case.
      if (bytes.size() != parameters_ * sizeof(int64_t)) continue;
      std::memcpy(carried_.kept.emplace_back(parameters_).data(), bytes.data(), bytes.size());
    }
    for (const Job& job : jobs_)
      carried_.kept.insert(carried_.kept.end(), job.seeds.begin() + static_cast<ptrdiff_t>(job.seeded),
                           job.seeds.end());
  }

  std::string refusal;
  std::string unexplained;  ///< A fault that no case could be blamed for.
  uint64_t replaced = 0;    ///< Workers.
  OutputCount outputs;

 private:
  struct Job {
    Setup setup;
    uint64_t runs = 0;  // That are left.
    std::vector<Case> seeds;
    uint64_t seeded = 0;
    std::vector<Case> suspects;  // Of `death`.
    Symptom death;
    Worker worker;
  };

  /// To find the case that ended a worker in a batch takes another worker. So where deaths are common, batches wait.
  [[nodiscard]] uint64_t cases_before_batches() const {
    constexpr int kMostAcquittals = 3;
    if (acquittals_ >= kMostAcquittals) return UINT64_MAX;
    return replaced > 0 ? 2048 : 256;
  }

  void start(Job& job) {
    job.worker->board().seeded = job.seeded;
    job.worker->board().deadline = deadline_.time_since_epoch().count();
    job.worker->send(Fuzz{budget_.seed * 1009 + starts_++, job.runs, kept_.path(), triage_.known(), jobs_.size() > 1,
                          budget_.first_only, job.seeds, job.suspects, cases_before_batches()});
  }

  [[nodiscard]] bool is_over() const {
    return interrupted != 0 || Clock::now() >= deadline_ || (budget_.first_only && !result_.findings.empty());
  }

  /// False once every job is done.
  bool step() {
    std::vector<WorkerProcess*> running;
    for (Job& job : jobs_) {
      if (job.worker) running.push_back(job.worker.get());
    }
    if (running.empty()) return false;
    WorkerProcess::await(running);
    for (Job& job : jobs_) {
      if (job.worker) attend(job);
    }
    return true;
  }

  void attend(Job& job) {
    if (is_over()) job.worker->board().deadline = 0;
    job.worker->patience = triage_.patience();
    const std::optional<Verdict> verdict = job.worker->poll();
    std::ranges::move(std::exchange(job.worker->notes, {}), std::back_inserter(result_.notes));
    if (job.worker->board().suspects_cleared && !job.suspects.empty()) acquit(job);
    if (job.worker->ended()) retire(job, verdict);
    if (!verdict) return;
    const Clock::time_point before = Clock::now();
    if (!verdict->values.empty()) triage_.take(*verdict, budget_.first_only ? 1 : SIZE_MAX);
    // With no worker left to fuzz meanwhile, shrinking is not taken from the time.
    if (std::ranges::none_of(jobs_, [](const Job& other) { return other.worker != nullptr; })) {
      for (Clock::time_point* time : {&started_, &deadline_, &last_end_}) *time += Clock::now() - before;
    }
    // A death in a batch is followed up even when the time is over.
    if (job.worker || interrupted != 0 || (job.suspects.empty() && (job.runs == 0 || is_over()))) return;
    replace_worker(job);
    start(job);
  }

  /// A card may refuse a new context while it is still clearing away the old one.
  void replace_worker(Job& job) {
    ++replaced;
    for (int attempts_left = setup_.platform.kind == Platform::Kind::kSim ? 0 : 5; !job.worker; --attempts_left) {
      try {
        job.worker = start_worker(job.setup);
      } catch (const Error&) {
        if (attempts_left == 0 || interrupted != 0) throw;
        std::this_thread::sleep_for(std::chrono::seconds(2));
      }
    }
  }

  /// The cases that were on the device when a worker died have all passed by themselves.
  void acquit(Job& job) {
    const std::string text = fmt::format("a worker died in a batch, but none of its {} cases did that by itself: {}",
                                         job.suspects.size(), job.death.message);
    result_.notes.push_back("warning: " + text);
    if (!may_be_the_machine(job.death)) unexplained = text;
    job.suspects.clear();
    ++acquittals_;
  }

  void retire(Job& job, const std::optional<Verdict>& last) {
    const Board& board = job.worker->board();
    // A case that was under way has its verdict from us.
    const uint64_t under_way = board.steps % 2;
    const uint64_t refused = board.refused + (last && last->state == Verdict::State::kRefused ? under_way : 0);
    const uint64_t turns = board.checked + board.refused + under_way;
    checked_ += turns - refused;
    refused_ += refused;
    outputs.elements += board.outputs.elements;
    outputs.unjudged += board.outputs.unjudged;
    compiling_ += Clock::duration(board.compiling);
    job.runs -= std::min(job.runs, turns);
    job.seeded = std::min<uint64_t>(board.seeded, job.seeds.size());
    if (board.refused > 0) refusal.assign(board.refusal.data(), strnlen(board.refusal.data(), board.refusal.size()));
    if (refused > board.refused) refusal = kLauncherOutOfMemory;
    last_end_ = std::max(last_end_, board.ended != 0 ? Clock::time_point(Clock::duration(board.ended)) : Clock::now());
    for (const auto& [file, lines] : job.worker->reach.lines) {
      for (const auto& [line, reached] : lines) carried_.reach[file][line] |= reached;
    }
    job.suspects = job.worker->in_flight();
    if (last && !last->symptoms.empty()) job.death = last->symptoms[0];
    job.worker.reset();
  }

  const Setup& setup_;
  const Budget& budget_;
  Carried& carried_;
  Result& result_;
  Triage triage_;
  ScratchFolder kept_;
  std::vector<Job> jobs_;
  Clock::time_point started_;
  Clock::time_point deadline_;
  Clock::time_point last_end_;
  Clock::duration compiling_{};
  size_t parameters_ = 0;
  int acquittals_ = 0;
  uint64_t starts_ = 0;
  uint64_t checked_ = 0;
  uint64_t refused_ = 0;
};

/// "3, 7-12". A range takes in lines that have no code.
std::string list_unreached(const std::map<uint32_t, bool>& lines) {
  std::string list;
  const auto is_reached = [](const auto& line) { return line.second; };
  for (auto first = lines.begin(); (first = std::find_if_not(first, lines.end(), is_reached)) != lines.end();) {
    const auto end = std::find_if(first, lines.end(), is_reached);
    list += fmt::format("{}{}", list.empty() ? "" : ", ", first->first);
    if (std::prev(end) != first) list += fmt::format("-{}", std::prev(end)->first);
    first = end;
  }
  return list;
}

}  // namespace

Result fuzz_target(const Setup& setup, const Budget& budget, const fs::path& corpus, const Progress& progress,
                   Carried* carried) {
  Carried nothing;
  if (carried == nullptr) carried = &nothing;
  Result result{setup.name, setup.platform.name()};
  Session session(setup, budget, corpus, *carried, result);
  try {
    session.run(progress);
  } catch (const Error& error) {
    result.fail(error);
  }
  session.tally();
  session.hand_on_cases();
  for (const auto& [file, lines] : carried->reach) {
    const std::string list = list_unreached(lines);
    if (!list.empty())
      result.notes.push_back(fmt::format("lines that no case reached: {}:{}", with_short_paths(file), list));
  }
  if (session.outputs.unjudged > 0) {
    result.notes.push_back(fmt::format("not judged, since the reference gave no bounds: {} of {} output elements",
                                       session.outputs.unjudged.load(), session.outputs.elements.load()));
  }
  if (session.replaced > 0 && setup.on_hardware())
    result.notes.push_back(fmt::format("workers that were lost and replaced: {}", session.replaced));
  if (!session.unexplained.empty() && result.status() == Status::kClean) result.fail(cannot_check(session.unexplained));
  if (result.refused > result.cases)
    result.notes.push_back(fmt::format("warning: most cases were refused, the last because: {}", session.refusal));
  if (result.cases == 0 && result.status() == Status::kClean) result.fail(cannot_check("no case ran"));
  return result;
}

}  // namespace wavefuzz
