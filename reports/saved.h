// Results in full, as JSON: in report.json, and in what a campaign keeps from night to night.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "reports/report.h"

namespace wavefuzz {

/// Of report.json and of a campaign's files.
inline constexpr int kSavedFormat = 1;

void to_json(nlohmann::json& json, const Finding& finding);
void from_json(const nlohmann::json& json, Finding& finding);
void to_json(nlohmann::json& json, const Milestone& milestone);
void from_json(const nlohmann::json& json, Milestone& milestone);
void to_json(nlohmann::json& json, const Result& result);
void from_json(const nlohmann::json& json, Result& result);
void to_json(nlohmann::json& json, const Shard& shard);
void from_json(const nlohmann::json& json, Shard& shard);
void to_json(nlohmann::json& json, const Report& report);
void from_json(const nlohmann::json& json, Report& report);

/// Bytes that are not UTF-8 become U+FFFD.
std::string format_saved(nlohmann::json object);
/// Hands `read` the file's object. Throws bad input that names the file, if that is damaged or has another format.
void read_saved(const std::filesystem::path& path, const std::function<void(const nlohmann::json&)>& read);

void write_heat_maps(const std::filesystem::path& path, const std::vector<HeatMap>& maps);
std::vector<HeatMap> read_heat_maps(const std::filesystem::path& path);

/// Of a report.json.
Report read_report(const std::filesystem::path& path);
/// The report as `read_report` would give it back, so that all its text is UTF-8.
Report as_saved(const Report& report);

}  // namespace wavefuzz
