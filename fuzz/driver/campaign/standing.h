#pragma once

#include "fuzz/driver/campaign/state.h"

namespace wavefuzz {

/// A flaky finding is called fixed once so many campaigns in a row have not seen it.
inline constexpr size_t kQuietCampaigns = 3;

/// Gives each of the work's findings its standing, lists those that are absent, and brings the history up to date.
/// Doing so again for the campaign that `started` then, as a second merge does, gives the same answer.
void compare_with_history(Work& work, History& history, const Corpus& corpus, int64_t started, int64_t now);

}  // namespace wavefuzz
