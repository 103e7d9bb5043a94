// Results for a person at a terminal.
#pragma once

#include <span>
#include <string>

#include "reports/report.h"

namespace wavefuzz {

/// The findings, those of one cause together, and then a summary. The result's error is not in it.
std::string format_result(const Result& result);
/// What changed in a campaign, a line for each cause.
std::string format_summary(const Report& report);
std::string format_progress(const Result& result, size_t kept);

/// The command that runs the finding's entry again, ready to paste into a shell.
std::string replay_command(const Result& result, const Finding& finding);
/// Quoted, if a shell would take it for anything but one word.
std::string shell_word(const std::string& word);
/// Relative to the current folder, if it lies below that.
std::string nearby(const std::string& path);
/// With control characters written out, so that a name or a message cannot steer the terminal.
std::string printable(std::string_view text);

}  // namespace wavefuzz
