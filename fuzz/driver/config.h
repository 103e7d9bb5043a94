// wavefuzz.toml, which lists a project's targets.
#pragma once

#include "fuzz/driver/catalog.h"

namespace wavefuzz {

inline constexpr const char* kConfigName = "wavefuzz.toml";

struct ConfiguredTarget {
  TargetSpec spec;
  std::vector<Platform> platforms;  ///< Empty for the command line's.
};

/// Relative sources, and relative folders after -I, start from `folder`. Throws bad input with the line.
std::vector<ConfiguredTarget> parse_config(std::string_view text, const std::string& name,
                                           const std::filesystem::path& folder);
std::vector<ConfiguredTarget> read_config(const std::filesystem::path& path);

}  // namespace wavefuzz
