// A target as a plain libFuzzer program, with all that it needs in a folder beside it.
#pragma once

#include <filesystem>

namespace wavefuzz {

struct Bundle {
  std::filesystem::path program;

  /// Programs in one folder share this. The program's RPATH names it.
  [[nodiscard]] std::filesystem::path libraries() const { return program.parent_path() / "wavefuzz/lib"; }
  [[nodiscard]] std::filesystem::path target_library() const { return beside(".so"); }
  /// Holds the name that the target is declared under.
  [[nodiscard]] std::filesystem::path target_name() const { return beside(".txt"); }

 private:
  [[nodiscard]] std::filesystem::path beside(const char* ending) const {
    return program.parent_path() / "wavefuzz" / (program.filename().string() + ending);
  }
};

}  // namespace wavefuzz
