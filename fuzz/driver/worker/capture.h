#pragma once

#include "fuzz/driver/worker/stage.h"

namespace wavefuzz {

/// Runs the case in hand, which the stage is set for, and fills the request's folder as fuzz/driver/capture.h says.
/// Inputs are written before the target runs, since that may crash.
void capture_case(const Run& request, const Subject& subject, Stage& stage, Verdict& verdict);

}  // namespace wavefuzz
