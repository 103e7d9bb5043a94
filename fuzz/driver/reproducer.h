// An entry as a folder that shows the failure with only HIP, or only Python.
#pragma once

#include "fuzz/driver/replay.h"

namespace wavefuzz {

/// Returns the command that builds and runs it there. Throws bad input if the folder has anything in it.
std::string export_reproducer(Replayer& replayer, const Entry& entry, const std::filesystem::path& folder);

}  // namespace wavefuzz
