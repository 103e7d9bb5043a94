// `wavefuzz init OP`: copies the op's starter out of kernels/starters/.
#include <fmt/format.h>

#include <cctype>
#include <set>

#include "fuzz/cli/commands.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

/// "SiluAndMul", "silu_and_mul" and "silu-and-mul" are one name.
std::string letters_of(const std::string& name) {
  std::string letters;
  for (const unsigned char letter : name) {
    if (letter != '_' && letter != '-') letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

fs::path find_starter(const std::string& op) {
  std::set<std::string> names;
  for (const fs::path& file : fs::directory_iterator(shared_folder("kernels") / "starters")) {
    if (letters_of(file.stem()) == letters_of(op)) return file;
    names.insert(file.stem());
  }
  throw bad_input(fmt::format("there is no op '{}'; the choices are {}", op, fmt::join(names, ", ")));
}

}  // namespace

void init_command(const Options& options, Reporter& /*reporter*/) {
  const fs::path starter = find_starter(options.operands[0]);
  const fs::path file = options.output.empty() ? "my_" + starter.filename().string() : options.output;
  if (std::error_code unknown; fs::exists(fs::symlink_status(file, unknown)))
    throw bad_input(fmt::format("{} exists already; name another file with -o", file.string()));
  write_file(fs::absolute(file), read_file(starter));
  fmt::print("Wrote {}. Give it to `wavefuzz fuzz`.\n", file.string());
}

}  // namespace wavefuzz
