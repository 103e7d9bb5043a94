#include "fuzz/driver/campaign/job.h"

#include "fuzz/driver/illustration.h"
#include "fuzz/driver/interruption.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

/// How often a case is run again to see whether it always does the same.
constexpr int kRepeats = 4;
constexpr int kRepeatsOnHardware = 10;

bool shows(const Rerun& outcome, const Finding& finding) {
  return std::ranges::count(outcome.findings, finding.id, &Finding::id) > 0;
}

}  // namespace

void Job::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (worse(error.status, work_.result.failure) != work_.result.failure) work_.result.fail(error);
  }
}

void Job::recall() {
  Result& result = work_.result;
  attempt([&] {
    History history = read_history(work_.history_path(corpus_));
    for (const Record& record : history.records) {
      const Finding& finding = record.finding;
      if (record.fixed == 0) open_kinds_.insert(finding.symptom.kind);
      if (record.library == work_.library) conditions_[{finding.id, finding.smallest}] = finding.conditions;
    }
    if (work_.turns == 0) result.timeline = std::move(history.timeline);
  });
  for (const Finding& finding : result.findings) conditions_[{finding.id, finding.smallest}] = finding.conditions;
  // One that shows only now and then might not do so again in this start.
  std::erase_if(result.findings, [](const Finding& finding) { return finding.standing != Standing::kFlaky; });
  for (size_t i = 0; i < result.findings.size(); ++i) result.findings[i].cause = i;
  ranks_.resize(result.findings.size());
  work_.entries.clear();
  work_.replayed = false;
  attempt([&] { work_.kept.load(corpus_.state(setup_.name, setup_.built_in)); });
  carried_.kept = work_.kept.in(space_);
  add_reach(result.coverage, carried_.reach);
}

void Job::replay(std::span<const fs::path> entries) {
  Examiner examiner(setup_);
  failed_ = true;
  attempt([&] {
    space_ = despite_kills([&] { return examiner.opened().space; });
    failed_ = false;
  });
  if (failed_) return;
  recall();
  for (const fs::path& path : entries) {
    if (interrupted != 0) return;
    replay(examiner, path);
  }
  work_.replayed = true;
  study(examiner);
}

void Job::replay(Examiner& examiner, const fs::path& path) {
  Replayed& replayed = work_.entries[corpus_.name_of(path)];
  try {
    const Entry entry = read_entry(path);
    replayed.kind = entry.finding.kind;
    Rerun outcome = rerun(examiner, setup_, entry);
    // One pass is too little to call a finding fixed.
    bool passed = false;
    for (int i = 0; i < kRepeats && outcome.findings.empty() && open_kinds_.contains(replayed.kind); ++i) {
      passed = true;
      outcome = rerun(examiner, setup_, entry, {.insist = false});
    }
    std::vector<Finding>& findings = work_.result.findings;
    std::optional<size_t> first;
    for (Finding& finding : outcome.findings) {
      const bool is_own = finding.symptom.kind == entry.finding.kind;
      // A companion is left for the search, which gives it a smallest case of its own.
      if (is_own && std::ranges::count(carried_.known, finding.symptom.key()) == 0)
        carried_.known.push_back(finding.symptom.key());
      finding.entry = path;
      if (passed) finding.standing = Standing::kFlaky;
      const Rank rank{!is_own, finding.symptom.site != entry.finding.site, outcome.size};
      const size_t index = add(std::move(finding), rank);
      if (!first) first = index;
      const auto [kept, dropped] = std::minmax({findings[*first].cause, findings[index].cause});
      for (Finding& other : findings) other.cause = other.cause == dropped ? kept : other.cause;
    }
  } catch (const Error& error) {
    replayed.failure = error.status;
    replayed.error = error.what();
  }
}

size_t Job::add(Finding finding, Rank rank) {
  std::vector<Finding>& findings = work_.result.findings;
  const size_t index = std::ranges::find(findings, finding.id, &Finding::id) - findings.begin();
  if (index < findings.size() && ranks_[index] <= rank) return index;
  finding.cause = index < findings.size() ? findings[index].cause : index;
  findings.resize(std::max(findings.size(), index + 1));
  ranks_.resize(findings.size());
  findings[index] = std::move(finding);
  ranks_[index] = rank;
  unstudied_.insert(index);
  return index;
}

