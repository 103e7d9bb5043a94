#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace wavefuzz {

/// The command's exit status.
enum class Status : uint8_t { kClean = 0, kFindings = 1, kBadInput = 2, kUnchecked = 3 };

/// Bad input goes before findings, and findings before what could not be checked.
constexpr Status worse(Status a, Status b) {
  for (const Status status : {Status::kBadInput, Status::kFindings, Status::kUnchecked}) {
    if (a == status || b == status) return status;
  }
  return Status::kClean;
}

/// A failure that is not the kernel's.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status(status) {}
  Status status;
};

inline Error bad_input(const std::string& message) { return {Status::kBadInput, message}; }
inline Error cannot_check(const std::string& message) { return {Status::kUnchecked, message}; }

}  // namespace wavefuzz
