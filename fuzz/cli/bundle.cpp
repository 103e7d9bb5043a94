#include "fuzz/cli/bundle.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "fuzz/driver/config.h"
#include "fuzz/driver/python.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Libraries = std::map<std::string, fs::path>;

/// By name, all the shared libraries that `file` loads.
Libraries loaded_by(const fs::path& file) {
  const Captured listing = run_program({"ldd", file});
  if (listing.status != 0) throw bad_input(fmt::format("cannot list what {} needs: {}", file.string(), listing.output));
  Libraries libraries;
  std::istringstream lines(listing.output);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    const size_t arrow = line.find(" => ");
    if (arrow != std::string::npos)
      libraries[line.substr(0, arrow)] = line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4);
  }
  return libraries;
}

/// The C and C++ runtimes must be the node's, and so must whatever goes with its driver.
bool belongs_to_node(const std::string& name) {
  static const std::set<std::string> kStems{"libc",      "libm",     "libdl",   "libpthread",  "librt",
                                            "libstdc++", "libgcc_s", "libcuda", "libamdhip64", "libnvidia-ml"};
  return kStems.contains(name.substr(0, name.find(".so")));
}

void add_needs(const fs::path& file, Libraries& wanted) {
  const Libraries all = loaded_by(file);
  Libraries own = all;
  for (const auto& [name, path] : all) {
    if (!belongs_to_node(name)) continue;
    own.erase(name);
    if (!path.is_absolute()) continue;
    for (const auto& [its_own, where] : loaded_by(path)) own.erase(its_own);
  }
  wanted.merge(own);
}

void copy_to(const fs::path& from, const fs::path& to) {
  make_folder(to.parent_path());
  fs::copy_file(from, to);
}

void copy_library(const std::string& name, const fs::path& path, const fs::path& folder) {
  if (!path.is_absolute()) throw bad_input(fmt::format("a target needs {}, which the loader does not find", name));
  if (!name.starts_with("libwavefuzz_")) return copy_to(path, folder / "lib" / name);
  // The node's processor may be of another level than this one.
  for (const fs::path& file : fs::recursive_directory_iterator(installation_root() / "lib")) {
    if (file.filename() == name) copy_to(file, folder / file.lexically_relative(installation_root()));
  }
}

std::vector<TargetSpec> targets_of(const Options& options) {
  std::vector<TargetSpec> specs;
  specs.reserve(options.operands.size());
  for (const std::string& operand : options.operands) specs.push_back({operand});
  if (specs.empty()) {
    if (!fs::exists(kConfigName)) throw bad_input(fmt::format("name some targets, or list them in {}", kConfigName));
    for (const ConfiguredTarget& target : read_config(kConfigName).targets) specs.push_back(target.spec);
  }
  for (TargetSpec& spec : specs) {
    if (is_python(source_of(spec)))
      throw bad_input(spec.text + " is a Python target; for those, install the Python package on the node");
    spec.flags.insert(spec.flags.end(), options.flags.begin(), options.flags.end());
    spec.flags.insert(spec.flags.end(), {"-Xlinker", "--disable-new-dtags", "-Xlinker", "-rpath=$ORIGIN/../lib"});
  }
  return specs;
}

}  // namespace

void bundle_command(const Options& options, Reporter& /*reporter*/) {
  const Platform asked = Platform::parse(options.device.value_or(kDefaultDevice));
  if (asked.kind == Platform::Kind::kSim)
    throw bad_input("a bundle is for a GPU: give --device hip:gfx942, cuda:sm_90 or the like");
  const fs::path folder = options.output;
  if (fs::exists(folder) && (!fs::is_directory(folder) || !fs::is_empty(folder)))
    throw bad_input(fmt::format("{} is in the way: a bundle needs a new or empty folder", folder.string()));
  const std::vector<TargetSpec> specs = targets_of(options);
  const Platform platform = identify(asked);

  std::map<fs::path, fs::path> files;  // By their place in the bundle.
  for (const fs::path& program : {installation_root() / "bin/wavefuzz", worker_program(platform)})
    files["bin" / program.filename()] = program;
  toml::array targets;
  for (const TargetSpec& spec : specs) {
    const fs::path source = source_of(spec);
    const fs::path library = build_library(spec, platform);
    fs::path place = fmt::format("targets/{}.so", source.stem().string());
    for (int other = 2; files.try_emplace(place, library).first->second != library; ++other)
      place = fmt::format("targets/{}-{}.so", source.stem().string(), other);
    const std::string only =
        spec.text.starts_with(source.string() + ":") ? spec.text.substr(source.string().size()) : "";
    targets.push_back(toml::table{{"source", place.string() + only}, {"devices", toml::array{platform.family()}}});
  }
  Libraries libraries;
  for (const auto& [place, file] : files) add_needs(file, libraries);

  for (const auto& [name, path] : libraries) copy_library(name, path, folder);
  for (const auto& [place, file] : files) copy_to(file, folder / place);
  // It has no built-in targets, since those are sources.
  write_file(folder / "share/wavefuzz/kernels/.keep", "");
  std::ostringstream config;
  config << toml::table{{"target", targets}} << '\n';
  write_file(folder / kConfigName, config.str());
  fmt::print("Copy {} to the node, and in it run: bin/wavefuzz campaign\n", folder.string());
}

}  // namespace wavefuzz
