#pragma once

#include "fuzz/driver/worker_process.h"

namespace wavefuzz {

/// Runs the main() in the setup's library to its end. If it fails, that is a finding too.
Result check_program(const Setup& setup, const Main& program);

}  // namespace wavefuzz
