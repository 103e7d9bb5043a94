// Corpus entries. docs/corpus.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/case/space.h"
#include "reports/finding.h"

namespace wavefuzz {

inline constexpr int kEntryFormat = 1;
inline constexpr size_t kMostEntryBytes = 1 << 20;

struct Inputs {
  int generator = 0;
  std::string hash;  ///< Of what that generator gave.
  /// If the inputs are small: each tensor's elements, row after row. These go before the generator.
  std::map<std::string, std::vector<float>> values;
};

struct Entry {
  std::string target;
  bool built_in = false;
  std::string device;
  std::string op;
  Symptom finding;
  Params params;
  Inputs inputs;
};

std::string format_entry(const Entry& entry);
/// These throw bad input.
Entry parse_entry(std::string_view text);
Entry read_entry(const std::filesystem::path& path);
/// A relative path that leads nowhere but down, whatever the name.
std::filesystem::path target_folder(const std::string& target, bool built_in);
/// The absolute path that its content gives it, in its target's folder under `corpus`.
std::filesystem::path entry_path(const Entry& entry, const std::filesystem::path& corpus);
/// Writes it there, whole or not at all.
std::filesystem::path save_entry(const Entry& entry, const std::filesystem::path& corpus);

/// The entry's case in `space`. Throws bad input if it is damaged, and "cannot check" if it has a parameter or a word
/// that the space lacks; unless `other_target`, whose knobs may well differ.
Case case_of(const Entry& entry, const Space& space, bool other_target);

}  // namespace wavefuzz
