#include "fuzz/toolchain/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "reports/files.h"
#include "reports/status.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 5> kHeaderOptions{"-I", "-isystem", "-iquote", "-idirafter", "-include"};

/// Clang's options that change what a kernel computes.
constexpr std::array kCodeOptions{"-ffast-math",
                                  "-fno-fast-math",
                                  "-ffp-contract=",
                                  "-ffinite-math-only",
                                  "-fno-finite-math-only",
                                  "-funsafe-math-optimizations",
                                  "-fgpu-flush-denormals-to-zero",
                                  "-fgpu-approx-transcendentals",
                                  "-fno-strict-aliasing",
                                  "-fwrapv",
                                  "-funsigned-char",
                                  "-munsafe-fp-atomics",
                                  "-mwavefrontsize64"};

Arguments separate_values(const Arguments& flags) {
  Arguments apart;
  for (const std::string& flag : flags) {
    const auto* option = std::ranges::find_if(kHeaderOptions, [&](auto name) { return flag.starts_with(name); });
    // -include-pch and -isystem-after are options of their own. nvcc allows a = before the value.
    if (option == kHeaderOptions.end() || flag == *option || flag[option->size()] == '-') {
      apart.push_back(flag);
    } else {
      apart.emplace_back(*option);
      apart.push_back(flag.substr(option->size() + (flag[option->size()] == '=' ? 1 : 0)));
    }
  }
  return apart;
}

struct Command {
  fs::path folder;
  fs::path file;
  nlohmann::json entry;

  /// With the contents of response files in their place.
  [[nodiscard]] Arguments words() const {
    const Arguments given = entry.contains("arguments") ? entry["arguments"].get<Arguments>()
                                                        : split_command(entry.at("command").get<std::string>());
    Arguments all;
    for (size_t i = 1; i < given.size(); ++i) {
      const std::string listed = given[i - 1] == "--options-file" ? given[i]
                                 : given[i].starts_with('@')      ? given[i].substr(1)
                                                                  : "";
      all = std::move(all) + (listed.empty() ? Arguments{given[i]} : split_command(read_file(folder / listed)));
    }
    return separate_values(all);
  }
};

std::set<std::string> included_names(const fs::path& source) {
  std::set<std::string> names;
  std::istringstream lines(read_file(source));
  for (std::string line; std::getline(lines, line);) {
    const size_t open = line.find_first_of("\"<", line.find("include", line.find('#')));
    if (open != std::string::npos)
      names.insert(fs::path(line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1)).filename());
  }
  return names;
}

/// A target's file is seldom part of the project's build. Next best is a file that it includes, then one named like a
/// header that it includes, then any GPU source; and among equals the nearest.
Command closest_command(const nlohmann::json& database, const fs::path& base, const fs::path& source) {
  const fs::path real_source = fs::weakly_canonical(source);
  const std::set<std::string> included = included_names(source);
  const auto closeness = [&](const Command& command) {
    const fs::path& file = command.file;
    const auto shared = std::ranges::mismatch(file, real_source).in1;
    const std::string words = command.entry.dump();
    const bool for_gpu = file.extension() == ".hip" || file.extension() == ".cu" ||
                         std::ranges::any_of(std::array{"hipcc", "nvcc", "--offload-arch"},
                                             [&](const char* sign) { return words.find(sign) != std::string::npos; });
    return std::tuple(file == real_source, included.contains(file.filename()), for_gpu,
                      std::ranges::any_of(included, [&](const fs::path& name) { return name.stem() == file.stem(); }),
                      std::distance(file.begin(), shared));
  };
  std::vector<Command> commands;
  for (const nlohmann::json& entry : database) {
    const fs::path folder = base / entry.at("directory").get<std::string>();
    commands.push_back({folder, fs::weakly_canonical(folder / entry.at("file").get<std::string>()), entry});
  }
  return std::ranges::max(commands, {}, closeness);
}

/// Those that say what the source means. The compiler, the architecture and the runtime's headers follow --device.
Arguments meaningful_flags(const Command& command, Platform::Kind device) {
  const bool for_clang = device != Platform::Kind::kCuda;
  const Arguments words = command.words();
  Arguments flags;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    if ((word == "-D" || word == "-U") && i + 1 < words.size()) word += words[++i];
    if (names_headers(word) && i + 1 < words.size()) {
      const fs::path path = (command.folder / words[++i]).lexically_normal();
      if (fs::exists(path / "cuda_runtime.h") || fs::exists(path / "hip/hip_runtime.h")) continue;
      // -include also searches the include path.
      flags = flags + Arguments{word, word == "-include" && !fs::exists(path) ? words[i] : path.string()};
    } else if (word == "--use_fast_math" || word == "-use_fast_math") {
      flags = flags + (for_clang ? Arguments{"-fgpu-flush-denormals-to-zero"} : Arguments{word});
    } else if (word.starts_with("-D") || word.starts_with("-U")) {
      if (!word.starts_with("-D__HIP_PLATFORM_")) flags.push_back(word);
    } else if (for_clang &&
               std::ranges::any_of(kCodeOptions, [&](const char* name) { return word.starts_with(name); })) {
      flags.push_back(word);
    }
  }
  return flags;
}

Arguments database_flags(fs::path path, const fs::path& source, Platform::Kind device) {
  if (fs::is_directory(path)) path /= "compile_commands.json";
  try {
    const auto database = nlohmann::json::parse(read_file(path));
    if (!database.is_array() || database.empty()) throw bad_input(path.string() + " lists no commands");
    return meaningful_flags(closest_command(database, fs::absolute(path).parent_path(), source), device);
  } catch (const nlohmann::json::exception& error) {
    throw bad_input(fmt::format("{} is no compilation database: {}", path.string(), error.what()));
  }
}

/// PyTorch's headers are of use only with its libraries. Without them, headers/pytorch.h stands in.
Arguments without_unlinked_pytorch(const Arguments& flags) {
  const auto links = [](const fs::path& flag) {
    return flag.string().starts_with("-ltorch") || flag.string().starts_with("-lc10") ||
           (flag.extension() == ".so" && flag.filename().string().starts_with("libtorch"));
  };
  if (std::ranges::any_of(flags, links)) return flags;
  Arguments kept;
  for (const std::string& flag : flags) {
    std::error_code unreadable;
    const auto has = [&](const char* header) { return fs::exists(fs::path(flag) / header, unreadable); };
    if (!kept.empty() && names_headers(kept.back()) && (has("ATen/ATen.h") || has("torch/all.h"))) {
      kept.pop_back();
    } else {
      kept.push_back(flag);
    }
  }
  return kept;
}

}  // namespace

bool names_headers(std::string_view option) { return std::ranges::count(kHeaderOptions, option) > 0; }

Arguments flags_for(const fs::path& source, const Arguments& flags, Platform::Kind device) {
  Arguments all;
  for (const std::string& flag : flags) {
    all = std::move(all) + (flag.starts_with(kDatabaseFlag)
                                ? database_flags(flag.substr(kDatabaseFlag.size()), source, device)
                                : Arguments{flag});
  }
  return without_unlinked_pytorch(separate_values(all));
}

Arguments split_command(std::string_view command) {
  Arguments words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (c == '\\' && i + 1 < command.size() &&
               (quote == 0 || (quote == '"' && std::string_view("\"\\$`").find(command[i + 1]) != std::string::npos))) {
      words.back() += command[++i];
    } else {
      words.back() += c;
    }
  }
  return words;
}

}  // namespace wavefuzz
