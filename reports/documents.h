// A whole run as a file. docs/reports.md describes each.
#pragma once

#include <filesystem>

#include "reports/report.h"

namespace wavefuzz {

inline constexpr const char* kReportName = "report.json";

/// `with_results` adds what `read_report` needs.
std::string format_json(const Report& report, bool with_results = false);
std::string format_junit(const Report& report);
std::string format_sarif(const Report& report);
std::string format_markdown(const Report& report);
std::string format_html(const Report& report);

/// All of the above. Throws bad input.
void write_documents(const Report& report, const std::filesystem::path& folder);

}  // namespace wavefuzz
