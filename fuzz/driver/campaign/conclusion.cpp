#include "fuzz/driver/campaign/conclusion.h"

#include <fmt/core.h>

#include "fuzz/driver/campaign/standing.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

void join_findings(std::vector<Finding>& findings, std::vector<Finding> others) {
  std::map<size_t, size_t> causes;
  std::erase_if(others, [&](const Finding& other) {
    const auto same = std::ranges::find(findings, other.id, &Finding::id);
    if (same == findings.end()) return false;
    causes[other.cause] = same->cause;
    if (other.standing == Standing::kFlaky) same->standing = Standing::kFlaky;
    return true;
  });
  for (Finding& other : others) {
    other.cause = causes.try_emplace(other.cause, findings.size()).first->second;
    findings.push_back(std::move(other));
  }
}

void join_coverage(std::vector<FileCoverage>& files, const std::vector<FileCoverage>& others) {
  for (const FileCoverage& other : others) {
    const auto same = std::ranges::find(files, other.file, &FileCoverage::file);
    if (same == files.end()) {
      files.push_back(other);
      continue;
    }
    std::set<uint32_t> reached(same->reached.begin(), same->reached.end());
    reached.insert(other.reached.begin(), other.reached.end());
    same->reached.assign(reached.begin(), reached.end());
    same->missed.insert(other.missed.begin(), other.missed.end());
    std::erase_if(same->missed, [&](const auto& line) { return reached.contains(line.first); });
  }
}

/// Of two shards that had the same target.
void join(Work& work, Work other) {
  Result& result = work.result;
  if (count_lines(other.result) > count_lines(result) || work.turns == 0) {
    result.notes = std::move(other.result.notes);
    result.timeline = std::move(other.result.timeline);
  }
  result.cases += other.result.cases;
  result.refused += other.result.refused;
  result.seconds += other.result.seconds;
  join_findings(result.findings, std::move(other.result.findings));
  join_coverage(result.coverage, other.result.coverage);
  if (result.failure == Status::kClean) result.fail({other.result.failure, other.result.error});
  work.entries.merge(other.entries);
  work.replayed |= other.replayed;
  work.turns += other.turns;
}

std::vector<Work> joined_work(std::span<Journal> journals) {
  std::vector<Work> all;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> places;
  for (Journal& journal : journals) {
    for (Work& work : journal.work) {
      accept(work.result.findings, journal.accepted);
      const auto [place, added] =
          places.try_emplace({work.result.target, work.result.device, work.kept.owner}, all.size());
      if (added) {
        all.push_back(std::move(work));
      } else {
        join(all[place->second], std::move(work));
      }
    }
  }
  return all;
}

void add_standings(Work& work, const Corpus& corpus, int64_t started, bool keep) {
  if (work.kept.owner.empty()) return;
  History history;
  bool compared = false;
  const auto compare = [&] {
    if (!std::exchange(compared, true))
      compare_with_history(work, history, corpus, started, std::max(time_now(), started));
  };
  try {
    const auto lock = keep ? corpus.lock("history", true) : std::nullopt;
    history = read_history(work.history_path(corpus));
    compare();
    if (keep) write_history(work.history_path(corpus), history);
  } catch (const Error& error) {
    compare();
    work.result.fail(error);
  }
}

Result failure(const std::string& target, const fs::path& entry, const Error& error) {
  Result result{.target = target, .entry = entry};
  result.fail(error);
  return result;
}

/// An entry is checked if any build of its target could run it: builds and devices differ in their domains.
void add_unchecked_entries(Report& report, std::span<const Work> all, const Corpus& corpus,
                           std::span<const fs::path> entries, bool complete) {
  std::map<std::string, std::pair<const Work*, const Replayed*>> outcomes;
  for (const Work& work : all) {
    for (const auto& [name, replayed] : work.entries) {
      if (!outcomes.contains(name) || replayed.failure == Status::kClean) outcomes[name] = {&work, &replayed};
    }
  }
  for (const fs::path& path : entries) {
    if (!fs::exists(path)) continue;
    if (const auto found = outcomes.find(corpus.name_of(path)); found != outcomes.end()) {
      const auto [work, replayed] = found->second;
      if (replayed->failure != Status::kClean)
        report.results.push_back(failure(work->result.target, path, {replayed->failure, replayed->error}));
      continue;
    }
    try {
      const Entry entry = read_entry(path);
      const auto is_its_target = [&](const Work& work) {
        return work.result.target == entry.target && work.built_in == entry.built_in;
      };
      // A target that is there has either failed, and said so, or started before the entry was saved.
      if (complete && std::ranges::none_of(all, is_its_target)) {
        report.results.push_back(
            failure(entry.target, path,
                    cannot_check(fmt::format("its target {} is not in the campaign, or did not build", entry.target))));
      }
    } catch (const Error& error) {
      report.results.push_back(failure("", path, error));
    }
  }
}

void note_unused_acceptances(Report& report, Acceptances accepted) {
  for (const Item& item : distinct_findings(report)) {
    if (item.standing != Standing::kFixed) accepted.erase(item.finding->id);
  }
  Result result{kConfigName};
  for (const auto& [id, reason] : accepted) result.notes.push_back(id + " is accepted, but there is no such finding");
  if (!result.notes.empty()) report.results.push_back(std::move(result));
}

Error interruption() { return cannot_check("the campaign was interrupted; the same command goes on with it"); }

}  // namespace

Report conclude(std::vector<Journal> journals, int shards, const Corpus& corpus, std::span<const fs::path> entries) {
  Report report;
  for (int number = 1; number <= shards; ++number) report.shards.push_back({number});
  int64_t started = time_now();
  for (const Journal& journal : journals) {
    report.shards.at(journal.shard.number - 1) = journal.shard;
    started = std::min(started, journal.shard.started);
  }
  std::vector<Work> all = joined_work(journals);
  for (Work& work : all) {
    add_standings(work, corpus, started, true);
    report.results.push_back(work.result);
  }
  bool complete = true;
  for (const Shard& shard : report.shards) {
    if (shard.state == Shard::State::kFinished) continue;
    complete = false;
    const Error error = cannot_check(fmt::format("shard {} of {} is {}", shard.number, shards, describe(shard)));
    report.results.push_back(failure("", "", shards == 1 && !journals.empty() ? interruption() : error));
  }
  add_unchecked_entries(report, all, corpus, entries, complete);
  if (complete) note_unused_acceptances(report, journals[0].accepted);
  return report;
}

Report preview(Journal journal, const Corpus& corpus) {
  Report report{.shards = {journal.shard}};
  for (Work& work : joined_work({&journal, 1})) {
    add_standings(work, corpus, journal.shard.started, false);
    report.results.push_back(std::move(work.result));
  }
  if (journal.shard.state != Shard::State::kFinished) report.results.push_back(failure("", "", interruption()));
  return report;
}

}  // namespace wavefuzz
