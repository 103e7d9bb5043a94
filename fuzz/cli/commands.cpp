#include "fuzz/cli/commands.h"

#include <fmt/core.h>

#include <unistd.h>

#include <iomanip>
#include <random>
#include <sstream>

#include "fuzz/driver/config.h"
#include "fuzz/driver/fuzz.h"
#include "fuzz/driver/interruption.h"
#include "fuzz/driver/program.h"
#include "fuzz/driver/replay.h"
#include "fuzz/toolchain/compiler.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultSeconds = 10;

Platform platform_of(const Options& options, const TargetSpec& spec) {
  return options.device ? Platform::parse(*options.device) : default_platform(spec);
}

std::vector<Setup> prepare(const TargetSpec& spec, const Platform& platform, const Options& options) {
  if (options.black_box && platform.kind != Platform::Kind::kSim)
    throw bad_input("--black-box is for the executor; a GPU has no other checks");
  return prepare_targets(
      spec, {.platform = platform, .settings = options.settings, .black_box = options.black_box, .jobs = options.jobs});
}

struct Job {
  TargetSpec spec;
  Setup setup;
};

/// Shares the time equally. A number of runs is for each job.
void fuzz_all(const std::vector<Job>& jobs, const Options& options, Reporter& reporter) {
  Budget budget{.runs = options.runs.value_or(UINT64_MAX),
                .seed = options.seed.value_or(std::random_device()() % 1'000'000),
                .first_only = options.first_only};
  if (options.seconds || !options.runs)
    budget.seconds = options.seconds ? *options.seconds / static_cast<double>(jobs.size()) : kDefaultSeconds;
  for (const auto& [spec, setup] : jobs) {
    Result result{setup.name, setup.platform.name()};
    if (interrupted == 0) {
      result = fuzz_target(setup, budget, options.corpus, reporter.progress());
    } else {
      result.fail(cannot_check("interrupted before its turn"));
    }
    if (!options.seed) result.notes.push_back(fmt::format("--seed {}", budget.seed));
    if (!setup.built_in) result.replay_options = {"--target", spec.text};
    if (setup.platform.kind != Platform::Kind::kSim)
      result.replay_options.insert(result.replay_options.end(), {"--device", setup.platform.name()});
    if (setup.black_box) result.replay_options.emplace_back("--black-box");
    if (!spec.flags.empty()) result.replay_options.emplace_back("--");
    result.replay_options.insert(result.replay_options.end(), spec.flags.begin(), spec.flags.end());
    reporter.add(std::move(result));
  }
}

}  // namespace

void fuzz_command(const Options& options, Reporter& reporter) {
  const TargetSpec spec{options.operands[0], options.flags};
  std::vector<Job> jobs;
  for (Setup& setup : prepare(spec, platform_of(options, spec), options)) jobs.push_back({spec, std::move(setup)});
  fuzz_all(jobs, options, reporter);
}

void replay_command(const Options& options, Reporter& reporter) {
  Replayer replayer({options.target, options.device ? std::optional(Platform::parse(*options.device)) : std::nullopt,
                     options.flags, options.black_box});
  const std::vector<fs::path> entries = find_entries(options.operands);
  if (entries.empty()) throw cannot_check("no case ran: there are no entries there");
  for (const fs::path& entry : entries) {
    if (interrupted != 0) throw cannot_check("interrupted before all entries had run");
    reporter.add(replayer.replay(entry));
  }
}

void run_command(const Options& options, Reporter& reporter) {
  if (options.device && Platform::parse(*options.device).kind != Platform::Kind::kSim) {
    throw bad_input("run needs the executor: on a GPU there would be nothing to check a program with");
  }
  Main program{{options.operands[0]}, options.seed.value_or(0)};
  std::istringstream words(options.program_arguments);
  for (std::string word; words >> std::quoted(word);) program.arguments.push_back(word);
  Setup setup{.platform = platform_of(options, {options.operands[0], options.flags}),
              .name = options.operands[0],
              .program_output = reporter.json ? STDERR_FILENO : STDOUT_FILENO};
  setup.library = compile(std::vector<fs::path>(options.operands.begin(), options.operands.end()), setup.platform,
                          options.flags, Coverage::kNone);
  reporter.add(check_program(setup, program));
}

void campaign_command(const Options& options, Reporter& reporter) {
  std::vector<ConfiguredTarget> targets;
  if (!options.operands.empty() || fs::exists(kConfigName)) {
    targets = read_config(options.operands.empty() ? kConfigName : options.operands[0]).targets;
  } else {
    for (const auto& [name, file] : built_in_targets()) targets.push_back({{name}});
  }
  std::vector<Job> jobs;
  for (auto& [spec, platforms] : targets) {
    spec.flags.insert(spec.flags.end(), options.flags.begin(), options.flags.end());
    if (options.device) platforms = {Platform::parse(*options.device)};
    // One target that does not build, or one absent GPU, must not cost the others their night.
    for (size_t i = 0; i < std::max<size_t>(platforms.size(), 1); ++i) {
      try {
        for (Setup& setup : prepare(spec, platforms.empty() ? default_platform(spec) : platforms[i], options))
          jobs.push_back({spec, std::move(setup)});
      } catch (const Error& error) {
        Result result{spec.text};
        result.fail(error);
        reporter.add(std::move(result));
      }
    }
  }
  fuzz_all(jobs, options, reporter);
}

void build_command(const Options& options, Reporter& /*reporter*/) {
  const TargetSpec spec{options.operands[0], options.flags};
  const fs::path library = build_library(spec, identify(platform_of(options, spec)));
  if (options.output.empty()) return fmt::print("{}\n", library.string());
  if (!options.output.ends_with(".so")) throw bad_input("the name of a built library must end in .so");
  write_file(options.output, read_file(library));
}

void list_command(const Options& /*options*/, Reporter& /*reporter*/) {
  for (const auto& [name, file] : built_in_targets()) {
    const std::string source = read_file(file);
    fmt::print("{:<36} {}\n", name, source.substr(3, source.find('\n') - 3));
  }
}

}  // namespace wavefuzz
