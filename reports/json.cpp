#include <nlohmann/json.hpp>

#include "reports/documents.h"
#include "reports/saved.h"

namespace wavefuzz {
namespace {

using Json = nlohmann::ordered_json;

Json brief(const Item& item, size_t first_cause) {
  const Finding& finding = *item.finding;
  Json params = Json::object();
  for (const auto& [name, value] : finding.params)
    params[name] = std::visit([](const auto& held) { return Json(held); }, value);
  Json json{{"kind", finding.symptom.kind},         {"params", params},
            {"location", finding.symptom.location}, {"entry", finding.entry},
            {"target", item.result->target},        {"device", item.result->device},
            {"message", finding.symptom.message},   {"conditions", finding.conditions},
            {"cause", first_cause + finding.cause}, {"id", finding.id}};
  if (!finding.accepted.empty()) json["accepted"] = finding.accepted;
  if (item.standing != Standing::kUntracked)
    json.update({{"state", name_of(item.standing)}, {"devices", item.devices}});
  return json;
}

/// A campaign names a finding once. Elsewhere each result has its own, so that each replayed entry has its answer.
std::vector<Item> listed_findings(const Report& report) {
  if (report.is_campaign()) return distinct_findings(report);
  std::vector<Item> items;
  for (const Result& result : report.results) {
    for (const Finding& finding : result.findings) items.push_back({&result, &finding, finding.standing, true});
  }
  return items;
}

}  // namespace

std::string format_json(const Report& report, bool with_results) {
  uint64_t cases = 0;
  uint64_t refused = 0;
  double seconds = 0;
  std::vector<size_t> first_causes{0};
  Json notes = Json::array();
  Json errors = Json::array();
  for (const Result& result : report.results) {
    cases += result.cases;
    refused += result.refused;
    seconds += result.seconds;
    first_causes.push_back(first_causes.back() + result.findings.size());
    for (const std::string& note : result.notes) notes.push_back({{"target", result.target}, {"message", note}});
    if (result.failure != Status::kClean)
      errors.push_back(
          {{"target", result.target}, {"entry", result.entry}, {"status", result.failure}, {"message", result.error}});
  }
  Json findings = Json::array();
  Json absent = Json::array();
  for (const Item& item : listed_findings(report))
    (item.shown ? findings : absent).push_back(brief(item, first_causes[item.result - report.results.data()]));
  Json json{{"cases", cases},     {"seconds", seconds}, {"findings", findings},
            {"refused", refused}, {"notes", notes},     {"errors", errors}};
  if (report.is_campaign()) json.update({{"absent", absent}, {"shards", nlohmann::json(report.shards)}});
  if (with_results) json.update({{"format", kSavedFormat}, {"saved", nlohmann::json(report)}});
  return json.dump(with_results ? -1 : 2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace wavefuzz
