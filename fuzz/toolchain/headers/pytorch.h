// Stands in for all of PyTorch's headers. It has what kernels use of them, and nothing of what host code does.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <vector>

#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_ALWAYS_INLINE __attribute__((always_inline)) inline
#define C10_RESTRICT __restrict
#define C10_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define C10_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads)
#ifdef __AMDGCN_WAVEFRONT_SIZE
#define C10_WARP_SIZE __AMDGCN_WAVEFRONT_SIZE
#else
#define C10_WARP_SIZE 32
#endif
#define CUDA_KERNEL_ASSERT(condition) assert(condition)

#ifdef __HIP__
// PyTorch's build renames this in an extension's sources.
namespace hipcub {}
namespace cub = hipcub;
#endif

namespace c10 {

/// Half and BFloat16. Arithmetic is done in float. With another of its kind or with an integer, which is rounded first,
/// the result is rounded; with a float or a double it has that type.
template <bool kBrain>
struct alignas(2) Sixteen {
  struct from_bits_t {};
  C10_HOST_DEVICE static constexpr from_bits_t from_bits() { return {}; }

  Sixteen() = default;
  C10_HOST_DEVICE constexpr Sixteen(uint16_t bits, from_bits_t) : x(bits) {}
  C10_HOST_DEVICE Sixteen(float value) {
    if constexpr (kBrain) {
      const auto bits = __builtin_bit_cast(uint32_t, value);
      x = value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    } else {
      x = __half_raw(__float2half(value)).x;
    }
  }
  template <class T, std::enable_if_t<!kBrain && std::is_same_v<T, __half>, int> = 0>
  C10_HOST_DEVICE Sixteen(T value) : x(__half_raw(value).x) {}

  C10_HOST_DEVICE operator float() const {
    if constexpr (kBrain) return __builtin_bit_cast(float, uint32_t{x} << 16);
    __half_raw raw;
    raw.x = x;
    return __half2float(__half(raw));
  }

#define WAVEFUZZ_ARITHMETIC(op)                                                                       \
  friend C10_HOST_DEVICE Sixteen operator op(Sixteen a, Sixteen b) { return float(a) op float(b); }   \
  friend C10_HOST_DEVICE Sixteen& operator op## = (Sixteen & a, Sixteen b) { return a = a op b; }     \
  template <class T, std::enable_if_t<std::is_same_v<T, int> || std::is_same_v<T, int64_t>, int> = 0> \
  friend C10_HOST_DEVICE Sixteen operator op(Sixteen a, T b) {                                        \
    return a op Sixteen(b);                                                                           \
  }                                                                                                   \
  template <class T, std::enable_if_t<std::is_same_v<T, int> || std::is_same_v<T, int64_t>, int> = 0> \
  friend C10_HOST_DEVICE Sixteen operator op(T a, Sixteen b) {                                        \
    return Sixteen(a) op b;                                                                           \
  }                                                                                                   \
  template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0>                          \
  friend C10_HOST_DEVICE T operator op(Sixteen a, T b) {                                              \
    return float(a) op b;                                                                             \
  }                                                                                                   \
  template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0>                          \
  friend C10_HOST_DEVICE T operator op(T a, Sixteen b) {                                              \
    return a op float(b);                                                                             \
  }
  WAVEFUZZ_ARITHMETIC(+)
  WAVEFUZZ_ARITHMETIC(-)
  WAVEFUZZ_ARITHMETIC(*)
  WAVEFUZZ_ARITHMETIC(/)
#undef WAVEFUZZ_ARITHMETIC
  C10_HOST_DEVICE Sixteen operator-() const { return Sixteen(x ^ 0x8000, from_bits()); }

  uint16_t x;
};

using Half = Sixteen<false>;
using BFloat16 = Sixteen<true>;

template <bool kBrain>
C10_DEVICE Sixteen<kBrain> __ldg(const Sixteen<kBrain>* pointer) {
  return *pointer;
}

}  // namespace c10

template <bool kBrain>
struct std::numeric_limits<c10::Sixteen<kBrain>> {
  using T = c10::Sixteen<kBrain>;
  static constexpr bool is_specialized = true;
  static constexpr bool has_infinity = true;
  static constexpr T min() { return T(kBrain ? 0x0080 : 0x0400, T::from_bits()); }
  static constexpr T max() { return T(kBrain ? 0x7f7f : 0x7bff, T::from_bits()); }
  static constexpr T lowest() { return T(max().x | 0x8000, T::from_bits()); }
  static constexpr T epsilon() { return T(kBrain ? 0x3c00 : 0x1400, T::from_bits()); }
  static constexpr T infinity() { return T(kBrain ? 0x7f80 : 0x7c00, T::from_bits()); }
  static constexpr T quiet_NaN() { return T(kBrain ? 0x7fc0 : 0x7e00, T::from_bits()); }
};

namespace at {

using namespace c10;

/// Empty, so that the compiler rejects each use of one, and keeps its place in the file meanwhile.
struct Tensor {};

template <class T>
using opmath_type = std::conditional_t<std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>, float, T>;
template <class T, bool kOnGpu, class = std::enable_if_t<kOnGpu>>
using acc_type = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t, opmath_type<T>>;

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};
template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};

/// A target makes one from a pointer and arrays of sizes and strides.
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
class GenericPackedTensorAccessor {
 public:
  template <class Number>
  C10_HOST_DEVICE GenericPackedTensorAccessor(T* data, const Number* sizes, const Number* strides) : data_(data) {
    for (size_t i = 0; i < kRank; ++i) {
      sizes_[i] = sizes[i];
      strides_[i] = strides[i];
    }
  }

  C10_HOST_DEVICE T* data() const { return data_; }
  C10_HOST_DEVICE Index size(Index i) const { return sizes_[i]; }
  C10_HOST_DEVICE Index stride(Index i) const { return strides_[i]; }
  C10_HOST_DEVICE decltype(auto) operator[](Index i) const {
    if constexpr (kRank == 1) {
      return data_[strides_[0] * i];
    } else {
      return GenericPackedTensorAccessor<T, kRank - 1, Traits, Index>(data_ + strides_[0] * i, sizes_ + 1,
                                                                      strides_ + 1);
    }
  }

 private:
  typename Traits<T>::PtrType data_;
  Index sizes_[kRank];
  Index strides_[kRank];
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, kRank, Traits, int32_t>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, kRank, Traits, int64_t>;

}  // namespace at

namespace torch {
using namespace at;
}
