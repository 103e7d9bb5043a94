// Keeping a corpus small.
#pragma once

#include "fuzz/driver/replay.h"

namespace wavefuzz {

/// Shrinks the entry's case as fuzzing would, and saves that in the corpus. Throws "cannot check" if it passes.
Result minimize(Replayer& replayer, const Entry& entry, const std::filesystem::path& corpus);

/// An entry is needless if it still fails as it was saved for, and smaller ones show all that it does. One that passes
/// guards against a bug's return, and is never needless.
class Pruner {
 public:
  /// Throws if the entry cannot be checked.
  void consider(Replayer& replayer, const std::filesystem::path& path);
  [[nodiscard]] std::vector<std::filesystem::path> needless() const;

 private:
  /// A finding on a build, and whether it is of the entry's own kind.
  using Sighting = std::tuple<const Replayer::Home*, std::string, bool>;

  std::map<std::pair<double, std::filesystem::path>, std::vector<Sighting>> failing_;  // The smallest first.
  std::set<std::filesystem::path> considered_;
};

/// What writers that were killed have left in a folder.
std::vector<std::filesystem::path> stale_drafts(const std::filesystem::path& folder);

}  // namespace wavefuzz
