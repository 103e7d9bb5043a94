// What each subcommand does, once its options are parsed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/cli/reporter.h"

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
  std::string output;  ///< Of `build`.
  std::string program_arguments;
  bool black_box = false;
  bool first_only = false;
  std::vector<std::string> flags;
};

void fuzz_command(const Options& options, Reporter& reporter);
void replay_command(const Options& options, Reporter& reporter);
void run_command(const Options& options, Reporter& reporter);
void campaign_command(const Options& options, Reporter& reporter);
void build_command(const Options& options, Reporter& reporter);
void doctor_command(const Options& options, Reporter& reporter);
void list_command(const Options& options, Reporter& reporter);

}  // namespace wavefuzz
