// Whole files. Each function throws bad input that names the path and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace wavefuzz {

void make_folder(const std::filesystem::path& path);
std::string read_file(const std::filesystem::path& path, size_t most_bytes = SIZE_MAX);
/// Creates its folder. Whatever happens, a reader sees the old contents or the new.
void write_file(const std::filesystem::path& path, std::string_view contents);
/// Whether it is a file that `write_file` is working on, or was when it was killed.
bool is_draft(const std::filesystem::path& path);

/// A new folder inside `parent`, which is removed with all that is in it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace wavefuzz
