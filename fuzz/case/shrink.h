#pragma once

#include <cstdint>
#include <functional>

#include "fuzz/case/space.h"

namespace wavefuzz {

enum class Answer : uint8_t { kFails, kPasses, kOutside };

/// Says whether a case shows the finding in question. It may change the case, to make it consistent or to try other
/// seeds; what it leaves is the case that its answer is about.
using Oracle = std::function<Answer(Case&)>;

/// The simplest case found that fails as `start` does. Earlier parameters count for more than later ones.
Case shrink(const Space& space, Case start, const Oracle& oracle);

/// For a failure that costs far more than a pass. Looks for a failing case with all but a few parameters at their
/// simplest, the fewest first, so that only one answer is a failure. Returns `start` if there is none.
Case keep_few(const Space& space, const Case& start, const Oracle& oracle);

/// Varies the parameters of `smallest` one at a time, and says which values fail: "n is odd and m >= 2".
std::string describe_conditions(const Space& space, const Case& smallest, const Oracle& oracle);

}  // namespace wavefuzz
