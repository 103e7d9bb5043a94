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

/// Varies the parameters of `smallest` one at a time, and says which values fail: "n is odd and m >= 2".
std::string describe_conditions(const Space& space, const Case& smallest, const Oracle& oracle);

}  // namespace wavefuzz
