// What makes a finding the same finding in another run, and the source text that this rests on.
#pragma once

#include <span>

#include "reports/finding.h"

namespace wavefuzz {

inline constexpr size_t kIdDigits = 12;

/// As many hex digits as an id has.
std::string short_hash(std::string_view text);

/// Without their ends. A file is read once, so that a later edit cannot change a run's ids. Empty if it cannot be read.
std::span<const std::string> source_lines(const std::string& file);

/// Gives the finding its excerpt and its id. That comes from the target, the kind and the site, where a source line
/// counts by its file's name, its function and its code, and not by its number.
void identify(Finding& finding, const std::string& target);

}  // namespace wavefuzz
