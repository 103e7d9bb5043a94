// The user's compiler flags.
#pragma once

#include <filesystem>
#include <string_view>

#include "fuzz/toolchain/platform.h"
#include "fuzz/toolchain/process.h"

namespace wavefuzz {

/// Among the flags, this and a path stand for those in a compile_commands.json. The path may be its folder.
inline constexpr std::string_view kDatabaseFlag = "--compile-commands=";

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Whether this option's value is a folder of headers, or a header.
bool names_headers(std::string_view option);

/// What the compiler gets for `source`. Each option that names_headers() is apart from its value.
Arguments flags_for(const std::filesystem::path& source, const Arguments& flags, Platform::Kind device);

/// Splits at spaces, and undoes quotes and backslashes as a shell does.
Arguments split_command(std::string_view command);

}  // namespace wavefuzz
