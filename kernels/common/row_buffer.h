// Bounded access to one row: bytes past the bound read as zero and are not written. AMD's buffer descriptors do that in
// hardware; elsewhere it is done by hand.
#pragma once

#include "numbers.h"

namespace kernels {

#ifdef __AMDGCN__
class RowBuffer {
 public:
  __device__ RowBuffer(const void* row, uint32_t bound)
      : bound(bound), descriptor_(__builtin_amdgcn_make_buffer_rsrc(const_cast<void*>(row), 0, bound, kFlags)) {}

  __device__ WordPack<4> load(uint32_t offset) const {
    return bit_cast<WordPack<4>>(__builtin_amdgcn_raw_buffer_load_b128(descriptor_, offset, 0, 0));
  }
  __device__ uint32_t load_half(uint32_t offset) const {
    return __builtin_amdgcn_raw_buffer_load_b16(descriptor_, offset, 0, 0);
  }

  template <int Words>
  __device__ void store(uint32_t offset, WordPack<Words> words) const {
    using Vector = uint32_t __attribute__((ext_vector_type(Words)));
    if constexpr (Words == 1) __builtin_amdgcn_raw_buffer_store_b32(words.at[0], descriptor_, offset, 0, 0);
    if constexpr (Words == 2) __builtin_amdgcn_raw_buffer_store_b64(bit_cast<Vector>(words), descriptor_, offset, 0, 0);
    if constexpr (Words == 4)
      __builtin_amdgcn_raw_buffer_store_b128(bit_cast<Vector>(words), descriptor_, offset, 0, 0);
  }
  template <int Bytes>
  __device__ void store_part(uint32_t offset, uint32_t bits) const {
    if constexpr (Bytes == 1) __builtin_amdgcn_raw_buffer_store_b8(bits, descriptor_, offset, 0, 0);
    if constexpr (Bytes == 2) __builtin_amdgcn_raw_buffer_store_b16(bits, descriptor_, offset, 0, 0);
  }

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
  __device__ RowBuffer(const void* row, uint32_t bound)
      : bound(bound), row_(static_cast<uint8_t*>(const_cast<void*>(row))) {}

  __device__ WordPack<4> load(uint32_t offset) const {
    if (is_whole(offset, 16)) return *reinterpret_cast<const WordPack<4>*>(row_ + offset);
    WordPack<4> words{};
    for (int i = 0; i < 4; ++i) words.at[i] = load_half(offset + 4 * i) | load_half(offset + 4 * i + 2) << 16;
    return words;
  }
  __device__ uint32_t load_half(uint32_t offset) const {
    uint32_t bits = 0;
    for (int i = 0; i < 2 && offset + i < bound; ++i) bits |= static_cast<uint32_t>(row_[offset + i]) << (8 * i);
    return bits;
  }

  template <int Words>
  __device__ void store(uint32_t offset, WordPack<Words> words) const {
    if (is_whole(offset, sizeof words)) {
      *reinterpret_cast<WordPack<Words>*>(row_ + offset) = words;
      return;
    }
    for (int i = 0; i < Words; ++i) store_part<4>(offset + 4 * i, words.at[i]);
  }
  template <int Bytes>
  __device__ void store_part(uint32_t offset, uint32_t bits) const {
    for (int i = 0; i < Bytes && offset + i < bound; ++i) row_[offset + i] = bits >> (8 * i);
  }

  uint32_t bound;

 private:
  __device__ bool is_whole(uint32_t offset, uint32_t bytes) const {
    return offset + bytes <= bound && reinterpret_cast<uintptr_t>(row_ + offset) % bytes == 0;
  }

  uint8_t* row_;
};
#endif

// Some cards drop a whole dword that crosses the bound, so a row's last one to three bytes go by themselves.

/// Completes `words`, which were loaded from `offset` in a row of 16-bit elements.
__device__ inline void load_tail(const RowBuffer& row, uint32_t offset, WordPack<4>& words) {
  const uint32_t tail = row.bound & ~3U;
  if (tail == row.bound || tail - offset >= sizeof words) return;
  const uint32_t last = row.load_half(tail);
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
  if ((row.bound & 2) != 0) row.store_part<2>(tail, last);
  if ((row.bound & 1) != 0) row.store_part<1>(row.bound - 1, last >> (8 * (row.bound & 2)));
}

}  // namespace kernels
