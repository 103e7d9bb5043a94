// SARIF 2.1.0, for code scanning.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "reports/documents.h"

namespace wavefuzz {
namespace {

using Json = nlohmann::ordered_json;

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char c : path) {
    const bool plain = std::isalnum(c) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return uri;
}

/// Braces in a message would be placeholders (section 3.11.5).
Json message_of(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return {{"text", escaped}};
}

Json result_of(const Result& result, const Finding& finding) {
  const Symptom& symptom = finding.symptom;
  Json json{{"ruleId", symptom.kind},
            {"level", "error"},
            {"message", message_of(fmt::format("{} on {}: {}{}{}", result.target, result.device, symptom.message,
                                               finding.smallest.empty() ? "" : ". Case: ", finding.smallest))}};
  // A finding without a source line is shown at its entry.
  const auto [file, line] = symptom.file_and_line().value_or(std::pair(finding.entry, 1));
  if (!file.empty())
    json["locations"] = {
        {{"physicalLocation", {{"artifactLocation", {{"uri", uri_of(file)}}}, {"region", {{"startLine", line}}}}}}};
  return json;
}

}  // namespace

std::string format_sarif(std::span<const Result> results) {
  Json rules = Json::array();
  Json findings = Json::array();
  Json errors = Json::array();
  std::set<std::string> kinds;
  for (const Result& result : results) {
    for (const Finding& finding : result.findings) {
      if (kinds.insert(finding.symptom.kind).second) rules.push_back({{"id", finding.symptom.kind}});
      findings.push_back(result_of(result, finding));
    }
    if (result.failure != Status::kClean) errors.push_back({{"level", "error"}, {"message", message_of(result.error)}});
  }
  const Json invocation{{"executionSuccessful", errors.empty()}, {"toolExecutionNotifications", errors}};
  const Json run{{"tool", {{"driver", {{"name", "wavefuzz"}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", findings}};
  return Json{{"version", "2.1.0"}, {"runs", Json::array({run})}}.dump(2, ' ', false, Json::error_handler_t::replace) +
         "\n";
}

}  // namespace wavefuzz
