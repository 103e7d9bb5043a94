// The commands of a campaign: running it or submitting it, merging its shards, and showing its results again.
#include "fuzz/driver/campaign/campaign.h"

#include <fmt/core.h>

#include <sstream>

#include "fuzz/cli/commands.h"
#include "fuzz/driver/campaign/merge.h"
#include "fuzz/driver/campaign/slurm.h"
#include "reports/documents.h"
#include "reports/saved.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

Config config_of(const Options& options) {
  if (!options.operands.empty()) return read_config(options.operands[0]);
  if (fs::exists(kConfigName)) return read_config(kConfigName);
  Config config;
  for (const auto& [name, file] : built_in_targets()) config.targets.push_back({{name}});
  return config;
}

std::vector<Unit> units_of(const Config& config, const Options& options) {
  std::vector<Unit> units;
  for (auto [spec, platforms] : config.targets) {
    spec.flags.insert(spec.flags.end(), options.flags.begin(), options.flags.end());
    if (options.device) platforms = {Platform::parse(*options.device)};
    if (platforms.empty()) units.push_back({spec});
    for (const Platform& platform : platforms) units.push_back({spec, platform});
  }
  return units;
}

std::pair<int, int> parse_shard(const std::string& text) {
  int number = 0;
  int shards = 0;
  char slash = 0;
  std::istringstream words(text);
  if (words >> number >> slash >> shards && words.eof() && slash == '/' && number >= 1 && number <= shards &&
      shards <= kMostShards)
    return {number, shards};
  throw bad_input(fmt::format("--shard takes I/N, with I from 1 to N and N up to {}, not '{}'", kMostShards, text));
}

/// What each shard must be told, to run the campaign that the options describe.
Arguments shard_arguments(const Options& options) {
  Arguments arguments;
  if (!options.operands.empty()) arguments.push_back(fs::path(".") / options.operands[0]);
  const auto pass = [&](const char* name, const auto& value) {
    if (value) arguments.insert(arguments.end(), {name, fmt::format("{}", *value)});
  };
  pass("--device", options.device);
  pass("--time", options.seconds);
  pass("--runs", options.runs);
  pass("--seed", options.seed);
  pass("--jobs", std::optional(options.jobs));
  if (options.first_only) arguments.emplace_back("--first");
  if (options.black_box) arguments.emplace_back("--black-box");
  return arguments;
}

}  // namespace

void campaign_command(const Options& options, Reporter& reporter) {
  const Config config = config_of(options);
  Plan plan{.units = units_of(config, options),
            .accepted = config.accepted,
            .seconds = options.seconds || options.runs ? options.seconds : config.seconds,
            .runs = options.runs,
            .seed = options.seed,
            .first_only = options.first_only,
            .base = base_setup(options),
            .corpus = options.corpus,
            .out = reporter.out};
  if (options.shard) plan.shard = parse_shard(*options.shard);
  if ((options.shard || options.slurm) && plan.out.empty())
    throw bad_input("shards leave their results in a folder for the merge; name it with --out");
  if (!options.slurm) return reporter.add(run_campaign(plan, Reporter::progress()));

  // The reports are the merge's to write.
  reporter.out.clear();
  const int shards = options.shards.value_or(config.shards.value_or(std::min<int>(plan.units.size(), kMostShards)));
  for (const std::string& line : submit(plan, {shards, shard_arguments(options), options.flags, config.slurm_options}))
    reporter.say(line);
}

void merge_command(const Options& options, Reporter& reporter) {
  Merged merged = merge(options.operands, Corpus(options.corpus), options.shards);
  if (!merged.report.is_campaign())
    reporter.say(fmt::format("entries added to {}: {}", options.corpus, merged.new_entries));
  reporter.add(std::move(merged.report));
}

void report_command(const Options& options, Reporter& reporter) {
  const fs::path saved = options.operands[0];
  // An error must not take the place of the results, should they lie in that very folder.
  std::string out = std::exchange(reporter.out, {});
  reporter.add(read_report(fs::is_directory(saved) ? saved / kReportName : saved));
  reporter.out = std::move(out);
}

}  // namespace wavefuzz
