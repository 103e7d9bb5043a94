// Running entries again.
#pragma once

#include <map>
#include <set>

#include "fuzz/driver/config.h"
#include "fuzz/driver/examiner.h"

namespace wavefuzz {

/// The files among `paths`, and the entries in its folders at any depth. Hidden folders and reports hold none.
std::vector<std::filesystem::path> find_entries(const std::vector<std::string>& paths);

/// What `replay` needs beside an entry of this target.
std::vector<std::string> replay_options(const TargetSpec& spec, const Setup& setup);

/// Whether a worker was killed from outside, as by the kernel when memory runs out. That says nothing of the target.
bool was_killed(const std::string& error);

/// Calls `work` again, a few times, if it throws because its worker was killed.
template <class Work>
auto despite_kills(Work work) {
  for (int attempt = 1;; ++attempt) {
    try {
      return work();
    } catch (const Error& error) {
      if (attempt == 4 || !was_killed(error.what())) throw;
    }
  }
}

/// What an entry's case did.
struct Rerun {
  std::vector<Finding> findings;  ///< Those of the entry's kind first. They do not name the entry.
  Case values;
  double size = 0;  ///< Orders the cases of a target.
  double seconds = 0;
};

struct RerunOptions {
  bool other_target = false;
  bool insist = true;  ///< On a GPU, repeats a case that passes.
};

/// Throws if the case could not be checked.
Rerun rerun(Examiner& examiner, const Setup& setup, const Entry& entry, RerunOptions options = {});

/// Finds entries' targets, and keeps their workers.
class Replayer {
 public:
  struct Options {
    std::optional<std::string> target;  ///< In place of each entry's own.
    std::optional<Platform> platform;   ///< In place of each entry's own simulated device, or else the default.
    Arguments flags;
    bool black_box = false;
    bool illustrated = false;
  };
  /// A build of an entry's target.
  struct Home {
    TargetSpec spec;
    Setup setup;
  };

  /// Reads ./wavefuzz.toml, unless the options name a target. Throws bad input.
  explicit Replayer(Options options);

  /// Failures are in the result.
  Result replay(const std::filesystem::path& path);
  /// On each build of its target in turn, until it fails on one. Returns that or the last.
  std::pair<const Home*, Rerun> run(const Entry& entry);
  Examiner& examiner(const Home& home);

 private:
  std::vector<const Home*> find_homes(const Entry& entry, const Platform& platform);
  const std::vector<Home>& prepared(TargetSpec spec, const Platform& platform);

  Options options_;
  Config config_;
  std::map<std::string, std::filesystem::path> built_in_ = built_in_targets();
  std::map<std::tuple<std::string, Arguments, std::string>, std::variant<std::vector<Home>, Error>>
      prepared_;  // By target, flags and device.
  std::map<const Home*, Examiner> examiners_;
  std::set<std::string> illustrated_;
};

}  // namespace wavefuzz
