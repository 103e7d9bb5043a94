#include "fuzz/driver/campaign/state.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "fuzz/driver/replay.h"
#include "reports/files.h"
#include "reports/saved.h"

namespace wavefuzz {

namespace fs = std::filesystem;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeptCases, owner, lines, replaces)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replayed, kind, failure, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Work, result, built_in, kept, library, entries, replayed, turns, yield, entry_texts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Journal, shard, shards, plan, signature, seed, accepted, work)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, finding, library, last_seen, fixed, quiet)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(History, records, timeline)

int64_t time_now() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1); }

std::vector<fs::path> Corpus::entries() const {
  return fs::is_directory(root) ? find_entries({root}) : std::vector<fs::path>();
}

std::optional<Descriptor> Corpus::lock(const std::string& name, bool wait) const {
  // Entries belong under version control, and all this does not.
  if (!fs::exists(state() / ".gitignore")) write_file(state() / ".gitignore", "*\n");
  const fs::path path = state() / (name + ".lock");
  const auto failure = [&] {
    return bad_input(fmt::format("cannot lock {}: {}", path.string(), std::strerror(errno)));
  };
  const int number = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (number < 0) throw failure();
  Descriptor file(number);
  if (TEMP_FAILURE_RETRY(flock(number, LOCK_EX | (wait ? 0 : LOCK_NB))) == 0) return file;
  if (errno != EWOULDBLOCK) throw failure();
  return std::nullopt;
}

fs::path Work::history_path(const Corpus& corpus) const {
  return corpus.state(result.target, built_in) / (target_folder(kept.owner, false) += ".history");
}

Journal read_journal(const fs::path& path) {
  Journal journal;
  read_saved(path, [&](const nlohmann::json& json) { json.get_to(journal); });
  return journal;
}

void write_journal(const fs::path& path, const Journal& journal) { write_file(path, format_saved(journal)); }

History read_history(const fs::path& path) {
  History history;
  if (fs::exists(path)) read_saved(path, [&](const nlohmann::json& json) { json.get_to(history); });
  return history;
}

void write_history(const fs::path& path, const History& history) { write_file(path, format_saved(history)); }

}  // namespace wavefuzz