void Job::adopt(Examiner& examiner, Finding found) {
  conditions_[{found.id, found.smallest}] = found.conditions;
  if (!found.entry.empty()) replay(examiner, found.entry);
  const bool repeated = std::ranges::count(work_.result.findings, found.id, &Finding::id) > 0;
  // The executor finds a kernel's own hangs by counting, so there a stall that does not repeat is a busy machine's.
  const bool is_stall = !setup_.on_hardware() && may_be_the_machine(found.symptom);
  if (!repeated && (is_stall || was_killed(found.symptom.message))) return;
  carried_.known.push_back(found.symptom.key());
  if (repeated) return;
  if (!found.entry.empty()) found.standing = Standing::kFlaky;
  add(std::move(found), {});
}

void Job::study(Examiner& examiner) {
  for (const size_t index : std::exchange(unstudied_, {})) {
    Finding& finding = work_.result.findings[index];
    finding.conditions = conditions_[{finding.id, finding.smallest}];
    if (finding.entry.empty()) continue;
    attempt([&] {
      const Entry entry = read_entry(finding.entry);
      work_.entry_texts[corpus_.name_of(finding.entry)] = format_entry(entry);
      int repeats = setup_.on_hardware() ? kRepeatsOnHardware : kRepeats;
      if (may_be_the_machine(finding.symptom)) repeats = 0;
      for (; repeats > 0 && interrupted == 0 && finding.standing != Standing::kFlaky; --repeats) {
        if (!shows(rerun(examiner, setup_, entry, {.insist = false}), finding)) finding.standing = Standing::kFlaky;
      }
    });
    if (illustrated_ && interrupted == 0) illustrate(finding, examiner);
  }
}

void Job::add_turn(Result turn, uint64_t earlier_discoveries) {
  Result& result = work_.result;
  result.cases += turn.cases;
  result.refused += turn.refused;
  result.seconds += turn.seconds;
  result.coverage = std::move(turn.coverage);
  result.timeline = std::move(turn.timeline);
  if (turn.cases + turn.refused > 0) result.notes = std::move(turn.notes);
  if (!result.timeline.empty() && turn.seconds > 0) {
    const double yield = static_cast<double>(result.timeline.back().discoveries - earlier_discoveries) / turn.seconds;
    work_.yield = work_.turns == 0 ? yield : (work_.yield + 3 * yield) / 4;
  }
  ++work_.turns;
  if (turn.failure == Status::kClean || turn.cases > 0) kills_ = 0;
  if (turn.failure == Status::kClean || (was_killed(turn.error) && ++kills_ < 4)) return;
  // A turn may be too short for any case, and that is no failure of a target that has had others.
  if (turn.error == "no case ran" && result.cases > 0) return;
  failed_ = true;
  attempt([&] { throw Error(turn.failure, turn.error); });
}

void Job::take_turn(const Budget& budget, const Progress& progress) {
  const std::vector<Milestone>& timeline = work_.result.timeline;
  const uint64_t discoveries = timeline.empty() ? 0 : timeline.back().discoveries;
  Result turn;
  failed_ = true;
  attempt([&] {
    turn = explore(setup_, budget, corpus_.root, progress, carried_, timeline);
    failed_ = false;
  });
  if (failed_) return;
  Examiner examiner(setup_);
  for (Finding& found : turn.findings) adopt(examiner, std::move(found));
  study(examiner);
  add_turn(std::move(turn), discoveries);
  if (setup_.on_hardware()) return;
  work_.kept.assign(carried_.kept, space_);
  attempt([&] { work_.kept.save(corpus_.state(setup_.name, setup_.built_in)); });
}

double Job::warm_up_seconds() const {
  const Result& result = work_.result;
  return static_cast<double>(carried_.kept.size()) * result.seconds /
         static_cast<double>(std::max<uint64_t>(result.cases + result.refused, 1));
}

}  // namespace wavefuzz
