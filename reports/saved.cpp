#include "reports/saved.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "reports/files.h"

namespace nlohmann {

template <>
struct adl_serializer<wavefuzz::Value> {
  static void to_json(json& to, const wavefuzz::Value& value) {
    std::visit([&](const auto& held) { to = held; }, value);
  }
  static void from_json(const json& from, wavefuzz::Value& value) {
    value = from.is_string() ? wavefuzz::Value(from.get<std::string>()) : wavefuzz::Value(from.get<int64_t>());
  }
};

}  // namespace nlohmann

namespace wavefuzz {

using Json = nlohmann::json;

// As the library's own macro, but for functions that saved.h declares. A member that a file lacks keeps its default.
#define SAVED(Type, ...)                                                                           \
  void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {                               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                       \
  }                                                                                                \
  void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) { /* NOLINT(*-parentheses) */ \
    const Type nlohmann_json_default_obj;                                                          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM_WITH_DEFAULT, __VA_ARGS__))        \
  }

NLOHMANN_JSON_SERIALIZE_ENUM(Standing, {{Standing::kUntracked, ""},  // NOLINT(modernize-avoid-c-arrays)
                                        {Standing::kNew, "new"},
                                        {Standing::kKnown, "known"},
                                        {Standing::kFlaky, "flaky"},
                                        {Standing::kFixed, "fixed"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Shard::State, {{Shard::State::kMissing, "missing"},  // NOLINT(modernize-avoid-c-arrays)
                                            {Shard::State::kUnfinished, "unfinished"},
                                            {Shard::State::kFinished, "finished"}})

// The workers' protocol has functions of these names for a plain symptom.
struct SavedSymptom : Symptom {};
SAVED(SavedSymptom, kind, site, message, location, stack)
SAVED(HeatMap::Element, name, expected, actual)
SAVED(HeatMap, tensor, rows, columns, cell, cells, tile, matrix_rows, rank_rows, rank_columns, wrong, complete, samples)
SAVED(ShapeMap::Axis, name, values)
SAVED(ShapeMap, down, across, cells)
SAVED(Exhibits, excerpt, outputs, shapes)
SAVED(FileCoverage, file, reached, missed)
SAVED(Milestone, seconds, discoveries)
SAVED(Shard, number, state, starts, started, seconds, cases)
SAVED(Result, target, device, entry, is_program, cases, refused, seconds, findings, notes, replay_options, failure,
      error, absent, coverage, timeline)
SAVED(Report, results, shards)

struct SavedFinding : Finding {};
SAVED(SavedFinding, params, smallest, conditions, entry, cause, id, standing, first_seen, accepted, exhibits)

void to_json(Json& json, const Finding& finding) {
  json = SavedFinding{finding};
  json.update(SavedSymptom{finding.symptom});
}

void from_json(const Json& json, Finding& finding) {
  finding = json.get<SavedFinding>();
  finding.symptom = json.get<SavedSymptom>();
}

std::string format_saved(Json object) {
  object["format"] = kSavedFormat;
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void read_saved(const std::filesystem::path& path, const std::function<void(const Json&)>& read) {
  const std::string text = read_file(path);
  try {
    const Json json = Json::parse(text);
    if (const int format = json.at("format"); format != kSavedFormat) {
      throw bad_input(
          fmt::format("{} has format {}, and this wavefuzz reads format {}", path.string(), format, kSavedFormat));
    }
    read(json);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw bad_input(fmt::format("{} is damaged:{}", path.string(), what.substr(what.find(']') + 1)));
  }
}

void write_heat_maps(const std::filesystem::path& path, const std::vector<HeatMap>& maps) {
  write_file(path, format_saved({{"outputs", maps}}));
}

std::vector<HeatMap> read_heat_maps(const std::filesystem::path& path) {
  std::vector<HeatMap> maps;
  read_saved(path, [&](const Json& json) { json.at("outputs").get_to(maps); });
  return maps;
}

Report read_report(const std::filesystem::path& path) {
  Report report;
  read_saved(path, [&](const Json& json) { json.at("saved").get_to(report); });
  return report;
}

Report as_saved(const Report& report) { return Json::parse(format_saved(report)); }

}  // namespace wavefuzz
