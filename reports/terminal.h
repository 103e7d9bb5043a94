// Results for a person at a terminal.
#pragma once

#include <span>
#include <string>

#include "reports/finding.h"

namespace wavefuzz {

/// The findings, those of one cause together, and then a summary. The result's error is not in it.
std::string format_result(const Result& result);
std::string format_progress(const Result& result, size_t kept);

/// The command that runs the finding's entry again, ready to paste into a shell.
std::string replay_command(const Result& result, const Finding& finding);
/// With control characters written out, so that a name or a message cannot steer the terminal.
std::string printable(std::string_view text);

}  // namespace wavefuzz
