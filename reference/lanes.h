// Walking a row sixteen elements at a time. Most rows are short, and plain loops leave much of those to scalar code.
#pragma once

#include <Eigen/Core>
#include <bit>
#include <limits>

#include "reference/simd.h"

namespace wavefuzz {

/// Sixteen columns of a row, or the rest of it.
struct Chunk {
  size_t at;
  uint32_t lanes;

  [[nodiscard]] int size() const { return std::popcount(lanes); }
  /// Zeros stand past the row's end.
  template <class T>
  [[gnu::always_inline]] simd::Vec<T> of(const T* row) const {
    return simd::load<T>(row + at, lanes);
  }
  template <class Array>
  [[gnu::always_inline]] simd::F64 wide(const Array& row) const {
    return simd::to<double>(of(row.data()));
  }
  /// The elements of `row` that this chunk of `indices` names.
  template <class Array>
  [[gnu::always_inline]] auto of(const Array& row, const Eigen::ArrayXi& indices) const {
    return __builtin_masked_gather(simd::mask_of(lanes), of(indices.data()), row.data(), decltype(of(row.data()))(0));
  }
  template <class T, class V>
  [[gnu::always_inline]] void put(T* row, V values) const {
    simd::store<T>(row + at, simd::to<T>(values), lanes);
  }
};

template <class Visit>
[[gnu::always_inline]] inline void for_chunks(int64_t columns, Visit visit) {
  simd::for_each_chunk(columns, [&](size_t at, size_t count) { visit(Chunk{at, simd::first(count)}); });
}

/// The sum of `term(chunk)` over a row.
template <class Term>
[[gnu::always_inline]] inline double sum_of(int64_t columns, Term term) {
  simd::F64 sums = 0;
  for_chunks(columns, [&](Chunk chunk) { sums += simd::blend(chunk.lanes, term(chunk), simd::F64(0)); });
  return Eigen::Map<Eigen::Array<double, simd::kWidth, 1>>(reinterpret_cast<double*>(&sums)).sum();
}

/// a × factor × b, as close as fp64 gives it, and rounded once.
[[gnu::always_inline]] inline simd::F32 product(simd::F32 a, double factor, simd::F32 b) {
#ifdef __FMA__
  // Carrying the rounding errors along in fp32 is quicker than converting.
  const simd::F32 head = static_cast<float>(factor);
  const simd::F32 tail = static_cast<float>(factor - head[0]);
  const simd::F32 scaled = a * head;
  const simd::F32 lost = __builtin_elementwise_fma(a, tail, __builtin_elementwise_fma(a, head, -scaled));
  return __builtin_elementwise_fma(scaled, b, lost * b);
#else
  return simd::to<float>(simd::to<double>(a) * factor * simd::to<double>(b));
#endif
}

// These take vectors of any length.
namespace lanewise {

template <class V>
[[gnu::always_inline]] inline V abs(V values) {
  return __builtin_elementwise_abs(values);
}

// As std::min and std::max do, these keep a NaN in `a`.
template <class V>
[[gnu::always_inline]] inline V min(V a, std::type_identity_t<V> b) {
  return simd::min(b, a);
}
template <class V>
[[gnu::always_inline]] inline V max(V a, std::type_identity_t<V> b) {
  return simd::max(b, a);
}

template <class Mask>
[[gnu::always_inline]] inline bool any(Mask mask) {
  return __builtin_reduce_or(mask) != 0;
}

template <class V>
[[gnu::always_inline]] inline V exp(V powers) {
  Eigen::Map<Eigen::Array<double, __builtin_vectorelements(V), 1>> each(reinterpret_cast<double*>(&powers));
  each = each.exp();
  return powers;
}

/// The lowest bit that is set in each finite value; infinity for zero.
template <class V>
[[gnu::always_inline]] inline V last_bit(V values) {
  using Limits = std::numeric_limits<std::remove_cvref_t<decltype(values[0])>>;
  using Bits = decltype(values == 0);
  const V size = abs(values);
  const auto bits = __builtin_bit_cast(Bits, size);
  const Bits without = (bits & ((Bits(1) << (Limits::digits - 1)) - 1)) == 0 ? Bits(0) : bits & (bits - 1);
  return size == 0 ? V(Limits::infinity()) : size - __builtin_bit_cast(V, without);
}

}  // namespace lanewise
}  // namespace wavefuzz
