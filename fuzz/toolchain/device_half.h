// Builds the kernels of a file whose host code needs a library that is not there, such as PyTorch.
//
// Stand-ins take the place of the library's headers. The user's files are copied, and the declarations that the
// compiler then rejects are blanked in the copies, round by round, until the rest compiles. Kernels keep their names,
// types and lines, so a target launches them as it would any other. Nothing is left out whose absence could change a
// kernel.
#pragma once

#include <filesystem>
#include <string>

#include "fuzz/toolchain/process.h"

namespace wavefuzz {

bool is_pytorch_header(const std::string& name);
bool has_stand_in(const std::string& header);

/// A source file, and the flags that it is compiled with.
struct Source {
  std::filesystem::path file;
  Arguments flags;
};

/// Commands, each without a Source.
struct Passes {
  std::vector<Arguments> halves;  ///< The host's is the last.
  Arguments check;                ///< Reports the host half's errors.
};

/// Its files go into `folder`, and a ".d" file for the originals beside that. Throws bad input if errors remain.
Source device_half(Source source, const Passes& passes, const std::filesystem::path& folder);

}  // namespace wavefuzz
