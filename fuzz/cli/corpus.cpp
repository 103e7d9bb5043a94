// The commands that look after a corpus.
#include <fmt/format.h>

#include "fuzz/cli/commands.h"
#include "fuzz/driver/interruption.h"
#include "fuzz/driver/reproducer.h"
#include "fuzz/driver/upkeep.h"
#include "reports/terminal.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

/// An entry that fails the step is named, and the others go on.
void for_each_entry(const Options& options, Reporter& reporter, const std::function<void(const fs::path&)>& step) {
  for (const fs::path& path : named_entries(options)) {
    if (interrupted != 0) throw cannot_check("interrupted before all entries had their turn");
    try {
      step(path);
    } catch (const Error& error) {
      Result result{.entry = path};
      result.fail(error);
      reporter.add(std::move(result));
    }
  }
}

std::string describe(const Entry& entry) {
  std::string text;
  const auto row = [&](std::string_view name, const std::string& value) {
    text += fmt::format("  {:<8} {}\n", name, value);
  };
  row("target",
      fmt::format("{} ({}{}) on {}", entry.target, entry.op, entry.built_in ? ", built in" : "", entry.device));
  row("finding", fmt::format("{} at {}: {}", entry.finding.kind, entry.finding.site, entry.finding.message));
  Arguments settings;
  for (const auto& [name, value] : entry.params) settings.push_back(name + "=" + to_text(value));
  row("case", fmt::to_string(fmt::join(settings, " ")));
  if (entry.inputs.values.empty())
    row("inputs", fmt::format("from generator {}, with the hash {}", entry.inputs.generator, entry.inputs.hash));
  for (const auto& [tensor, values] : entry.inputs.values) row(tensor, fmt::to_string(fmt::join(values, " ")));
  return text;
}

}  // namespace

void show_command(const Options& options, Reporter& reporter) {
  for_each_entry(options, reporter,
                 [&](const fs::path& path) { reporter.say(path.string() + "\n" + describe(read_entry(path))); });
}

void minimize_command(const Options& options, Reporter& reporter) {
  Replayer replayer(replaying(options));
  for_each_entry(options, reporter,
                 [&](const fs::path& path) { reporter.add(minimize(replayer, read_entry(path), options.corpus)); });
}

void prune_command(const Options& options, Reporter& reporter) {
  Replayer replayer(replaying(options));
  Pruner pruner;
  for_each_entry(options, reporter, [&](const fs::path& path) { pruner.consider(replayer, path); });
  std::vector<fs::path> needless = pruner.needless();
  for (const std::string& operand : options.operands)
    std::ranges::move(stale_drafts(operand), std::back_inserter(needless));
  for (const fs::path& path : needless) {
    if (!options.dry_run) fs::remove(path);
    reporter.say(fmt::format("{} {}", options.dry_run ? "would delete" : "deleted", nearby(path)));
  }
  if (needless.empty()) reporter.say("nothing to delete");
}

void export_command(const Options& options, Reporter& reporter) {
  Replayer replayer(replaying(options));
  const std::string command = export_reproducer(replayer, read_entry(options.operands[0]), options.output);
  reporter.say(fmt::format("cd {} && {}", shell_word(options.output), command));
}

}  // namespace wavefuzz
