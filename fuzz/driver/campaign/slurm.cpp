#include "fuzz/driver/campaign/slurm.h"

#include <fmt/format.h>

#include <sstream>

#include "fuzz/driver/campaign/sharing.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"
#include "reports/terminal.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

std::string words(const Arguments& arguments) {
  std::string text;
  for (const std::string& argument : arguments) text += " " + shell_word(argument);
  return text;
}

/// sbatch looks for directives only above a script's first command, so no name can become one. With `exec`, Slurm's
/// signals reach wavefuzz itself.
fs::path write_script(const fs::path& path, const std::string& arguments) {
  write_file(path, fmt::format("#!/bin/sh\ncd {} || exit 3\nexec {}{}\n", shell_word(fs::current_path()),
                               shell_word(installation_root() / "bin" / "wavefuzz"), arguments));
  return path;
}

/// Only `name` is to be read as one of sbatch's file name patterns.
std::string log_option(const fs::path& folder, const char* name) {
  std::string option = "--output=";
  for (const char c : folder.string()) option.append(c == '%' ? 2 : 1, c);
  return option + "/" + name;
}

/// Returns the job's id.
std::string sbatch(const fs::path& script, Arguments options, const Arguments& users_options) {
  options.insert(options.begin(), {"sbatch", "--parsable", "--requeue", "--open-mode=append"});
  options.insert(options.end(), users_options.begin(), users_options.end());
  options.push_back(script);
  const auto [status, output] = run_program(std::move(options));
  // "ID" or "ID;CLUSTER", among any warnings.
  std::istringstream lines(output);
  for (std::string line; status == 0 && std::getline(lines, line);) {
    std::string id = line.substr(0, line.find(';'));
    if (!id.empty() && id.find_first_not_of("0123456789") == std::string::npos) return id;
  }
  throw cannot_check("Slurm did not take the job: " + output.substr(0, output.find_last_not_of('\n') + 1));
}

bool needs_gpu(const Plan& plan, int shard, int shards) {
  return std::ranges::any_of(deal(plan.units.size(), shard, shards), [&](size_t index) {
    return plan.units[index].platform && plan.units[index].platform->kind != Platform::Kind::kSim;
  });
}

/// One for each submission, so that no merge can take a shard of another night for its own.
fs::path new_folder(const fs::path& out) {
  make_folder(out);
  for (int number = 1;; ++number) {
    fs::path folder = fs::absolute(out / fmt::format("slurm-{}", number)).lexically_normal();
    if (fs::create_directory(folder)) return folder;
  }
}

}  // namespace

std::vector<std::string> submit(const Plan& plan, const Submission& submission) {
  if (fs::absolute(plan.out).string().find('\\') != std::string::npos)
    throw bad_input("Slurm cannot write logs to a path with a backslash; name another folder with --out");
  const fs::path folder = new_folder(plan.out);
  const std::string corpus = words({"--corpus", fs::absolute(plan.corpus)});
  const fs::path shard_script = write_script(
      folder / "shard.sh",
      fmt::format(R"( campaign{0}{1} --shard "$SLURM_ARRAY_TASK_ID"/{2} --out {3}"$SLURM_ARRAY_TASK_ID" --{4})",
                  words(submission.arguments), corpus, submission.shards, shell_word(folder / "shard-"),
                  words(submission.flags)));
  const fs::path merge_script = write_script(
      folder / "merge.sh",
      words({"merge", folder, "--shards", std::to_string(submission.shards), "--out", fs::absolute(plan.out)}) +
          corpus);

  std::vector<std::string> lines;
  Arguments arrays;
  try {
    for (const bool gpu : {true, false}) {
      std::vector<int> numbers;
      for (int shard = 1; shard <= submission.shards; ++shard) {
        if (needs_gpu(plan, shard, submission.shards) == gpu) numbers.push_back(shard);
      }
      if (numbers.empty()) continue;
      Arguments options{"--job-name=wavefuzz", fmt::format("--array={}", fmt::join(numbers, ",")),
                        fmt::format("--cpus-per-task={}", plan.base.jobs), log_option(folder, "shard-%a.log")};
      if (gpu) options.emplace_back("--gres=gpu:1");
      arrays.push_back(sbatch(shard_script, options, submission.sbatch_options));
      lines.push_back(
          fmt::format("job {}: shards {}{}", arrays.back(), fmt::join(numbers, ", "), gpu ? ", with GPUs" : ""));
    }
    const std::string merge = sbatch(merge_script,
                                     {"--job-name=wavefuzz-merge", log_option(folder, "merge.log"),
                                      fmt::format("--dependency=afterany:{}", fmt::join(arrays, ":"))},
                                     submission.sbatch_options);
    lines.push_back(fmt::format("job {}: the merge, {}", merge, nearby(merge_script)));
  } catch (const Error&) {
    // Shards with no merge to follow would run for nothing.
    for (const std::string& array : arrays) run_program({"scancel", array});
    throw;
  }
  return lines;
}

}  // namespace wavefuzz
