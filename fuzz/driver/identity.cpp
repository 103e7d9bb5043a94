#include "fuzz/driver/identity.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <sstream>

#include "reports/files.h"

namespace wavefuzz {
namespace {

constexpr size_t kMostSourceBytes = 16 << 20;

std::vector<std::string> read_lines(const std::string& file) {
  std::vector<std::string> lines;
  try {
    std::istringstream text(read_file(file, kMostSourceBytes));
    for (std::string line; std::getline(text, line);) lines.push_back(line.substr(0, line.find('\r')));
  } catch (const Error&) {
    return {};
  }
  return lines;
}

/// Without white space or a comment at its end.
std::string code_of(const std::string& line, const std::string& file) {
  std::string code = line.substr(0, line.find(file.ends_with(".py") ? "#" : "//"));
  std::erase_if(code, [](unsigned char c) { return std::isspace(c) != 0; });
  return code;
}

/// What stands for a line in place of its number.
std::string anchor(const std::string& file, size_t line, const std::string& function) {
  const auto lines = source_lines(file);
  if (line > lines.size()) return std::to_string(line);
  const std::string code = code_of(lines[line - 1], file);
  // Tells it from its like between it and the head of its function.
  size_t earlier = 0;
  for (std::string above = code; --line > 0 && (function.empty() || above.find(function + "(") == std::string::npos);) {
    above = code_of(lines[line - 1], file);
    earlier += above == code ? 1 : 0;
  }
  return fmt::format("{} {} {}", function, code, earlier);
}

std::string function_at(const Symptom& symptom) {
  const std::string start = symptom.location + " in ";
  for (const std::string& frame : symptom.stack) {
    if (frame.starts_with(start)) return frame.substr(start.size());
  }
  return "";
}

}  // namespace

std::string short_hash(std::string_view text) {
  return fmt::format("{:0{}x}", XXH3_64bits(text.data(), text.size()) >> (64 - 4 * kIdDigits), kIdDigits);
}

std::span<const std::string> source_lines(const std::string& file) {
  static std::map<std::string, std::vector<std::string>> files;
  const auto [at, added] = files.try_emplace(file);
  if (added) at->second = read_lines(file);
  return at->second;
}

void identify(Finding& finding, const std::string& target) {
  const Symptom& symptom = finding.symptom;
  std::string site = symptom.site;
  if (const auto place = symptom.file_and_line()) {
    const auto& [file, line] = *place;
    const std::string number = std::to_string(line);
    if (site.ends_with(":" + number))
      site.replace(site.size() - number.size(), number.size(), anchor(file, line, function_at(symptom)));
    constexpr int kAround = 4;
    constexpr size_t kMostColumns = 240;
    const auto lines = source_lines(file);
    for (int64_t shown = std::max(line - kAround, 1); shown - kAround <= line && shown <= std::ssize(lines); ++shown)
      finding.exhibits.excerpt[shown] = lines[shown - 1].substr(0, kMostColumns);
  }
  finding.id = short_hash(fmt::format("{}\n{}\n{}", target, symptom.kind, site));
}

}  // namespace wavefuzz
