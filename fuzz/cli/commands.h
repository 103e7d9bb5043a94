// What each subcommand does, once its options are parsed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/cli/reporter.h"
#include "fuzz/driver/replay.h"

namespace wavefuzz {

struct Options {
  std::vector<std::string> operands;
  std::optional<std::string> device;
  std::optional<std::string> target;
  std::optional<double> seconds;
  std::optional<uint64_t> runs;
  std::optional<uint64_t> seed;
  std::vector<std::string> settings;
  int jobs = 1;
  std::string corpus = "corpus";
  std::string coverage;
  std::string output;  ///< Of `build`, `init` and `export`.
  std::string libfuzzer;
  std::optional<std::string> shard;
  std::optional<int> shards;
  bool slurm = false;
  bool dry_run = false;
  std::string program_arguments;
  bool black_box = false;
  bool first_only = false;
  std::vector<std::string> flags;
};

/// What the options say of every target. The platform is left open.
Setup base_setup(const Options& options);
Replayer::Options replaying(const Options& options);
/// Those among the operands. Throws "cannot check" if there is none.
std::vector<std::filesystem::path> named_entries(const Options& options);

void fuzz_command(const Options& options, Reporter& reporter);
void replay_command(const Options& options, Reporter& reporter);
void run_command(const Options& options, Reporter& reporter);
void campaign_command(const Options& options, Reporter& reporter);
void merge_command(const Options& options, Reporter& reporter);
void report_command(const Options& options, Reporter& reporter);
void show_command(const Options& options, Reporter& reporter);
void minimize_command(const Options& options, Reporter& reporter);
void prune_command(const Options& options, Reporter& reporter);
void export_command(const Options& options, Reporter& reporter);
void build_command(const Options& options, Reporter& reporter);
void init_command(const Options& options, Reporter& reporter);
void doctor_command(const Options& options, Reporter& reporter);
void list_command(const Options& options, Reporter& reporter);

}  // namespace wavefuzz
