// Targets that are Python files. Their worker is a Python process, which loads the same code as a module.
#pragma once

#include <filesystem>

#include "fuzz/toolchain/platform.h"
#include "fuzz/toolchain/process.h"

namespace wavefuzz {

bool is_python(const std::filesystem::path& file);

/// The command that starts such a worker. Throws "cannot check" if this wavefuzz was built without Python.
Arguments python_worker(const Platform& platform);

}  // namespace wavefuzz
