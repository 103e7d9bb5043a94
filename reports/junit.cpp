// A test case for each result, in the form that Ant's JUnit task writes and CI servers read.
#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "reports/documents.h"
#include "reports/terminal.h"

namespace wavefuzz {

std::string format_junit(std::span<const Result> results) {
  const auto has_findings = [](const Result& result) { return !result.findings.empty(); };
  const auto has_only_an_error = [&](const Result& result) {
    return !has_findings(result) && result.failure != Status::kClean;
  };
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") = "wavefuzz";
  suite.append_attribute("tests") = results.size();
  suite.append_attribute("failures") = std::ranges::count_if(results, has_findings);
  suite.append_attribute("errors") = std::ranges::count_if(results, has_only_an_error);
  for (const Result& result : results) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = printable(result.target).c_str();
    test.append_attribute("name") = printable(result.entry.empty() ? result.device : result.entry).c_str();
    test.append_attribute("time") = std::to_string(result.seconds).c_str();
    if (has_findings(result)) {
      pugi::xml_node failure = test.append_child("failure");
      failure.append_attribute("type") = result.findings[0].symptom.kind.c_str();
      failure.append_attribute("message") = printable(result.findings[0].symptom.message).c_str();
      failure.text() = (format_result(result) + printable(result.error)).c_str();
    } else if (has_only_an_error(result)) {
      test.append_child("error").append_attribute("message") = printable(result.error).c_str();
    }
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace wavefuzz
