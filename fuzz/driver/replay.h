// Running entries again.
#pragma once

#include <map>

#include "fuzz/driver/catalog.h"
#include "fuzz/driver/examiner.h"

namespace wavefuzz {

/// The files among `paths`, and the entries in its folders at any depth.
std::vector<std::filesystem::path> find_entries(const std::vector<std::string>& paths);

class Replayer {
 public:
  struct Options {
    std::optional<std::string> target;  ///< In place of each entry's own.
    std::optional<Platform> platform;   ///< In place of each entry's own simulated device, or else the default.
    Arguments flags;
    bool black_box = false;
  };
  explicit Replayer(Options options) : options_(std::move(options)) {}

  /// Failures are in the result.
  Result replay(const std::filesystem::path& path);

 private:
  void replay(const Entry& entry, Result& result);
  void replay(const Entry& entry, const Setup& setup, Result& result);
  std::vector<const Setup*> find_targets(const Entry& entry, const Platform& platform);
  const std::vector<Setup>& prepared(TargetSpec spec, const Platform& platform);

  Options options_;
  std::map<std::tuple<std::string, Arguments, std::string>, std::variant<std::vector<Setup>, Error>>
      prepared_;  // By target, flags and device.
  std::map<const Setup*, Examiner> examiners_;
};

}  // namespace wavefuzz
