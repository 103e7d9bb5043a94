// The cards that the executor stands in for.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavefuzz::sim {

/// What a buffer access does with a dword that has bytes on both sides of its descriptor's bound.
enum class StraddleRule : uint8_t {
  kByte,   ///< The bytes below the bound are read or written.
  kDword,  ///< The whole dword reads as zero, or is not written.
};

struct Architecture {
  std::string_view name;
  int wave_size;
  int compute_units;        ///< Of the largest card.
  int least_compute_units;  ///< Of the smallest card or partition.
  int waves_per_unit;
  uint32_t shared_per_unit;
  uint32_t shared_per_workgroup;
  StraddleRule straddle;
};

// Sizes are from ROCm's "GPU hardware specifications". HIP counts an RDNA workgroup processor as one unit.
inline constexpr std::array<Architecture, 3> kArchitectures{{
    {"gfx942", 64, 304, 38, 32, 64 << 10, 64 << 10, StraddleRule::kByte},
    {"gfx950", 64, 256, 32, 32, 160 << 10, 160 << 10, StraddleRule::kDword},
    {"gfx1100", 32, 48, 35, 64, 128 << 10, 64 << 10, StraddleRule::kDword},
}};

inline constexpr int kMaxLanes = 64;
inline constexpr int kMaxWorkgroupSize = 1024;
inline constexpr int kMaxDevices = 64;

constexpr const Architecture* find_architecture(std::string_view name) {
  for (const Architecture& architecture : kArchitectures) {
    if (architecture.name == name) return &architecture;
  }
  return nullptr;
}

}  // namespace wavefuzz::sim
