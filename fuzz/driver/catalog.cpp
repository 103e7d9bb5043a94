#include "fuzz/driver/catalog.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/driver/python.h"
#include "fuzz/toolchain/compiler.h"
#include "fuzz/toolchain/installation.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

struct Located {
  fs::path file;
  bool built_in = false;
  std::string only;  // The target after the colon.
};

Located locate(const std::string& text) {
  const auto built_in = built_in_targets();
  if (const auto found = built_in.find(text); found != built_in.end()) return {found->second, true};
  std::error_code unreadable;
  if (fs::is_regular_file(text, unreadable)) return {text};
  if (const size_t colon = text.rfind(':');
      colon != std::string::npos && fs::is_regular_file(text.substr(0, colon), unreadable)) {
    return {text.substr(0, colon), false, text.substr(colon + 1)};
  }
  std::vector<std::string_view> names(built_in.size());
  std::ranges::transform(built_in, names.begin(), [](const auto& target) -> std::string_view { return target.first; });
  throw bad_input(
      fmt::format("'{}' is neither a file nor a built-in target; those are {}", text, fmt::join(names, ", ")));
}

bool is_library(const fs::path& file) { return file.extension() == ".so"; }

}  // namespace

std::map<std::string, fs::path> built_in_targets() {
  std::map<std::string, fs::path> targets;
  const fs::path root = shared_folder("kernels");
  for (const fs::path& file : fs::recursive_directory_iterator(root)) {
    if (file.extension() == ".hip" && file.parent_path().filename() != "starters")
      targets[file.lexically_relative(root).replace_extension()] = file;
  }
  return targets;
}

fs::path source_of(const TargetSpec& spec) { return locate(spec.text).file; }

Platform default_platform(const TargetSpec& spec) {
  const Located located = locate(spec.text);
  return located.built_in || is_library(located.file) || is_python(located.file)
             ? Platform::parse(kDefaultDevice)
             : default_platform(located.file, spec.flags);
}

Platform identify(Platform platform) {
  if (platform.architecture.empty()) platform.architecture = WorkerProcess({platform}).loaded().architecture;
  return platform;
}

fs::path build_library(const TargetSpec& spec, const Platform& platform) {
  const fs::path file = source_of(spec);
  if (is_python(file)) throw bad_input(fmt::format("{} needs no building: fuzz it as it is", file.string()));
  return is_library(file) ? fs::absolute(file) : compile(std::array{file}, platform, spec.flags, Coverage::kHostCode);
}

std::vector<Setup> prepare_targets(const TargetSpec& spec, Setup base) {
  const Located located = locate(spec.text);
  base.source = spec.text;
  base.flags = spec.flags;
  base.command.clear();
  if (is_python(located.file)) {
    base.command = python_worker(base.platform);
    base.library = fs::absolute(located.file).lexically_normal();
  } else {
    base.platform = identify(base.platform);
    base.library = build_library(spec, base.platform);
  }
  base.built_in = located.built_in;
  if (located.built_in) {
    base.name = spec.text;
    base.declared_name = located.file.stem();
    return {base};
  }
  Worker worker = std::make_unique<WorkerProcess>(base);
  const Loaded loaded = worker->loaded();
  if (base.spare) *base.spare = std::move(worker);
  if (is_library(located.file) && base.platform.kind == Platform::Kind::kSim &&
      loaded.architecture != base.platform.architecture) {
    throw bad_input(fmt::format("{} was built for --device sim:{}", located.file.string(), loaded.architecture));
  }
  if (loaded.targets.empty()) {
    throw bad_input(fmt::format("{} declares no target: add {}", located.file.string(),
                                is_python(located.file) ? "@wavefuzz.target(op)" : "WAVEFUZZ_TARGET(name, launcher)"));
  }
  std::vector<Setup> setups;
  for (const std::string& name : loaded.targets) {
    base.name = base.declared_name = name;
    if (located.only.empty() || located.only == name) setups.push_back(base);
  }
  if (setups.empty())
    throw bad_input(fmt::format("{} has no target '{}'; the choices are {}", located.file.string(), located.only,
                                fmt::join(loaded.targets, ", ")));
  return setups;
}

}  // namespace wavefuzz
