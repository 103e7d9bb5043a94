// From what a user calls a target to libraries that workers can load.
#pragma once

#include <map>

#include "fuzz/driver/worker_process.h"

namespace wavefuzz {

/// By name: the files in kernels/, each of which declares one target.
std::map<std::string, std::filesystem::path> built_in_targets();

/// A built-in name, a source file or a built library. A file's name may be followed by ":TARGET".
struct TargetSpec {
  std::string text;
  Arguments flags;
};

/// Throws bad input if there is no such file.
std::filesystem::path source_of(const TargetSpec& spec);

Platform default_platform(const TargetSpec& spec);

/// Asks a GPU for its architecture, unless the platform has one. Throws "cannot check" if there is no such GPU.
Platform identify(Platform platform);

/// Compiles the target if it is a source. The platform must have its architecture.
std::filesystem::path build_library(const TargetSpec& spec, const Platform& platform);

/// One for each target that `spec` names; the rest is as in `base`.
std::vector<Setup> prepare_targets(const TargetSpec& spec, Setup base);

}  // namespace wavefuzz
