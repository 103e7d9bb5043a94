// A whole run as a file. docs/command.md describes each.
#pragma once

#include <span>
#include <string>

#include "reports/finding.h"

namespace wavefuzz {

std::string format_json(std::span<const Result> results);
std::string format_junit(std::span<const Result> results);
std::string format_sarif(std::span<const Result> results);
std::string format_html(std::span<const Result> results);

}  // namespace wavefuzz
