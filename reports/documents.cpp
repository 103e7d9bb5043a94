#include "reports/documents.h"

#include "reports/files.h"
#include "reports/saved.h"

namespace wavefuzz {

void write_documents(const Report& report, const std::filesystem::path& folder) {
  const Report saved = as_saved(report);
  write_file(folder / kReportName, format_json(saved, true));
  write_file(folder / "junit.xml", format_junit(saved));
  write_file(folder / "findings.sarif", format_sarif(saved));
  write_file(folder / "summary.md", format_markdown(saved));
  write_file(folder / "report.html", format_html(saved));
}

}  // namespace wavefuzz
