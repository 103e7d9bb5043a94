#include "fuzz/cli/commands.h"

#include <fmt/core.h>

#include <unistd.h>

#include <iomanip>
#include <random>
#include <sstream>

#include "fuzz/cli/libfuzzer.h"
#include "fuzz/driver/campaign/campaign.h"
#include "fuzz/driver/exploration.h"
#include "fuzz/driver/illustration.h"
#include "fuzz/driver/interruption.h"
#include "fuzz/driver/program.h"
#include "fuzz/toolchain/compiler.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

Platform platform_of(const Options& options, const TargetSpec& spec) {
  return options.device ? Platform::parse(*options.device) : default_platform(spec);
}

/// Starts from the cases in the folder that --coverage names, and leaves its own there.
Result explore_from(const TargetSpec& spec, const Setup& setup, const Budget& budget, const Options& options) {
  Carried carried;
  if (options.coverage.empty()) return explore(setup, budget, options.corpus, Reporter::progress(), carried);
  const fs::path folder = options.coverage / target_folder(setup.name, setup.built_in);
  const Space space = Examiner(setup).opened().space;
  KeptCases kept{build_name(spec, setup)};
  kept.load(folder);
  carried.kept = kept.in(space);
  Result result = explore(setup, budget, options.corpus, Reporter::progress(), carried);
  // Under --set the cases that were left out have not been shown to add nothing.
  if (!setup.settings.empty()) kept.replaces.clear();
  kept.assign(carried.kept, space);
  try {
    if (!setup.on_hardware()) kept.save(folder);
  } catch (const Error& error) {
    result.fail(error);
  }
  return result;
}

}  // namespace

Setup base_setup(const Options& options) {
  if (options.black_box && options.device && Platform::parse(*options.device).kind != Platform::Kind::kSim)
    throw bad_input("--black-box is for the executor; a GPU has no other checks");
  return {.settings = options.settings, .black_box = options.black_box, .jobs = options.jobs};
}

Replayer::Options replaying(const Options& options) {
  return {options.target, options.device ? std::optional(Platform::parse(*options.device)) : std::nullopt,
          options.flags, options.black_box};
}

std::vector<fs::path> named_entries(const Options& options) {
  std::vector<fs::path> entries = find_entries(options.operands);
  if (entries.empty()) throw cannot_check("no case ran: there are no entries there");
  return entries;
}

/// Shares the time equally among a file's targets. A number of runs is for each.
void fuzz_command(const Options& options, Reporter& reporter) {
  const TargetSpec spec{options.operands[0], options.flags};
  Setup base = base_setup(options);
  base.platform = platform_of(options, spec);
  base.spare = std::make_shared<Worker>();
  const std::vector<Setup> setups = prepare_targets(spec, base);
  Budget budget{.runs = options.runs.value_or(UINT64_MAX),
                .seed = options.seed.value_or(std::random_device()() % 1'000'000),
                .first_only = options.first_only};
  if (options.seconds || !options.runs)
    budget.seconds = options.seconds ? *options.seconds / static_cast<double>(setups.size()) : kDefaultSeconds;
  for (const Setup& setup : setups) {
    Result result{setup.name, setup.platform.name()};
    if (interrupted == 0) {
      result = explore_from(spec, setup, budget, options);
    } else {
      result.fail(cannot_check("interrupted before its turn"));
    }
    if (!options.seed) result.notes.push_back(fmt::format("--seed {}", budget.seed));
    result.replay_options = replay_options(spec, setup);
    Examiner examiner(setup);
    for (Finding& finding : result.findings) {
      if (!reporter.out.empty() && interrupted == 0) illustrate(finding, examiner);
    }
    reporter.add(std::move(result));
  }
}

void replay_command(const Options& options, Reporter& reporter) {
  Replayer::Options how = replaying(options);
  how.illustrated = !reporter.out.empty();
  Replayer replayer(std::move(how));
  for (const fs::path& entry : named_entries(options)) {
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

void build_command(const Options& options, Reporter& /*reporter*/) {
  const TargetSpec spec{options.operands[0], options.flags};
  if (!options.libfuzzer.empty()) return write_libfuzzer(spec, platform_of(options, spec), options.libfuzzer);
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
