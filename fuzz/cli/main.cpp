#include <CLI/CLI.hpp>
#include <algorithm>

#include "fuzz/cli/bundle.h"
#include "fuzz/cli/commands.h"
#include "fuzz/driver/interruption.h"
#include "fuzz/toolchain/flags.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(0, 1);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return std::string("wavefuzz: ") + error.what() + "\nSee --help. Compiler flags go after --.\n";
    });
    app_.set_version_flag("--version", "wavefuzz " WAVEFUZZ_VERSION);
    app_.footer("Exit status: 0 clean, 1 findings, 2 bad usage or input, 3 could not check.");
    constexpr const char* kTargetHelp =
        "A built-in name, a source file or a built library; FILE:NAME picks one of a file's targets";

    CLI::App& fuzz = checking("fuzz", "Search a target for failing cases", fuzz_command);
    add_operand(fuzz, "TARGET", kTargetHelp)->required();
    add_budget(fuzz);
    fuzz.add_option("--set", options_.settings, "Fix a parameter or a knob")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    fuzz.add_option("--coverage", options_.coverage,
                    "A folder that keeps the cases that reach new code from run to run");

    add_entries(checking("replay", "Run corpus entries again", replay_command));

    CLI::App& run = reporting("run", "Run an ordinary HIP program under the executor's checks", run_command);
    run.add_option("PROGRAM", options_.operands, "Its source files")->required()->check(CLI::ExistingFile);
    run.add_option("--args", options_.program_arguments, "Its arguments; double quotes keep words together");
    run.add_option("--seed", options_.seed, "Interleaves waves and streams; 0 runs them in order")
        ->check(CLI::NonNegativeNumber);

    add_campaign_commands();
    add_corpus_commands();

    CLI::App& build = compiling("build", "Compile a target into a library", build_command);
    add_operand(build, "TARGET", kTargetHelp)->required();
    build.add_option("-o,--output", options_.output, "Where to put it; by default its place in the cache is printed");

    build.add_option("--libfuzzer", options_.libfuzzer, "Write a plain libFuzzer program for it, at this path")
        ->excludes("--output");

    CLI::App& init = command("init", "Write a target to start from", init_command);
    add_operand(init, "OP", "An op's name, or custom")->required();
    init.add_option("-o,--output", options_.output, "The file; by default my_OP.hip");

    CLI::App& bundle = compiling("bundle", "Pack targets and a worker for a GPU node with no compiler", bundle_command);
    bundle.add_option("TARGET", options_.operands, "By default those of ./wavefuzz.toml");
    bundle.add_option("-o,--output", options_.output, "A new folder")->required();

    command("list", "Name the built-in targets", list_command);
    command("doctor", "Say which toolchains and devices work", doctor_command);
  }

  int run(std::span<char*> arguments) {
    const auto dashes = std::ranges::find(arguments, std::string_view("--"));
    if (dashes != arguments.end()) options_.flags.assign(dashes + 1, arguments.end());
    try {
      app_.parse(static_cast<int>(dashes - arguments.begin()), arguments.data());
      if (chosen_ == nullptr) throw CLI::RequiredError("A subcommand");
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : static_cast<int>(Status::kBadInput);
    }
    if (!database_.empty()) options_.flags.insert(options_.flags.begin(), std::string(kDatabaseFlag) + database_);
    wind_down_on_interrupt();
    try {
      if (!reporter_.out.empty()) make_folder(reporter_.out);
      chosen_(options_, reporter_);
    } catch (const Error& error) {
      // Ctrl-C reaches the compiler too, which is no fault of the source.
      reporter_.add(interrupted != 0 ? cannot_check("interrupted") : error);
    } catch (const std::exception& error) {
      reporter_.add(cannot_check(error.what()));
    }
    return static_cast<int>(reporter_.finish());
  }

 private:
  using Command = void (*)(const Options&, Reporter&);

  void add_campaign_commands() {
    CLI::App& campaign = checking("campaign", "Fuzz the targets in a wavefuzz.toml, or with none all built-in targets",
                                  campaign_command);
    add_operand(campaign, "CONFIG", "By default ./wavefuzz.toml");
    add_budget(campaign);
    CLI::Option* slurm = campaign.add_flag("--slurm", options_.slurm, "Submit it to Slurm, as shards and their merge");
    add_shards(campaign, "How many to submit")->needs(slurm);
    campaign.add_option("--shard", options_.shard, "Run only this part of it, from 1/N to N/N")
        ->type_name("I/N")
        ->excludes(slurm);

    CLI::App& merge = command("merge", "Bring shards' results, or other corpora, into the corpus", merge_command);
    merge.add_option("DIR", options_.operands, "Shards' --out folders or corpora, at any depth")
        ->required()
        ->check(CLI::ExistingDirectory);
    add_shards(merge, "How many there should be, in case all are missing");
    add_corpus(merge);
    add_reports(merge);

    CLI::App& report = command("report", "Show saved results again, or write their report files", report_command);
    add_operand(report, "SAVED", "A report.json, or its folder")->required();
    add_reports(report);
  }

  void add_corpus_commands() {
    command("show", "Say what entries hold, without running them", show_command)
        .add_option("ENTRY", options_.operands, "Entries, or folders of them")
        ->required();
    add_entries(checking("minimize", "Shrink entries again, and save the smaller ones", minimize_command));

    CLI::App& prune = compiling("prune", "Delete entries that fail only as a smaller one does", prune_command);
    add_entries(prune);
    prune.add_flag("--dry-run", options_.dry_run, "Only name them");

    CLI::App& exporting = compiling("export", "Make an entry into a reproducer that needs no wavefuzz", export_command);
    add_operand(exporting, "ENTRY", "The entry")->required()->check(CLI::ExistingFile);
    exporting.add_option("--target", options_.target, "Take this target in place of its own");
    exporting.add_option("-o,--output", options_.output, "A folder that is new or empty")->required();
  }

  CLI::App& command(const char* name, const char* help, Command function) {
    return *app_.add_subcommand(name, help)->callback([this, function] { chosen_ = function; });
  }

  CLI::App& compiling(const char* name, const char* help, Command function) {
    CLI::App& added = command(name, help, function);
    added.add_option("--device", options_.device, "sim:gfx942 (the default), sim:gfx950, sim:gfx1100, hip or cuda");
    added
        .add_option("--compile-commands", database_,
                    "Take include paths and definitions from this compile_commands.json, or the one in this folder")
        ->check(CLI::ExistingPath);
    return *added.footer("Whatever follows -- goes to the compiler.");
  }

  CLI::App& reporting(const char* name, const char* help, Command function) {
    CLI::App& added = compiling(name, help, function);
    add_corpus(added);
    add_reports(added);
    return added;
  }

  CLI::App& checking(const char* name, const char* help, Command function) {
    CLI::App& added = reporting(name, help, function);
    added.add_flag("--black-box", options_.black_box, "On the executor, use only the checks that a GPU has");
    return added;
  }

  CLI::Option* add_operand(CLI::App& command, const char* name, const char* help) {
    return command.add_option_function<std::string>(
        name, [this](const std::string& text) { options_.operands = {text}; }, help);
  }

  void add_corpus(CLI::App& command) {
    command.add_option("--corpus", options_.corpus, "Where new entries go; by default ./corpus");
  }

  void add_reports(CLI::App& command) {
    command.add_option("--out", reporter_.out, "A folder for report files");
    command.add_flag("--json", reporter_.json, "Print one JSON object and nothing else");
  }

  void add_entries(CLI::App& command) {
    command.add_option("ENTRY", options_.operands, "Entries, or folders of them")->required();
    command.add_option("--target", options_.target, "Run them on this target in place of their own");
  }

  CLI::Option* add_shards(CLI::App& command, const char* help) {
    return command.add_option("--shards", options_.shards, help)->check(CLI::Range(1, kMostShards));
  }

  void add_budget(CLI::App& command) {
    command.add_option("--time", options_.seconds, "Seconds in all; by default 10 a target, unless --runs is given")
        ->check(CLI::Number)
        ->check(CLI::Range(0.0, kMostSeconds));
    command.add_option("--runs", options_.runs, "Cases for each target")
        ->check(CLI::TypeValidator<int64_t>("") & CLI::NonNegativeNumber);
    command.add_option("--seed", options_.seed, "With one worker and --runs, the same seed gives the same run")
        ->check(CLI::NonNegativeNumber);
    command.add_flag("--first", options_.first_only, "Stop each target at its first finding");
    command.add_option("-j,--jobs", options_.jobs, "Worker processes")->check(CLI::Range(1, 256));
  }

  CLI::App app_{"Finds the shapes, tile configs and world sizes at which a GPU kernel is wrong.", "wavefuzz"};
  Options options_;
  std::string database_;
  Reporter reporter_;
  Command chosen_ = nullptr;
};

}  // namespace
}  // namespace wavefuzz

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only from a mistake in the option table.
  return wavefuzz::CommandLine().run({argv, static_cast<size_t>(argc)});
}
