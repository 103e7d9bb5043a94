#include "fuzz/driver/worker/pipeline.h"

#include <fmt/core.h>
#include <omp.h>

#include <chrono>
#include <condition_variable>
#include <list>

#include "fuzz/driver/worker/batch.h"
#include "fuzz/driver/worker/fuzz_loop.h"
#include "fuzz/driver/worker/ledger.h"

namespace wavefuzz {
namespace {

/// After this many cases that went wrong only in a batch, there are no more batches.
constexpr int kMostUnconfirmed = 3;

class Pipeline {
 public:
  Pipeline(const Fuzz& request, Subject& subject, Stage& stage, Trial& trial, Board& board)
      : request_(request),
        subject_(subject),
        stage_(stage),
        trial_(trial),
        board_(board),
        ledger_(request, board),
        supply_(subject, request, board.seeded) {}

  [[noreturn]] void run() {
    clear_suspects();
    run_singly(request_.singly);
    if (!ledger_.is_over()) run_batches();
    run_singly(UINT64_MAX);
    ledger_.finish();
  }

 private:
  struct Lane {
    Lane(const Subject& subject, Stage& stage) : batch(subject, stage) {}

    Batch batch;
    uint64_t number = 0;
    bool last = false;  // Whether there was nothing left to draw.
    bool launched = false;
  };

  /// Several rounds, since the timing may have to be right.
  void clear_suspects() {
    constexpr int kRounds = 16;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    for (int round = 0; round < kRounds && std::chrono::steady_clock::now() < deadline; ++round) {
      for (const Case& suspect : request_.suspects) {
        const Verdict verdict = trial_.run({with_other_timing(subject_.space(), suspect, round)});
        if (verdict.fatal || (round == 0 && !verdict.symptoms.empty())) ledger_.enter(verdict);
      }
    }
    board_.suspects_cleared = true;
  }

  /// The mutator learns from the launcher's comparisons only here, where they can be told from other cases'.
  void run_singly(uint64_t count) {
    supply_.seeded = board_.seeded;
    for (uint64_t turn = 0; turn < count && !ledger_.is_over(); ++turn) {
      const std::optional<Case> values = supply_.next();
      board_.seeded = supply_.seeded;
      if (!values) continue;
      const std::span input(reinterpret_cast<const uint8_t*>(values->data()), values->size() * sizeof(int64_t));
      ledger_.enter(run_input(input, subject_.space(), trial_, supply_.mutator, turn));
    }
  }

  void run_batches() {
    undrawn_ = ledger_.runs_left();
    most_lanes_ = omp_get_max_threads() + kMostBatchesInFlight;
    // A large case runs alone, and its reference then takes threads of its own.
    omp_set_max_active_levels(2);
#pragma omp parallel
    omp_get_thread_num() == 0 ? lead() : help();
  }

  void help() {
    omp_set_num_threads(1);
    std::unique_lock lock(mutex_);
    while (true) {
      ++idle_helpers_;
      has_job_.wait(lock, [&] { return done_ || !jobs_.empty(); });
      --idle_helpers_;
      if (done_) return;
      do_job(lock);
    }
  }

  /// Judges what a lane brought back, and fills it again. Called and returns with `lock` held.
  void do_job(std::unique_lock<std::mutex>& lock) {
    Lane& lane = *jobs_.front();
    jobs_.pop_front();
    lock.unlock();
    if (std::exchange(lane.launched, false)) {
      Tally tally = lane.batch.judge();
      const std::scoped_lock relock(mutex_);
      tallies_.emplace(lane.number, std::move(tally));
    }
    {
      const std::scoped_lock drawing(supply_mutex_);
      lane.number = drawn_++;
      lane.last = undrawn_ == 0 || ending_;
      // Reading past the end is the commoner fault.
      if (!lane.last)
        undrawn_ -= lane.batch.draw(supply_, undrawn_, lane.number % 4 == 3 ? Fence::kBefore : Fence::kAfter);
    }
    if (!lane.last) lane.batch.generate();
    lock.lock();
    ready_.emplace(lane.number, &lane);
    has_news_.notify_one();
  }

  void add_job(Lane& lane) {
    {
      const std::scoped_lock lock(mutex_);
      jobs_.push_back(&lane);
    }
    has_job_.notify_one();
  }

  void lead() {
    try {
      while (!ending_ || tallied_ < launched_) step();
    } catch (const Error&) {
      // Once a kernel has stopped the device, every call fails.
      if (const auto stop = stage_.arena.device.synchronize_all(); stop && !flying_.empty()) abandon(*stop);
      throw;
    }
    const std::scoped_lock lock(mutex_);
    done_ = true;
    has_job_.notify_all();
  }

