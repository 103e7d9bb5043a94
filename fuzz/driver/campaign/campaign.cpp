#include "fuzz/driver/campaign/campaign.h"

#include <fmt/format.h>

#include <random>

#include "fuzz/driver/campaign/conclusion.h"
#include "fuzz/driver/campaign/job.h"
#include "fuzz/driver/campaign/sharing.h"
#include "fuzz/driver/identity.h"
#include "fuzz/driver/interruption.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// Leaves out folders, which differ from machine to machine.
std::string describe(const Unit& unit) {
  return fs::path(unit.spec.text).filename().string() + " " + (unit.platform ? unit.platform->name() : "");
}

class Campaign {
 public:
  Campaign(const Plan& plan, const Progress& progress) : plan_(plan), progress_(progress), corpus_(plan.corpus) {}

  Report run() {
    open_journal();
    const std::vector<fs::path> entries = corpus_.entries();
    if (build()) {
      mark_ = Clock::now();
      replay(entries);
      fuzz();
    }
    return conclude(entries);
  }

 private:
  /// Trouble with the campaign's own files fails the run, but does not stop it.
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      if (trouble_.failure == Status::kClean) trouble_.fail(error);
    }
  }

  void open_journal() {
    const auto [number, shards] = plan_.shard.value_or(std::pair(1, 1));
    std::string units;
    for (const Unit& unit : plan_.units) units += describe(unit) + "\n";
    journal_ = {.shard = {number, Shard::State::kUnfinished, 1, time_now()},
                .shards = shards,
                .plan = short_hash(units),
                .seed = plan_.seed.value_or(std::random_device()() % 1'000'000),
                .accepted = plan_.accepted};
    attempt([&] {
      if (plan_.shard) path_ = plan_.out / kShardJournal;
      // Campaigns that run at once each take a journal of their own.
      for (int slot = 0; path_.empty(); ++slot) {
        const std::string name = fmt::format("{}-{}", journal_.plan, slot);
        if (auto lock = corpus_.lock(name, false)) {
          lock_.emplace(std::move(*lock));
          path_ = corpus_.state() / (name + ".state");
        }
      }
      Journal earlier = fs::exists(path_) ? read_journal(path_) : Journal();
      if (earlier.shard.state == Shard::State::kUnfinished && earlier.plan == journal_.plan) {
        ++earlier.shard.starts;
        earlier_ = std::move(earlier);
      }
      write_journal(path_, earlier_ ? *earlier_ : journal_);
    });
  }

  /// One target that does not build, or one absent GPU, must not cost the others their night.
  std::vector<Setup> prepare(const Unit& unit) {
    try {
      Setup base = plan_.base;
      base.platform = unit.platform ? *unit.platform : default_platform(unit.spec);
      return despite_kills([&] { return prepare_targets(unit.spec, base); });
    } catch (const Error& error) {
      journal_.work.push_back({{unit.spec.text, unit.platform ? unit.platform->name() : ""}});
      journal_.work.back().result.fail(error);
      return {};
    }
  }

  /// False if it was interrupted.
  bool build() {
    std::map<size_t, Setup> setups;  // By their work.
    std::string signature =
        fmt::format("{} {} {} {} {}/{}", plan_.seconds.value_or(-1), plan_.runs.value_or(UINT64_MAX),
                    plan_.seed.value_or(UINT64_MAX), plan_.first_only, journal_.shard.number, journal_.shards);
    for (const size_t index : deal(plan_.units.size(), journal_.shard.number, journal_.shards)) {
      const Unit& unit = plan_.units[index];
      const auto variant = std::ranges::count(std::span(plan_.units).first(index), describe(unit), describe);
      for (Setup& setup : prepare(unit)) {
        Work& work = journal_.work.emplace_back(Work{{setup.name, setup.platform.name()}, setup.built_in});
        work.result.replay_options = replay_options(unit.spec, setup);
        work.kept.owner = build_name(unit.spec, setup, static_cast<int>(variant));
        work.library = short_hash(read_file(setup.library));
        signature += fmt::format(" {} {} {}", journal_.work.size(), work.kept.owner, work.library);
        setups.emplace(journal_.work.size() - 1, std::move(setup));
      }
      if (interrupted == 0) continue;
      // The signal reached the compiler too, so its failures mean nothing.
      journal_.work.clear();
      path_.clear();
      return false;
    }
    journal_.signature = short_hash(signature);
    resume();
    for (auto& [index, setup] : setups)
      jobs_.emplace_back(std::move(setup), journal_.work[index], corpus_, !plan_.out.empty());
    return true;
  }

  void resume() {
    if (!earlier_) return;
    // A start that ended while it compiled has no signature, and nothing to go on from.
    if (earlier_->signature.empty()) journal_.shard.starts = earlier_->shard.starts;
    if (earlier_->signature == journal_.signature) {
      journal_.shard = earlier_->shard;
      journal_.seed = earlier_->seed;
      for (size_t i = 0; i < std::min(journal_.work.size(), earlier_->work.size()); ++i) {
        Work& work = journal_.work[i];
        if (work.kept.owner.empty()) continue;
        work = std::move(earlier_->work[i]);
        work.result.fail({Status::kClean, ""});
      }
    }
    earlier_.reset();
  }

  void replay(std::span<const fs::path> entries) {
    std::map<std::pair<std::string, bool>, std::vector<fs::path>> by_target;
    for (const fs::path& path : entries) {
      try {
        const Entry entry = read_entry(path);
        by_target[{entry.target, entry.built_in}].push_back(path);
      } catch (const Error&) {
        // The conclusion names each entry that nothing has replayed.
        continue;
      }
    }
    for (Job& job : jobs_) {
      if (interrupted == 0) job.replay(by_target[{job.setup().name, job.setup().built_in}]);
    }
    checkpoint();
  }

  [[nodiscard]] uint64_t runs_left(const Job& job) const {
    const uint64_t most = plan_.runs.value_or(UINT64_MAX);
    return most - std::min(most, job.work().result.cases + job.work().result.refused);
  }

  /// Each target has its first turn, however long replaying and shrinking have taken.
  Job* next_job(bool has_time) {
    std::vector<Job*> waiting;
    std::vector<Claim> claims;
    for (Job& job : jobs_) {
      const Work& work = job.work();
      if (job.has_failed() || (plan_.first_only && !work.result.findings.empty())) continue;
      if (work.turns == 0) return &job;
      if (!has_time || runs_left(job) == 0) continue;
      waiting.push_back(&job);
      claims.push_back({work.result.seconds, job.setup().on_hardware() ? std::nullopt : std::optional(work.yield)});
    }
    return waiting.empty() ? nullptr : waiting[next_turn(claims)];
  }

  void fuzz() {
    const auto targets = static_cast<double>(jobs_.size());
    const bool timed = plan_.seconds || !plan_.runs;
    const double total = plan_.seconds.value_or(timed ? kDefaultSeconds * targets : kMostSeconds);
    const double share = total / targets;
    // Each turn starts a worker, and a kill costs the coverage of the turn that is under way.
    const double usual = timed ? std::clamp(share / 8, std::min(share, 3.0), 60.0) : share;
    while (interrupted == 0) {
      const double left = total - journal_.shard.seconds;
      Job* job = next_job(left > std::min(usual / 4, 0.5));
      if (job == nullptr) {
        journal_.shard.state = Shard::State::kFinished;
        return;
      }
      const int turn = job->work().turns;
      const double seconds = turn == 0 ? usual : std::min({std::max(usual, 8 * job->warm_up_seconds()), share, left});
      // Shards that have the same target must not try the same cases.
      const uint64_t stream = (journal_.shard.number - 1) / plan_.units.size() * 1'000'003 + turn;
      job->take_turn({seconds, runs_left(*job), journal_.seed + stream * 1'000'003, plan_.first_only}, progress_);
      checkpoint();
    }
  }

  void checkpoint() {
    journal_.shard.seconds += std::chrono::duration<double>(Clock::now() - mark_).count();
    mark_ = Clock::now();
    journal_.shard.cases = 0;
    for (const Work& work : journal_.work) journal_.shard.cases += work.result.cases;
    if (!path_.empty()) attempt([&] { write_journal(path_, journal_); });
  }

  Report conclude(std::span<const fs::path> entries) {
    for (Work& work : journal_.work) {
      if (work.turns > 0 && !plan_.seed) work.result.notes.push_back(fmt::format("--seed {}", journal_.seed));
    }
    const bool finished = journal_.shard.state == Shard::State::kFinished;
    if (finished && trouble_.failure != Status::kClean) journal_.work.push_back({std::exchange(trouble_, {})});
    if (finished && plan_.shard) checkpoint();
    Report report = plan_.shard ? preview(journal_, corpus_) : wavefuzz::conclude({journal_}, 1, corpus_, entries);
    std::error_code ignored;
    if (finished && !plan_.shard) fs::remove(path_, ignored);
    if (trouble_.failure != Status::kClean) report.results.push_back(trouble_);
    return report;
  }

  const Plan& plan_;
  const Progress& progress_;
  Corpus corpus_;
  std::optional<Descriptor> lock_;
  fs::path path_;  // Of the journal, if one can be kept.
  Journal journal_;
  std::optional<Journal> earlier_;
  std::vector<Job> jobs_;
  Clock::time_point mark_;  // Up to which the journal has counted the time.
  Result trouble_;
};

}  // namespace

Report run_campaign(const Plan& plan, const Progress& progress) { return Campaign(plan, progress).run(); }

}  // namespace wavefuzz
