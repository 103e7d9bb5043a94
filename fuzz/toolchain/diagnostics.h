// What clang and nvcc print when they fail.
#pragma once

#include <string>
#include <vector>

#include "reports/status.h"

namespace wavefuzz {

/// One error.
struct Complaint {
  std::string file;
  int line;
  std::string text;  ///< With the file and the line.
};

std::vector<Complaint> complaints(const std::string& output);
/// The header that was not found, or nothing.
std::string missing_header(const std::string& output);
/// Bad input, with the compiler's words.
Error compile_error(const std::string& output);

}  // namespace wavefuzz
