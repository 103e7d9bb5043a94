#include "fuzz/driver/config.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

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

ConfiguredTarget read_target(const toml::table& table, const fs::path& folder) {
  require_known_keys(table, {"source", "flags", "devices"});
  const auto source = table["source"].value<std::string>();
  if (!source) throw mistake(table.source(), "a target needs 'source', a string");
  ConfiguredTarget target{
      {built_in_targets().contains(*source) ? *source : (folder / *source).string(), strings(table, "flags")}};
  for (std::string& flag : target.spec.flags) {
    if (flag.starts_with("-I") && flag.size() > 2) flag = "-I" + (folder / flag.substr(2)).string();
  }
  for (const std::string& device : strings(table, "devices")) {
    try {
      target.platforms.push_back(Platform::parse(device));
    } catch (const Error& error) {
      throw mistake(table["devices"].node()->source(), fmt::format("in 'devices', {}", error.what()));
    }
  }
  return target;
}

}  // namespace

std::vector<ConfiguredTarget> parse_config(std::string_view text, const std::string& name, const fs::path& folder) {
  toml::table root;
  try {
    root = toml::parse(text, name);
  } catch (const toml::parse_error& error) {
    throw mistake(error.source(), std::string(error.description()));
  }
  require_known_keys(root, {"target"});
  const toml::array* tables = root["target"].as_array();
  if (tables == nullptr || !tables->is_array_of_tables()) throw bad_input(name + " has no [[target]]");
  std::vector<ConfiguredTarget> targets;
  for (const toml::node& table : *tables) targets.push_back(read_target(*table.as_table(), folder));
  return targets;
}

std::vector<ConfiguredTarget> read_config(const fs::path& path) {
  return parse_config(read_file(path, 1 << 20), path, path.parent_path());
}

}  // namespace wavefuzz
