#pragma once

#include "fuzz/cli/commands.h"

namespace wavefuzz {

/// Fills the folder `options.output` with all that a GPU node needs to fuzz the targets, which is no compiler.
void bundle_command(const Options& options, Reporter& reporter);

}  // namespace wavefuzz
