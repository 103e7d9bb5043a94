#include "fuzz/driver/campaign/merge.h"

#include <fmt/core.h>

#include "fuzz/driver/campaign/conclusion.h"
#include "fuzz/driver/replay.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

class Merger {
 public:
  Merger(const Corpus& corpus, std::optional<int> shards) : corpus_(corpus), shards_(shards) {}

  void read_shards(const fs::path& folder) {
    for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
      if (file.filename() != kShardJournal || !files_.insert(fs::canonical(file)).second) continue;
      Journal journal;
      if (attempt(file, [&] { journal = read_journal(file); })) add(file, std::move(journal));
    }
  }

  void copy_corpus(const Corpus& other) {
    if (fs::exists(corpus_.root) && fs::equivalent(other.root, corpus_.root)) return;
    for (const fs::path& file : other.entries()) attempt(file, [&] { keep(read_entry(file)); });
    if (!fs::is_directory(other.state())) return;
    for (const fs::path& file : fs::recursive_directory_iterator(other.state())) {
      const fs::path copy = corpus_.state() / file.lexically_relative(other.state());
      const bool wanted =
          file.extension() == kCasesExtension || file.extension() == ".history" || file.filename() == ".gitignore";
      if (wanted && !fs::exists(copy)) attempt(file, [&] { write_file(copy, read_file(file)); });
    }
  }

  Merged finish() {
    std::vector<Journal> journals;
    for (auto& [number, journal] : journals_) {
      for (Work& work : journal.work) attempt("", [&] { take_over(work); });
      journals.push_back(std::move(journal));
    }
    Report report = shards_ ? conclude(std::move(journals), *shards_, corpus_, corpus_.entries()) : Report();
    std::ranges::move(errors_, std::back_inserter(report.results));
    return {std::move(report), new_entries_};
  }

 private:
  bool attempt(const fs::path& file, const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      errors_.emplace_back(Result{.entry = file}).fail(error);
      return false;
    }
  }

  void add(const fs::path& file, Journal journal) {
    const int number = journal.shard.number;
    if (!shards_) shards_ = std::min(journal.shards, kMostShards);
    if (journal.shards != *shards_ || number < 1 || number > *shards_)
      throw bad_input(
          fmt::format("{} is shard {} of {}, not one of {}", file.string(), number, journal.shards, *shards_));
    if (!journals_.empty() && journals_.begin()->second.plan != journal.plan)
      throw bad_input(fmt::format("{} is of a campaign with other targets than the shards before it", file.string()));
    if (!journals_.emplace(number, std::move(journal)).second)
      throw bad_input(fmt::format("{} is shard {} a second time", file.string(), number));
  }

  fs::path keep(const Entry& entry) {
    if (fs::exists(entry_path(entry, corpus_.root))) return entry_path(entry, corpus_.root);
    ++new_entries_;
    return save_entry(entry, corpus_.root);
  }

  /// The shard may have had a corpus of its own, somewhere else.
  void take_over(Work& work) {
    for (const auto& [name, text] : work.entry_texts) {
      const fs::path path = fs::exists(corpus_.root / name) ? corpus_.root / name : keep(parse_entry(text));
      for (Finding& finding : work.result.findings) {
        if (finding.entry.ends_with("/" + name)) finding.entry = path;
      }
    }
    if (!work.result.timeline.empty()) work.kept.save(corpus_.state(work.result.target, work.built_in));
  }

  const Corpus& corpus_;
  std::optional<int> shards_;
  std::set<fs::path> files_;
  std::map<int, Journal> journals_;
  std::vector<Result> errors_;
  size_t new_entries_ = 0;
};

}  // namespace

Merged merge(const std::vector<std::string>& folders, const Corpus& corpus, std::optional<int> shards) {
  Merger merger(corpus, shards);
  for (const std::string& folder : folders) merger.read_shards(folder);
  for (const std::string& folder : folders) merger.copy_corpus(Corpus(folder));
  return merger.finish();
}

}  // namespace wavefuzz
