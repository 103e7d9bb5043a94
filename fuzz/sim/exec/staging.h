// A memory op's bytes, lane after lane as memory holds them, and their way to and from registers of 32-bit words.
#pragma once

#include <algorithm>

#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {

template <uint32_t Bytes>
struct alignas(64) Staging {
  static constexpr uint32_t kWords = std::max(Bytes / 4, 1U);
  using Words = std::array<U32, kWords>;

  std::array<std::byte, size_t{kMaxLanes} * Bytes> bytes;

  /// The registers' contents for the sixteen lanes whose bytes are at `from`.
  [[gnu::always_inline]] static Words split(const std::byte* from) {
    if constexpr (Bytes == 1) return {to<uint32_t>(load<Vec<uint8_t>>(from))};
    if constexpr (Bytes == 2) return {to<uint32_t>(load<Vec<uint16_t>>(from))};
    if constexpr (Bytes == 4) return {load<U32>(from)};
    if constexpr (Bytes == 8) return deal(load<U32>(from), load<U32>(from + 64));
    if constexpr (Bytes == 16) {
      const auto [a, b] = deal(load<U32>(from), load<U32>(from + 64));
      const auto [c, d] = deal(load<U32>(from + 128), load<U32>(from + 192));
      const auto [x, z] = deal(a, c);
      const auto [y, w] = deal(b, d);
      return {x, y, z, w};
    }
  }

  /// The same for sixteen lanes that all have the bytes at `from`.
  [[gnu::always_inline]] static Words spread(const std::byte* from) {
    Words words;
    for (uint32_t word = 0; word < kWords; ++word) {
      uint32_t value = 0;
      std::memcpy(&value, from + size_t{word} * 4, std::min(Bytes, 4U));
      words[word] = value;
    }
    return words;
  }

  /// The other way: the bytes of sixteen lanes, from their registers' contents.
  [[gnu::always_inline]] static void join(std::byte* out, const U32* words) {
    if constexpr (Bytes == 1) store(out, to<uint8_t>(words[0]));
    if constexpr (Bytes == 2) store(out, to<uint16_t>(words[0]));
    if constexpr (Bytes == 4) store(out, words[0]);
    if constexpr (Bytes == 8) store(out, riffle(words[0], words[1]));
    if constexpr (Bytes == 16) {
      const auto [a, c] = riffle(words[0], words[2]);
      const auto [b, d] = riffle(words[1], words[3]);
      store(out, riffle(a, b));
      store(out + 128, riffle(c, d));
    }
  }

  /// Fills the staging buffer from the registers at `slots`.
  [[gnu::always_inline]] void gather(const std::byte* frame, const Slot* slots, uint32_t chunks) {
    for (uint32_t chunk = 0; chunk < chunks; ++chunk) {
      Words words;
      for (uint32_t word = 0; word < kWords; ++word) words[word] = get<U32>(frame, slots[word], chunk);
      join(bytes.data() + size_t{chunk} * kChunkLanes * Bytes, words.data());
    }
  }

 private:
  /// The even elements of two vectors, and the odd.
  [[gnu::always_inline]] static std::array<U32, 2> deal(U32 a, U32 b) {
    return {__builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30),
            __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31)};
  }
  [[gnu::always_inline]] static std::array<U32, 2> riffle(U32 a, U32 b) {
    return {__builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
            __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)};
  }
};

}  // namespace wavefuzz::sim
