// What the executor expects where a HIP program embeds its device code: this header, then LLVM IR as bitcode or text.
#pragma once

#include <array>
#include <cstdint>

namespace wavefuzz::sim {

struct CodeObjectHeader {
  std::array<char, 8> magic{'W', 'A', 'V', 'E', 'F', 'Z', 'I', 'R'};
  std::array<char, 16> architecture{};
  uint64_t bitcode_bytes = 0;
};

}  // namespace wavefuzz::sim
