// A test case for each result, in the form that Ant's JUnit task writes and CI servers read.
#include <pugixml.hpp>
#include <sstream>

#include "reports/documents.h"
#include "reports/terminal.h"

namespace wavefuzz {

std::string format_junit(const Report& report) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  size_t failures = 0;
  size_t errors = 0;
  for (const Result& result : report.results) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = printable(result.target.empty() ? "wavefuzz" : result.target).c_str();
    const std::string& name = result.entry.empty() ? result.device : result.entry;
    test.append_attribute("name") = printable(name.empty() ? "set-up" : name).c_str();
    test.append_attribute("time") = std::to_string(result.seconds).c_str();
    const auto failing = std::ranges::find(result.findings, "", &Finding::accepted);
    if (failing != result.findings.end()) {
      ++failures;
      pugi::xml_node failure = test.append_child("failure");
      failure.append_attribute("type") = printable(failing->symptom.kind).c_str();
      failure.append_attribute("message") = printable(failing->symptom.message).c_str();
      failure.text() = (format_result(result) + printable(result.error)).c_str();
      continue;
    }
    if (result.failure != Status::kClean) {
      ++errors;
      test.append_child("error").append_attribute("message") = printable(result.error).c_str();
    }
    if (!result.findings.empty()) test.append_child("system-out").text() = format_result(result).c_str();
  }
  suite.append_attribute("name") = "wavefuzz";
  suite.append_attribute("tests") = report.results.size();
  suite.append_attribute("failures") = failures;
  suite.append_attribute("errors") = errors;
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace wavefuzz
