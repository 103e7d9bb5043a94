// wavefuzz.toml, which lists a project's targets and says how its campaign runs.
#pragma once

#include "fuzz/driver/catalog.h"

namespace wavefuzz {

inline constexpr const char* kConfigName = "wavefuzz.toml";
inline constexpr double kMostSeconds = 1e9;
/// Slurm's arrays end here, unless a site says otherwise.
inline constexpr int kMostShards = 1000;

struct ConfiguredTarget {
  TargetSpec spec;
  std::vector<Platform> platforms;  ///< Empty for the command line's.
};

/// The reasons for which findings do not fail a run, by id.
using Acceptances = std::map<std::string, std::string>;

struct Config {
  std::vector<ConfiguredTarget> targets;
  std::optional<double> seconds;
  Acceptances accepted;
  std::optional<int> shards;
  Arguments slurm_options;
};

/// Relative sources, and relative paths of headers in the flags, start from `folder`. Throws bad input with the line.
Config parse_config(std::string_view text, const std::string& name, const std::filesystem::path& folder);
Config read_config(const std::filesystem::path& path);

/// Gives the findings their reasons.
void accept(std::vector<Finding>& findings, const Acceptances& accepted);

}  // namespace wavefuzz
