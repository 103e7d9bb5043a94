#include "fuzz/case/entry.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "reports/files.h"

namespace wavefuzz {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no numbers for these.
const std::map<std::string, float> kSpecialValues{{"nan", NAN}, {"inf", INFINITY}, {"-inf", -INFINITY}};

std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

const Json& member(const Json& object, const char* key, Json::value_t type) {
  const auto found = object.find(key);
  if (found == object.end()) throw bad_input(fmt::format("it has no \"{}\"", key));
  if (found->type() != type) {
    throw bad_input(fmt::format("\"{}\" should be a JSON {}", key,
                                type == Json::value_t::number_unsigned ? "whole number" : Json(type).type_name()));
  }
  return *found;
}

std::string text(const Json& object, const char* key) { return member(object, key, Json::value_t::string); }

float element(const Json& value, const std::string& tensor) {
  if (value.is_number()) return value;
  if (value.is_string() && kSpecialValues.contains(value)) return kSpecialValues.at(value);
  throw bad_input(fmt::format("{} has the element {}, which is no number", tensor, dump(value, -1)));
}

Inputs parse_inputs(const Json& json) {
  Inputs inputs{member(json, "generator", Json::value_t::number_unsigned), text(json, "hash")};
  if (!json.contains("values")) return inputs;
  for (const auto& [tensor, values] : member(json, "values", Json::value_t::object).items()) {
    for (const Json& value : values) inputs.values[tensor].push_back(element(value, tensor));
  }
  return inputs;
}

/// A relative path made only of what every file system and shell takes as it is.
std::string safe_name(std::string name, bool folders) {
  constexpr size_t kMostBytes = 160;
  name.resize(std::clamp<size_t>(name.size(), 1, kMostBytes));
  std::ranges::replace_if(
      name, [&](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && (c != '/' || !folders); }, '_');
  if (name[0] == '/') name[0] = '_';
  return name;
}

}  // namespace

std::filesystem::path target_folder(const std::string& target, bool built_in) { return safe_name(target, built_in); }

std::string format_entry(const Entry& entry) {
  Json json{{"format", kEntryFormat},
            {"target", entry.target},
            {"built_in", entry.built_in},
            {"device", entry.device},
            {"op", entry.op}};
  json["finding"] = {{"kind", entry.finding.kind}, {"site", entry.finding.site}, {"message", entry.finding.message}};
  json["params"] = Json::object();
  for (const auto& [name, value] : entry.params)
    json["params"][name] = std::visit([](const auto& held) { return Json(held); }, value);
  json["inputs"] = {{"generator", entry.inputs.generator}, {"hash", entry.inputs.hash}};
  for (const auto& [tensor, values] : entry.inputs.values) {
    for (const float value : values)
      json["inputs"]["values"][tensor].push_back(
          std::isfinite(value) ? Json(value) : Json(fmt::to_string(std::isnan(value) ? NAN : value)));
  }
  return dump(json, 2) + "\n";
}

Entry parse_entry(std::string_view text_of_entry) {
  static constexpr int kMostDepth = 8;
  // The parser's time grows with the square of an object's members, and of an array's objects.
  static constexpr int kMostMembers = 2048;
  int members = 0;
  Json json;
  try {
    json = Json::parse(text_of_entry, [&](int depth, Json::parse_event_t event, const Json&) {
      if ((event == Json::parse_event_t::key || event == Json::parse_event_t::object_start) && ++members > kMostMembers)
        throw bad_input(fmt::format("it has more than {} objects and members", kMostMembers));
      if (depth > kMostDepth) throw bad_input(fmt::format("it is nested more than {} deep", kMostDepth));
      return true;
    });
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw bad_input(fmt::format("it is not JSON:{}", what.substr(what.find(']') + 1)));
  }
  if (const Json& format = member(json, "format", Json::value_t::number_unsigned); format != kEntryFormat) {
    throw bad_input(fmt::format("it has format {}, and this wavefuzz reads format {}", dump(format, -1), kEntryFormat));
  }
  Entry entry{text(json, "target"), member(json, "built_in", Json::value_t::boolean), text(json, "device"),
              text(json, "op")};
  const Json& finding = member(json, "finding", Json::value_t::object);
  entry.finding = {text(finding, "kind"), text(finding, "site"), text(finding, "message")};
  for (const auto& [name, value] : member(json, "params", Json::value_t::object).items()) {
    if (!value.is_string() && !value.is_number_integer())
      throw bad_input(fmt::format("the parameter {} is neither a whole number nor a word", name));
    entry.params.emplace_back(name, value.is_string() ? Value(value.get<std::string>()) : Value(value.get<int64_t>()));
  }
  entry.inputs = parse_inputs(member(json, "inputs", Json::value_t::object));
  return entry;
}

Entry read_entry(const std::filesystem::path& path) {
  const std::string text = read_file(path, kMostEntryBytes);
  try {
    return parse_entry(text);
  } catch (const Error& error) {
    throw bad_input(fmt::format("damaged entry: {}", error.what()));
  }
}

std::filesystem::path entry_path(const Entry& entry, const std::filesystem::path& corpus) {
  // The message is left out of the name, since it has paths that differ from checkout to checkout.
  Entry identity = entry;
  identity.finding.message.clear();
  const std::string key = format_entry(identity);
  const std::string name =
      fmt::format("{}-{:012x}.json", safe_name(entry.finding.kind, false), XXH3_64bits(key.data(), key.size()) >> 16);
  return std::filesystem::absolute(corpus / target_folder(entry.target, entry.built_in) / name).lexically_normal();
}

std::filesystem::path save_entry(const Entry& entry, const std::filesystem::path& corpus) {
  const std::filesystem::path path = entry_path(entry, corpus);
  write_file(path, format_entry(entry));
  return path;
}

Case case_of(const Entry& entry, const Space& space, bool other_target) {
  Case values = space.simplest();
  std::vector<bool> given(space.size());
  for (const auto& [name, value] : entry.params) {
    const auto index = space.find(name);
    if (!index && other_target) continue;
    if (!index) throw cannot_check(fmt::format("the entry sets {}, but the target has only {}", name, space.names()));
    const auto parsed = space[*index].parse(to_text(value));
    if (!parsed) throw bad_input(fmt::format("damaged entry: '{}' is no value for {}", to_text(value), name));
    values[*index] = *parsed;
    given[*index] = true;
  }
  for (size_t i = 0; i < space.size(); ++i) {
    const Parameter& parameter = space[i];
    if (given[i] || parameter.owner != Parameter::Owner::kOp) continue;
    if (parameter.kind != Parameter::Kind::kPadding)
      throw bad_input(fmt::format("damaged entry: it does not set {}", parameter.name));
    values[i] = 0;
  }
  return values;
}

}  // namespace wavefuzz
