#pragma once

#include <span>
#include <string>

#include "reports/finding.h"

namespace wavefuzz {

/// One object for the whole run. docs/command.md gives its members.
std::string format_json(std::span<const Result> results);

}  // namespace wavefuzz
