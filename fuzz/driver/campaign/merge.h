#pragma once

#include "fuzz/driver/campaign/state.h"

namespace wavefuzz {

struct Merged {
  Report report;  ///< A campaign's, if there were shards, or should have been.
  size_t new_entries = 0;
};

/// Brings into the corpus what the folders hold at any depth: entries, kept cases, and the work of shards. Where
/// `shards` is not given, the shards themselves say how many there should be. Throws bad input.
Merged merge(const std::vector<std::string>& folders, const Corpus& corpus, std::optional<int> shards);

}  // namespace wavefuzz
