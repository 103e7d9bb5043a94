// Hands a campaign to Slurm: its shards as job arrays, and a merge that waits for them however they end.
#pragma once

#include "fuzz/driver/campaign/campaign.h"

namespace wavefuzz {

struct Submission {
  int shards = 1;
  Arguments arguments;       ///< Of each shard's `campaign` command, but for --shard, --corpus, --out and the flags.
  Arguments flags;           ///< For the compiler.
  Arguments sbatch_options;  ///< They go after ours, and so before them in rank.
};

/// Returns lines that say what was submitted. Throws "cannot check" if Slurm refuses.
std::vector<std::string> submit(const Plan& plan, const Submission& submission);

}  // namespace wavefuzz
