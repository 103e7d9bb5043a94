// The executor's coverage on its way to libFuzzer. The executor needs a large map to keep kernels apart, but libFuzzer
// takes longer to clear and read one than a small case takes to run. So it gets a small one, in which each place has a
// number in the order of its first hit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wavefuzz {

class CoverageMap {
 public:
  static constexpr size_t kPlaces = 1 << 15;

  /// Hands `hits` on, and clears them. True if one of them is the first at its place.
  bool collect();
  /// Hands on one place, counted round and round the map. True if that is its first hit.
  bool mark(size_t place);

  alignas(64) std::array<uint8_t, kPlaces> hits{};

 private:
  std::array<uint16_t, kPlaces> numbers_{};  // From 1.
  uint16_t known_ = 0;
};

}  // namespace wavefuzz
