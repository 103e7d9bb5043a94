// Sixteen values at a time. The libraries that include this are built once for each x86-64 level, and the dynamic
// loader picks one, so the same source runs as AVX-512, AVX2 or SSE2.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace wavefuzz::simd {

inline constexpr int kWidth = 16;

template <class T>
using Vec [[clang::ext_vector_type(kWidth)]] = T;

using U32 = Vec<uint32_t>;
using I32 = Vec<int32_t>;
using U64 = Vec<uint64_t>;
using I64 = Vec<int64_t>;
using F32 = Vec<float>;
using F64 = Vec<double>;

inline constexpr U32 kIota = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// Converts each element's value.
template <class T, class V>
[[gnu::always_inline]] inline Vec<T> to(V v) {
  return __builtin_convertvector(v, Vec<T>);
}

/// Reinterprets each element's bits.
template <class T, class V>
[[gnu::always_inline]] inline Vec<T> as(V v) {
  return __builtin_bit_cast(Vec<T>, v);
}

/// One bit for each nonzero element.
template <class V>
[[gnu::always_inline]] inline uint32_t bits(V v) {
  return __builtin_bit_cast(uint16_t, to<bool>(v));
}

[[gnu::always_inline]] inline Vec<bool> mask_of(uint64_t lanes) {
  return __builtin_bit_cast(Vec<bool>, static_cast<uint16_t>(lanes));
}

/// `yes` where the low sixteen bits of `lanes` are set, `no` elsewhere.
template <class V>
[[gnu::always_inline]] inline V blend(uint64_t lanes, V yes, V no) {
  return mask_of(lanes) ? yes : no;
}

/// The bits of the first `count` elements.
[[gnu::always_inline]] inline uint32_t first(uint64_t count) { return count >= kWidth ? 0xffffU : (1U << count) - 1; }

template <class V>
[[gnu::always_inline]] inline V load(const void* from) {
  V v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class V>
[[gnu::always_inline]] inline void store(void* to, V v) {
  std::memcpy(to, &v, sizeof v);
}

/// Reads only the elements named by `lanes`; the others are zero.
template <class T>
[[gnu::always_inline]] inline Vec<T> load(const void* from, uint32_t lanes) {
#ifndef __AVX512F__
  if (lanes == 0xffff) return load<Vec<T>>(from);
#endif
  return __builtin_masked_load(mask_of(lanes), static_cast<const T*>(from), Vec<T>(0));
}

template <class T>
[[gnu::always_inline]] inline void store(void* to, Vec<T> v, uint32_t lanes) {
#ifndef __AVX512F__
  if (lanes == 0xffff) return store(to, v);
  if (lanes == 0) return;
#endif
  __builtin_masked_store(mask_of(lanes), v, static_cast<T*>(to));
}

/// Calls `visit(at, count)` for each run of sixteen among `size` elements, and for the rest. The whole runs get code
/// of their own, with no masks.
template <class Visit>
[[gnu::always_inline]] inline void for_each_chunk(size_t size, Visit visit) {
  size_t at = 0;
  for (; at + kWidth <= size; at += kWidth) [[clang::always_inline]]
    visit(at, size_t{kWidth});
  if (at < size) visit(at, size - at);
}

template <class V>
[[gnu::always_inline]] inline V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
[[gnu::always_inline]] inline V max(V a, V b) {
  return a > b ? a : b;
}

}  // namespace wavefuzz::simd
