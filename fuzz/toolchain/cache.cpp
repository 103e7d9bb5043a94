#include "fuzz/toolchain/cache.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <sstream>
#include <utility>

#include "fuzz/toolchain/installation.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> listed_sources(const fs::path& folder) {
  std::vector<fs::path> sources;
  std::istringstream lines(fs::exists(folder / "sources") ? read_file(folder / "sources") : "");
  for (std::string path; std::getline(lines, path);) sources.emplace_back(path);
  return sources;
}

/// Where the result is kept, given the files that it is made from. One that is gone counts as changed.
fs::path result_path(const fs::path& folder, const std::vector<fs::path>& sources) {
  uint64_t hash = 0;
  for (const fs::path& path : sources) {
    const std::string contents = fs::is_regular_file(path) ? read_file(path) : "\n" + path.string();
    hash = XXH3_64bits_withSeed(contents.data(), contents.size(), hash);
  }
  return folder / fmt::format("{:016x}.so", hash);
}

}  // namespace

std::vector<fs::path> parse_dependencies(std::string_view rule) {
  std::vector<fs::path> paths;
  std::string word;
  // Linkers add an empty rule for each file.
  rule = rule.substr(0, rule.find("\n\n"));
  for (size_t i = std::min(rule.find(": "), rule.size()) + 1; i <= rule.size(); ++i) {
    const std::string_view rest = rule.substr(i);
    if (rest.starts_with("\\ ") || rest.starts_with("\\#") || rest.starts_with("$$")) {
      word += rule[++i];
    } else if (!rest.empty() && rest[0] != ' ' && rest[0] != '\n' && !rest.starts_with("\\\n")) {
      word += rest[0];
    } else if (!word.empty()) {
      paths.emplace_back(std::exchange(word, {}));
    }
  }
  return paths;
}

std::string make_dependencies(const std::set<std::string>& files) {
  std::string rule = "result:";
  for (const std::string& file : files) {
    rule += ' ';
    for (const char c : file) (rule += c == ' ' || c == '#' ? "\\" : c == '$' ? "$" : "") += c;
  }
  return rule;
}

std::vector<fs::path> sources_of(const fs::path& result) { return listed_sources(result.parent_path()); }

fs::path cached(std::string_view recipe, const Build& build) {
  const fs::path folder = cache_folder() / fmt::format("{:016x}", XXH3_64bits(recipe.data(), recipe.size()));
  if (fs::path earlier = result_path(folder, listed_sources(folder)); fs::exists(earlier)) return earlier;

  const ScratchFolder scratch(folder);
  const auto started = fs::last_write_time(scratch.path());
  build(scratch.path(), scratch.path() / "result");
  std::set<fs::path> sources;
  for (const fs::path& file : fs::directory_iterator(scratch.path())) {
    if (file.extension() != ".d") continue;
    for (const fs::path& source : parse_dependencies(read_file(file))) {
      if (fs::exists(source) && !source.string().starts_with(scratch.path().string()))
        sources.insert(fs::absolute(source));
    }
  }
  std::string listing;
  bool edited = false;
  for (const fs::path& source : sources) {
    listing += source.string() + "\n";
    std::error_code gone;
    const auto changed = fs::last_write_time(source, gone);
    edited |= changed > started && changed <= fs::file_time_type::clock::now();
  }
  // A file that was edited meanwhile may not be what the compiler saw, so no later run must find this result.
  const fs::path result = edited ? folder / (scratch.path().filename().string() + ".so")
                                 : result_path(folder, {sources.begin(), sources.end()});
  fs::rename(scratch.path() / "result", result);
  write_file(folder / "sources", listing);
  // A run that started from an older version may still start workers on it.
  for (const fs::path& file : fs::directory_iterator(folder)) {
    std::error_code ignored;
    if (file.extension() == ".so" && fs::last_write_time(file, ignored) < started - std::chrono::days(2))
      fs::remove(file, ignored);
  }
  return result;
}

}  // namespace wavefuzz
