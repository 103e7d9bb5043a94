#include <nlohmann/json.hpp>

#include "reports/documents.h"

namespace wavefuzz {

std::string format_json(std::span<const Result> results) {
  using Json = nlohmann::ordered_json;
  uint64_t cases = 0;
  uint64_t refused = 0;
  double seconds = 0;
  size_t earlier_findings = 0;
  Json findings = Json::array();
  Json notes = Json::array();
  Json errors = Json::array();
  for (const Result& result : results) {
    cases += result.cases;
    refused += result.refused;
    seconds += result.seconds;
    for (const Finding& finding : result.findings) {
      Json params = Json::object();
      for (const auto& [name, value] : finding.params)
        params[name] = std::visit([](const auto& held) { return Json(held); }, value);
      findings.push_back({{"kind", finding.symptom.kind},
                          {"params", params},
                          {"location", finding.symptom.location},
                          {"entry", finding.entry},
                          {"target", result.target},
                          {"device", result.device},
                          {"message", finding.symptom.message},
                          {"conditions", finding.conditions},
                          {"cause", earlier_findings + finding.cause}});
    }
    earlier_findings = findings.size();
    for (const std::string& note : result.notes) notes.push_back({{"target", result.target}, {"message", note}});
    if (result.failure != Status::kClean)
      errors.push_back(
          {{"target", result.target}, {"entry", result.entry}, {"status", result.failure}, {"message", result.error}});
  }
  const Json report{{"cases", cases},     {"seconds", seconds}, {"findings", findings},
                    {"refused", refused}, {"notes", notes},     {"errors", errors}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace wavefuzz
