#include "fuzz/driver/campaign/standing.h"

#include <fmt/core.h>

namespace wavefuzz {
namespace {

enum class Proof : uint8_t { kPasses, kUnchecked, kGone };

/// What the corpus says of a finding that did not show. Pruning may have left another entry in place of its own.
Proof proof_of_fix(const Work& work, const Finding& finding) {
  if (!work.replayed) return Proof::kUnchecked;
  if (const auto own = work.entries.find(finding.entry); own != work.entries.end())
    return own->second.failure == Status::kClean ? Proof::kPasses : Proof::kUnchecked;
  Proof proof = Proof::kGone;
  for (const auto& [name, replayed] : work.entries) {
    if (replayed.kind != finding.symptom.kind) continue;
    if (replayed.failure != Status::kClean) return Proof::kUnchecked;
    proof = Proof::kPasses;
  }
  return proof;
}

void note_sighting(Finding& finding, Record& record, int64_t started, int64_t now) {
  const bool was_open = record.last_seen != 0 && (record.fixed == 0 || record.fixed >= started);
  finding.first_seen = was_open ? record.finding.first_seen : now;
  const bool was_quiet = was_open && !record.quiet.empty() && record.finding.standing == Standing::kFlaky;
  if (was_quiet) finding.standing = Standing::kFlaky;
  if (finding.standing != Standing::kFlaky)
    finding.standing = finding.first_seen >= started ? Standing::kNew : Standing::kKnown;
  record = {.finding = finding, .last_seen = now};
  record.finding.exhibits = {finding.exhibits.excerpt};
}

/// False if the record is of no more use.
bool note_absence(Work& work, Record& record, const Corpus& corpus, int64_t started, int64_t now) {
  const Finding& old = record.finding;
  Result& result = work.result;
  const Proof proof = proof_of_fix(work, old);
  if (proof == Proof::kUnchecked) return true;
  if (proof == Proof::kGone) {
    result.notes.push_back(fmt::format("{} is forgotten, since its entry has left the corpus", old.id));
    return false;
  }
  // Its own line was edited, and it still fails there.
  for (const Finding& finding : result.findings) {
    if (finding.first_seen < started || finding.symptom.kind != old.symptom.kind || finding.params != old.params)
      continue;
    result.notes.push_back(fmt::format("{} is not fixed: its case now gives {}", old.id, finding.id));
    return false;
  }
  if (record.quiet.empty() || record.quiet.back() < started) record.quiet.push_back(now);
  if (record.fixed == 0 && (old.standing != Standing::kFlaky || record.quiet.size() >= kQuietCampaigns))
    record.fixed = now;
  Finding& absent = result.absent.emplace_back(old);
  absent.standing = record.fixed != 0 ? Standing::kFixed : Standing::kFlaky;
  absent.entry = corpus.root / old.entry;
  return true;
}

}  // namespace

void compare_with_history(Work& work, History& history, const Corpus& corpus, int64_t started, int64_t now) {
  std::map<std::string, Record> records;
  for (Record& record : history.records) {
    const std::string id = record.finding.id;
    // One that an earlier campaign found fixed is new if it comes back.
    if (record.fixed == 0 || record.fixed >= started) records[id] = std::move(record);
  }
  for (Finding& finding : work.result.findings) {
    Record& record = records[finding.id];
    note_sighting(finding, record, started, now);
    record.finding.entry = corpus.name_of(finding.entry);
    record.library = work.library;
  }
  history.records.clear();
  for (auto& [id, record] : records) {
    // Another campaign may have seen it since this one replayed the corpus.
    if (record.last_seen >= started || note_absence(work, record, corpus, started, now))
      history.records.push_back(std::move(record));
  }
  if (work.turns > 0) history.timeline = work.result.timeline;
}

}  // namespace wavefuzz
