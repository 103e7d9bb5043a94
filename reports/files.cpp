#include "reports/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>

#include "reports/status.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, decltype(&std::fclose)>;

constexpr const char* kDraftExtension = ".wavefuzz-draft";

Error failure(const char* action, const fs::path& path, std::error_code cause = {errno, std::generic_category()}) {
  return bad_input(fmt::format("cannot {} {}: {}", action, path.string(), cause.message()));
}

}  // namespace

void make_folder(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) throw failure("create", path, error);
}

std::string read_file(const fs::path& path, size_t most_bytes) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  if (error) throw failure("read", path, error);
  if (size > most_bytes)
    throw bad_input(fmt::format("{} has {} bytes, and the limit is {}", path.string(), size, most_bytes));
  std::string contents(size, '\0');
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file || std::fread(contents.data(), 1, size, file.get()) != size) throw failure("read", path);
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  make_folder(path.parent_path());
  // Not the process's id, which a writer on another machine may have too.
  const fs::path draft = fmt::format("{}.{:08x}{}", path.string(), std::random_device()(), kDraftExtension);
  const File file(std::fopen(draft.c_str(), "wbxe"), std::fclose);
  if (file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 && std::rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::error_code cause(errno, std::generic_category());
  unlink(draft.c_str());
  throw failure("write", path, cause);
}

bool is_draft(const fs::path& path) { return path.extension() == kDraftExtension; }

ScratchFolder::ScratchFolder(const fs::path& parent) {
  make_folder(parent);
  std::string name = parent / "wavefuzz-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw failure("create a folder in", parent);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace wavefuzz
