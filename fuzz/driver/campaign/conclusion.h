// From journals to a report.
#pragma once

#include "fuzz/driver/campaign/state.h"

namespace wavefuzz {

/// Joins the journals of a campaign's shards, of which some may be missing, and enters the findings in the history.
/// Each of `entries` that no shard could check is an error.
Report conclude(std::vector<Journal> journals, int shards, const Corpus& corpus,
                std::span<const std::filesystem::path> entries);

/// One shard's own report. It changes nothing.
Report preview(Journal journal, const Corpus& corpus);

}  // namespace wavefuzz
