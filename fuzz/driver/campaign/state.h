// What a campaign keeps beside the entries. docs/campaigns.md lists the files.
//
// The entries alone say what fails: every start replays them. So a journal that is lost costs only time, and a history
// that is lost only makes known findings look new.
#pragma once

#include "fuzz/driver/config.h"
#include "fuzz/driver/exploration.h"
#include "reports/report.h"

namespace wavefuzz {

inline constexpr const char* kShardJournal = "shard.state";

/// In milliseconds since 1970.
int64_t time_now();

/// Where things lie in a corpus.
class Corpus {
 public:
  explicit Corpus(const std::filesystem::path& folder)
      : root((std::filesystem::absolute(folder) / "").lexically_normal().parent_path()) {}

  [[nodiscard]] std::filesystem::path state() const { return root / ".campaign"; }
  /// Holds a target's kept cases and its histories.
  [[nodiscard]] std::filesystem::path state(const std::string& target, bool built_in) const {
    return state() / target_folder(target, built_in);
  }
  /// An entry's path from the root, which is the same on every machine.
  [[nodiscard]] std::string name_of(const std::filesystem::path& entry) const { return entry.lexically_relative(root); }
  /// None if there is no such folder yet.
  [[nodiscard]] std::vector<std::filesystem::path> entries() const;
  /// Holds off other processes until it is closed, or its holder dies. Empty if it is taken and `wait` is false.
  [[nodiscard]] std::optional<Descriptor> lock(const std::string& name, bool wait) const;

  std::filesystem::path root;
};

/// What came of replaying an entry on one build.
struct Replayed {
  std::string kind;  ///< That the entry was saved for.
  Status failure = Status::kClean;
  std::string error;
};

/// What a campaign has done with one build of one target on one device.
struct Work {
  Result result;
  bool built_in = false;
  KeptCases kept;       ///< Its owner names the build. That is empty if there is none, since compiling failed.
  std::string library;  ///< A hash of it.
  std::map<std::string, Replayed> entries;
  bool replayed = false;  ///< Whether that holds all the target's entries.
  int turns = 0;
  double yield = 0;  ///< Discoveries a second, of late.
  /// The entries of its findings, for a merge that cannot see this machine's corpus.
  std::map<std::string, std::string> entry_texts;

  [[nodiscard]] std::filesystem::path history_path(const Corpus& corpus) const;
};

/// One run of a campaign, or of one shard, so far.
struct Journal {
  Shard shard;
  int shards = 1;
  std::string plan;       ///< The same for all shards of a campaign.
  std::string signature;  ///< The same only if another start can go on from here.
  uint64_t seed = 0;
  Acceptances accepted;
  std::vector<Work> work;
};

/// A finding of an earlier campaign.
struct Record {
  Finding finding;  ///< Its entry is a name in the corpus.
  std::string library;
  int64_t last_seen = 0;
  int64_t fixed = 0;           ///< When, if it is.
  std::vector<int64_t> quiet;  ///< When the campaigns that did not see it ended.
};

struct History {
  std::vector<Record> records;
  std::vector<Milestone> timeline;
};

/// These throw bad input. A history that is not there is empty.
Journal read_journal(const std::filesystem::path& path);
void write_journal(const std::filesystem::path& path, const Journal& journal);
History read_history(const std::filesystem::path& path);
void write_history(const std::filesystem::path& path, const History& history);

}  // namespace wavefuzz
