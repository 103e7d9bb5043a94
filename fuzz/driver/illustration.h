// The figures that a report shows for a finding, made by running its entry again.
#pragma once

#include "fuzz/driver/examiner.h"

namespace wavefuzz {

/// Adds heat maps and a map of shapes, as far as they can be had: no finding is lost for want of a figure.
void illustrate(Finding& finding, Examiner& examiner);

}  // namespace wavefuzz
