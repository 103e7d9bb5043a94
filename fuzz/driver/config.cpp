#include "fuzz/driver/config.h"

#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>

#include "fuzz/driver/identity.h"
#include "fuzz/toolchain/flags.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

Error mistake(const toml::source_region& where, const std::string& what) {
  return bad_input(fmt::format("{}:{}: {}", where.path ? *where.path : "", where.begin.line, what));
}

void require_known_keys(const toml::table& table, std::initializer_list<std::string_view> keys) {
  for (const auto& [key, value] : table) {
    if (std::ranges::count(keys, key.str()) == 0)
      throw mistake(key.source(),
                    fmt::format("there is no key '{}' here; the choices are {}", key.str(), fmt::join(keys, ", ")));
  }
}

Arguments strings(const toml::table& table, const char* key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return {};
  const toml::array* array = node->as_array();
  if (array == nullptr || !std::ranges::all_of(*array, &toml::node::is_string))
    throw mistake(node->source(), fmt::format("'{}' takes a list of strings", key));
  Arguments values;
  for (const toml::node& element : *array) values.push_back(element.as_string()->get());
  return values;
}

std::string text(const toml::table& table, const char* key, const char* owner) {
  const toml::node* node = table.get(key);
  const std::string value = node != nullptr ? node->value_or(std::string()) : "";
  if (value.find_first_not_of(" \t\r\n") == std::string::npos)
    throw mistake((node != nullptr ? *node : table).source(), fmt::format("{} needs '{}', a string", owner, key));
  return value;
}

template <class Number>
std::optional<Number> number(const toml::table& table, const char* key, const char* unit, Number most) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return std::nullopt;
  const auto value = node->is_number() ? node->value<double>().value_or(0) : 0;
  if (value > 0 && value <= most && static_cast<Number>(value) == value) return static_cast<Number>(value);
  throw mistake(node->source(), fmt::format("'{}' takes a number of {}, above 0 and up to {}", key, unit, most));
}

std::vector<const toml::table*> tables(const toml::table& root, const char* key) {
  const toml::node* node = root.get(key);
  if (node == nullptr) return {};
  const toml::array* array = node->as_array();
  if (array == nullptr || !std::ranges::all_of(*array, &toml::node::is_table))
    throw mistake(node->source(), fmt::format("'{0}' takes tables, each under a heading [[{0}]]", key));
  std::vector<const toml::table*> all;
  for (const toml::node& element : *array) all.push_back(element.as_table());
  return all;
}

Arguments read_flags(const toml::table& table, const fs::path& folder) {
  Arguments flags = strings(table, "flags");
  for (size_t i = 0; i < flags.size(); ++i) {
    if (names_headers(flags[i]) && i + 1 < flags.size()) {
      ++i;
      // A header after -include may be one that the compiler is to search for.
      if (fs::path path = folder / flags[i]; access(path.c_str(), F_OK) == 0) flags[i] = path;
      continue;
    }
    for (const std::string_view option : {std::string_view("-I"), kDatabaseFlag}) {
      if (flags[i].starts_with(option))
        flags[i] = std::string(option) + (folder / flags[i].substr(option.size())).string();
    }
  }
  return flags;
}

std::vector<Platform> read_devices(const toml::table& table) {
  std::vector<Platform> platforms;
  for (const std::string& device : strings(table, "devices")) {
    try {
      platforms.push_back(Platform::parse(device));
    } catch (const Error& error) {
      throw mistake(table["devices"].node()->source(), fmt::format("in 'devices', {}", error.what()));
    }
  }
  return platforms;
}

/// `common` has what the top of the file says.
ConfiguredTarget read_target(const toml::table& table, const fs::path& folder, ConfiguredTarget common) {
  require_known_keys(table, {"source", "flags", "devices"});
  const std::string source = text(table, "source", "a target");
  common.spec.text = built_in_targets().contains(source) ? source : (folder / source).string();
  std::ranges::move(read_flags(table, folder), std::back_inserter(common.spec.flags));
  if (table.contains("devices")) common.platforms = read_devices(table);
  return common;
}

void read_acceptance(const toml::table& table, Acceptances& accepted) {
  require_known_keys(table, {"id", "reason"});
  std::string id = text(table, "id", "an accepted finding");
  std::ranges::transform(id, id.begin(), [](unsigned char c) { return std::tolower(c); });
  if (id.size() != kIdDigits || id.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw mistake(table["id"].node()->source(), fmt::format("'id' takes a finding's {} hex digits", kIdDigits));
  if (!accepted.emplace(id, text(table, "reason", "an accepted finding")).second)
    throw mistake(table["id"].node()->source(), fmt::format("the 'id' {} is accepted twice", id));
}

void read_slurm(const toml::node& node, Config& config) {
  const toml::table* table = node.as_table();
  if (table == nullptr) throw mistake(node.source(), "'slurm' takes a table, under the heading [slurm]");
  require_known_keys(*table, {"shards", "options"});
  config.shards = number(*table, "shards", "shards", kMostShards);
  config.slurm_options = strings(*table, "options");
}

}  // namespace

Config parse_config(std::string_view text, const std::string& name, const fs::path& folder) {
  toml::table root;
  try {
    root = toml::parse(text, name);
  } catch (const toml::parse_error& error) {
    throw mistake(error.source(), std::string(error.description()));
  }
  require_known_keys(root, {"time", "flags", "devices", "target", "accept", "slurm"});
  Config config{.seconds = number(root, "time", "seconds", kMostSeconds)};
  const ConfiguredTarget common{{"", read_flags(root, folder)}, read_devices(root)};
  for (const toml::table* table : tables(root, "target")) config.targets.push_back(read_target(*table, folder, common));
  if (config.targets.empty()) throw bad_input(name + " has no [[target]]");
  for (const toml::table* table : tables(root, "accept")) read_acceptance(*table, config.accepted);
  if (const toml::node* slurm = root.get("slurm")) read_slurm(*slurm, config);
  return config;
}

Config read_config(const fs::path& path) { return parse_config(read_file(path, 1 << 20), path, path.parent_path()); }

void accept(std::vector<Finding>& findings, const Acceptances& accepted) {
  for (Finding& finding : findings) {
    if (const auto reason = accepted.find(finding.id); reason != accepted.end()) finding.accepted = reason->second;
  }
}

}  // namespace wavefuzz
