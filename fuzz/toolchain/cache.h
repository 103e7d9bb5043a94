// Built files, kept for as long as the commands that made them, and every file that those read, stay the same.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace wavefuzz {

/// Makes `output` in an empty folder. Every ".d" file that it leaves there lists, in make's syntax, files that it read.
using Build = std::function<void(const std::filesystem::path& folder, const std::filesystem::path& output)>;

/// `recipe` holds all else that the result depends on.
std::filesystem::path cached(std::string_view recipe, const Build& build);

/// The files that a result of `cached` was made from.
std::vector<std::filesystem::path> sources_of(const std::filesystem::path& result);

std::vector<std::filesystem::path> parse_dependencies(std::string_view rule);
std::string make_dependencies(const std::set<std::string>& files);

}  // namespace wavefuzz
