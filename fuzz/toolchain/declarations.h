// Cuts C++ into its declarations by its brackets alone, so that it also works on code that does not compile.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavefuzz {

struct Declaration {
  /// What its absence would do. The later, the more it matters.
  enum class Role : uint8_t {
    kHost,    ///< Only host code changes, or whatever names it no longer compiles.
    kDevice,  ///< A device function that shares its name with no other: whatever calls it no longer compiles.
    kPinned,  ///< Device code could change unnoticed, as by taking another overload or specialization.
    kTarget,  ///< It names wavefuzz.
  };

  std::string file;
  int first_line = 0;
  int last_line = 0;
  std::string name;  ///< Of a function or a class.
  std::string head;  ///< The tokens before its body, each followed by a space.
  Role role = Role::kHost;
};

struct Outline {
  /// All but system headers, as the compiler names them.
  std::set<std::string> files;
  /// Those of `files` that have their lines to themselves. A member function comes before its class.
  std::vector<Declaration> declarations;
};

/// Reads the output of a compiler's -E.
Outline outline(std::string_view preprocessed);

/// `source` with spaces in place of these declarations of its own. Comments and directives stay, and so does each line.
std::string without(std::string_view source, std::span<const Declaration> declarations);

}  // namespace wavefuzz
