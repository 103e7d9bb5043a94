// Bounded access to one row: bytes past the bound read as zero and are not written. AMD's buffer descriptors do that in
// hardware; elsewhere it is done by hand.
#pragma once

#include "numbers.h"

namespace kernels {

#ifdef __AMDGCN__
class RowBuffer {
 public:
  __device__ RowBuffer(const void* row, uint32_t bound) : bound(bound), descriptor_(__builtin_amdgcn_make_buffer_rsrc(const_cast<void*>(row), 0, bound, kFlags)) {}

  __device__ WordPack<4> load(uint32_t offset) const { return bit_cast<WordPack<4>>(__builtin_amdgcn_raw_buffer_load_b128(descriptor_, offset, 0, 0)); }
  __device__ uint8_t load_byte(uint32_t offset) const { return __builtin_amdgcn_raw_buffer_load_b8(descriptor_, offset, 0, 0); }

  template <int Words>
  __device__ void store(uint32_t offset, WordPack<Words> words) const {
    using Vector = uint32_t __attribute__((ext_vector_type(Words)));
    if constexpr (Words == 1) __builtin_amdgcn_raw_buffer_store_b32(words.at[0], descriptor_, offset, 0, 0);
    if constexpr (Words == 2) __builtin_amdgcn_raw_buffer_store_b64(bit_cast<Vector>(words), descriptor_, offset, 0, 0);
    if constexpr (Words == 4) __builtin_amdgcn_raw_buffer_store_b128(bit_cast<Vector>(words), descriptor_, offset, 0, 0);
  }
  __device__ void store_byte(uint32_t offset, uint8_t byte) const { __builtin_amdgcn_raw_buffer_store_b8(byte, descriptor_, offset, 0, 0); }

  uint32_t bound;

 private:
  // The descriptor's last word: 32-bit data, and on RDNA the raw range check.
#ifdef __GFX9__
  static constexpr int kFlags = 0x00020000;
#else
  static constexpr int kFlags = 0x31004000;
#endif
  __amdgpu_buffer_rsrc_t descriptor_;
};
#else
class RowBuffer {
 public:
  __device__ RowBuffer(const void* row, uint32_t bound) : bound(bound), row_(static_cast<uint8_t*>(const_cast<void*>(row))) {}

  __device__ WordPack<4> load(uint32_t offset) const {
    if (is_whole(offset, 16)) return *reinterpret_cast<const WordPack<4>*>(row_ + offset);
    WordPack<4> words{};
    for (int i = 0; i < 16; ++i) words.at[i / 4] |= static_cast<uint32_t>(load_byte(offset + i)) << (i % 4 * 8);
    return words;
  }
  __device__ uint8_t load_byte(uint32_t offset) const { return offset < bound ? row_[offset] : 0; }

  template <int Words>
  __device__ void store(uint32_t offset, WordPack<Words> words) const {
    if (is_whole(offset, sizeof words)) {
      *reinterpret_cast<WordPack<Words>*>(row_ + offset) = words;
      return;
    }
    for (int i = 0; i < 4 * Words; ++i) store_byte(offset + i, words.at[i / 4] >> (i % 4 * 8));
  }
  __device__ void store_byte(uint32_t offset, uint8_t byte) const {
    if (offset < bound) row_[offset] = byte;
  }

  uint32_t bound;

 private:
  __device__ bool is_whole(uint32_t offset, uint32_t bytes) const { return offset + bytes <= bound && reinterpret_cast<uintptr_t>(row_ + offset) % bytes == 0; }

  uint8_t* row_;
};
#endif

// Some cards drop a whole dword that crosses the bound, so a row's last one to three bytes go one at a time.

/// Completes `words`, which were loaded from `offset`.
__device__ inline void load_tail(const RowBuffer& row, uint32_t offset, WordPack<4>& words) {
  const uint32_t tail = row.bound & ~3U;
  if (tail == row.bound || tail - offset >= sizeof words) return;
  uint32_t last = 0;
  for (uint32_t at = tail; at < row.bound; ++at) last |= static_cast<uint32_t>(row.load_byte(at)) << (8 * (at - tail));
#pragma unroll
  for (int i = 0; i < 4; ++i) words.at[i] = offset + 4 * i == tail ? last : words.at[i];
}

template <int Words>
__device__ inline void store_tail(const RowBuffer& row, uint32_t offset, WordPack<Words> words) {
  const uint32_t tail = row.bound & ~3U;
  if (tail == row.bound || tail - offset >= sizeof words) return;
  uint32_t last = 0;
#pragma unroll
  for (int i = 0; i < Words; ++i) last = offset + 4 * i == tail ? words.at[i] : last;
  for (uint32_t at = tail; at < row.bound; ++at, last >>= 8) row.store_byte(at, last);
}

}  // namespace kernels
