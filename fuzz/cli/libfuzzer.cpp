#include "fuzz/cli/libfuzzer.h"

#include <fmt/core.h>

#include <regex>

#include "fuzz/libfuzzer/bundle.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

void copy_whole(const fs::path& from, const fs::path& to) { write_file(to, read_file(from)); }

/// All that these need, but for the C library's own parts, which must match the loader where they run.
void copy_libraries(const fs::path& program, const fs::path& target, const fs::path& folder) {
  const auto [status, listing] = run_program({"ldd", program, target});
  if (status != 0) throw cannot_check("ldd failed: " + listing);
  const std::regex row(R"(\t(\S+) => (.+) \(0x)");
  const std::regex of_c_library(R"(lib(c|m|dl|rt|pthread|util|resolv)\.so.*)");
  for (std::sregex_iterator match(listing.begin(), listing.end(), row), end; match != end; ++match) {
    const std::string name = match->str(1);
    if (!name.starts_with("libwavefuzz_") && !std::regex_match(name, of_c_library))
      copy_whole(match->str(2), folder / name);
  }
  // Ours go with their builds for other processors.
  const fs::path own = installation_root() / "lib";
  for (const fs::path& file : fs::recursive_directory_iterator(own)) {
    if (file.filename().string().starts_with("libwavefuzz_")) copy_whole(file, folder / file.lexically_relative(own));
  }
}

}  // namespace

void write_libfuzzer(const TargetSpec& spec, const Platform& platform, const fs::path& program) {
  if (platform.kind != Platform::Kind::kSim) throw bad_input("a libFuzzer program runs on the executor, not on a GPU");
  if (fs::is_directory(program) || program.filename() == "wavefuzz" || !program.has_filename())
    throw bad_input(fmt::format("{} cannot be the program's name: it is a folder's", program.string()));
  const std::vector<Setup> setups = prepare_targets(spec, {platform});
  if (setups.size() > 1) throw bad_input(fmt::format("{} has several targets; choose one as FILE:NAME", spec.text));
  const Setup& setup = setups.front();
  if (!setup.command.empty()) throw bad_input("a Python target cannot become a libFuzzer program");
  const Bundle bundle{fs::absolute(program)};
  const fs::path original = installation_root() / "bin/wavefuzz-libfuzzer";
  copy_libraries(original, setup.library, bundle.libraries());
  copy_whole(setup.library, bundle.target_library());
  write_file(bundle.target_name(), setup.declared_name);
  copy_whole(original, bundle.program);
  fs::permissions(bundle.program, fs::status(original).permissions());
}

}  // namespace wavefuzz
