// The syntax of AMDGPU inline assembly, as LLVM IR holds it (operands are $0, $1, ...). Meaning is left to the caller.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wavefuzz::sim {

struct AssemblyOperand {
  struct Reference {
    uint32_t index;
    bool operator==(const Reference&) const = default;
  };
  /// A string is a name, such as "off" or "vcc".
  std::variant<Reference, int64_t, double, std::string> value;
  bool negated = false;
  bool absolute = false;
};

/// SDWA's selectors are numbered BYTE_0 to BYTE_3, WORD_0, WORD_1, and then this, DWORD.
inline constexpr int kWholeWord = 6;

struct AssemblyStatement {
  std::string mnemonic;  ///< In lower case, without an encoding suffix such as _e32.
  std::vector<AssemblyOperand> operands;
  /// "offset:16", "op_sel:[0,1]" and "glc" give {16}, {0, 1} and {}.
  std::map<std::string, std::vector<int64_t>, std::less<>> modifiers;
};

/// Throws Unsupported on anything else than instructions and comments, such as a label.
std::vector<AssemblyStatement> parse_assembly(std::string_view text);

}  // namespace wavefuzz::sim