  /// Does the most urgent thing that can be done.
  void step() {
    while (!flying_.empty() && flying_.front()->batch.marker.reached()) land();
    if (ledger_.is_over() || unconfirmed_ >= kMostUnconfirmed) ending_ = true;
    std::unique_lock lock(mutex_);
    const auto can_launch = [&] { return !ending_ && ready_.contains(launched_); };
    if (auto tally = tallies_.extract(tallied_)) {
      lock.unlock();
      settle(tally.mapped());
    } else if (can_launch() && flying_.size() < kMostBatchesInFlight) {
      Lane& lane = *ready_.extract(launched_).mapped();
      lock.unlock();
      launch(lane);
    } else if (!jobs_.empty() && idle_helpers_ == 0 && !can_launch()) {
      do_job(lock);
    } else if (!ending_ && lanes_.size() < most_lanes_ && !can_launch()) {
      lock.unlock();
      add_job(lanes_.emplace_back(subject_, stage_));
    } else if (!flying_.empty()) {
      lock.unlock();
      land();
    } else if (!ending_ || tallied_ < launched_) {
      has_news_.wait(lock);
    }
  }

  Board::Flight& flight_of(const Lane& lane) { return board_.flights[lane.number % kMostBatchesInFlight]; }

  void launch(Lane& lane) {
    if (lane.last) {
      ending_ = true;
      return;
    }
    ++launched_;
    lane.launched = true;
    flying_.push_back(&lane);
    if (const auto stop = lane.batch.launch(board_, flight_of(lane))) abandon(*stop);
  }

  /// Waits for the oldest batch in flight.
  void land() {
    Lane& lane = *flying_.front();
    if (!lane.batch.marker.wait()) throw cannot_check("cannot wait for the device");
    flying_.pop_front();
    flight_of(lane).cases = 0;
    board_.steps += 2;
    add_job(lane);
  }

  /// No case is named, since it may have been any of those on the board.
  void abandon(const Symptom& stop) {
    ledger_.enter({.state = Verdict::State::kOutside, .symptoms = {stop}, .fatal = true});
  }

  void settle(const Tally& tally) {
    ++tallied_;
    board_.checked += tally.passed;
    for (const std::string& reason : tally.refusals) ledger_.count_refusal(reason);
    while (!flying_.empty() && (!tally.suspects.empty() || !tally.singles.empty())) land();
    board_.seeded = tally.seeded;
    for (const Tally::Suspect& suspect : tally.suspects) confirm(suspect);
    for (const Case& values : tally.singles) {
      if (!ledger_.is_over()) ledger_.enter(trial_.run({values}));
    }
  }

  void confirm(const Tally::Suspect& suspect) {
    constexpr int kMostRuns = 200;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    // It is dropped uncounted, since batches have proved to say nothing about this target.
    if (unconfirmed_ >= kMostUnconfirmed) return;
    for (int runs = 1;; ++runs) {
      const Verdict verdict = trial_.run({with_other_timing(subject_.space(), suspect.values, runs - 1)});
      if (!verdict.symptoms.empty() || verdict.state != Verdict::State::kChecked) return ledger_.enter(verdict);
      if (runs < kMostRuns && std::chrono::steady_clock::now() < deadline) continue;
      ledger_.enter(verdict);
      std::string text = fmt::format("warning: {} went wrong in a batch ({}), but passed {} runs by itself",
                                     subject_.space().summarize(suspect.values), suspect.complaint, runs);
      if (++unconfirmed_ == kMostUnconfirmed) {
        text +=
            ". From there on cases ran one at a time: the launcher may not keep its work on op.stream, or may have "
            "a rare race";
      }
      return send(kSocketDescriptor, Note{text});
    }
  }

  const Fuzz& request_;
  Subject& subject_;
  Stage& stage_;
  Trial& trial_;
  Board& board_;

  // The main thread's own.
  Ledger ledger_;
  std::list<Lane> lanes_;
  size_t most_lanes_ = 0;
  std::deque<Lane*> flying_;
  uint64_t launched_ = 0;
  uint64_t tallied_ = 0;
  int unconfirmed_ = 0;
  std::atomic<bool> ending_ = false;  // Which the others read.

  std::mutex supply_mutex_;
  Supply supply_;
  uint64_t drawn_ = 0;
  uint64_t undrawn_ = 0;

  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_news_;
  std::deque<Lane*> jobs_;
  std::map<uint64_t, Lane*> ready_;
  std::map<uint64_t, Tally> tallies_;
  int idle_helpers_ = 0;
  bool done_ = false;
};

}  // namespace

void fuzz_in_batches(const Fuzz& request, Subject& subject, Stage& stage, Trial& trial, Board& board) {
  Pipeline(request, subject, stage, trial, board).run();
}

}  // namespace wavefuzz
