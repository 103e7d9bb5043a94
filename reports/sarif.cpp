// SARIF 2.1.0, for code scanning.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "reports/documents.h"
#include "reports/terminal.h"

namespace wavefuzz {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char c : path) {
    const bool plain = std::isalnum(c) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return uri;
}

/// Braces in a message would be placeholders (section 3.11.5), and square brackets a link (3.11.6).
Json message_of(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("](")) escaped += '\\';
    escaped.append(text[i] == '{' || text[i] == '}' ? 2 : 1, text[i]);
  }
  return {{"text", escaped}};
}

Json result_of(const Item& item) {
  const Finding& finding = *item.finding;
  const Symptom& symptom = finding.symptom;
  Json json{{"ruleId", symptom.kind},
            {"level", item.fails() ? "error" : "note"},
            {"message",
             message_of(fmt::format("{} on {}: {}{}{}", item.result->target, fmt::join(item.devices, ", "),
                                    symptom.message, finding.smallest.empty() ? "" : ". Case: ", finding.smallest))}};
  // A finding without a source line is shown at its entry.
  const auto [file, line] = symptom.file_and_line().value_or(std::pair(nearby(finding.entry), 1));
  Json region{{"startLine", line}};
  if (const auto text = finding.exhibits.excerpt.find(line); text != finding.exhibits.excerpt.end())
    region["snippet"] = {{"text", text->second}};
  if (!file.empty())
    json["locations"] = {{{"physicalLocation", {{"artifactLocation", {{"uri", uri_of(file)}}}, {"region", region}}}}};
  if (!finding.id.empty()) json["partialFingerprints"] = {{"wavefuzzId/v1", finding.id}};
  if (item.standing != Standing::kUntracked)
    json["baselineState"] = item.standing == Standing::kNew ? "new" : "unchanged";
  json["suppressions"] = Json::array();
  if (!item.fails())
    json["suppressions"].push_back({{"kind", "external"}, {"status", "accepted"}, {"justification", finding.accepted}});
  return json;
}

}  // namespace

std::string format_sarif(const Report& report) {
  Json rules = Json::array();
  Json findings = Json::array();
  Json errors = Json::array();
  std::set<std::string> kinds;
  // Code scanning closes an alert that an upload lacks, so fixed findings are left out.
  for (const Item& item : distinct_findings(report)) {
    if (!item.shown) continue;
    const std::string& kind = item.finding->symptom.kind;
    if (kinds.insert(kind).second) rules.push_back({{"id", kind}, {"shortDescription", message_of(kind)}});
    findings.push_back(result_of(item));
  }
  for (const Result& result : report.results) {
    if (result.failure != Status::kClean)
      errors.push_back({{"level", "error"}, {"message", message_of(describe_error(result))}});
  }
  const Json invocation{{"executionSuccessful", errors.empty()}, {"toolExecutionNotifications", errors}};
  const Json run{{"tool", {{"driver", {{"name", "wavefuzz"}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", findings}};
  return Json{{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Json::array({run})}}.dump(
             2, ' ', false, Json::error_handler_t::replace) +
         "\n";
}

}  // namespace wavefuzz
