// What --device names.
#pragma once

#include <cstdint>
#include <string>

namespace wavefuzz {

inline constexpr const char* kDefaultDevice = "sim:gfx942";

struct Platform {
  enum class Kind : uint8_t { kSim, kHip, kCuda };

  /// Ignores letter case. Throws bad input.
  static Platform parse(std::string name);

  Kind kind;
  /// For a GPU, empty until the card has been asked.
  std::string architecture;

  /// "sim", "hip" or "cuda".
  [[nodiscard]] const char* family() const;
  [[nodiscard]] std::string name() const { return kind == Kind::kSim ? "sim:" + architecture : family(); }
};

}  // namespace wavefuzz
