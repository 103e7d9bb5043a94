// Element types, and their way to and from fp32.
#pragma once

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

#include <cstdint>

namespace kernels {

using wavefuzz::DType;

struct Bf16 {
  uint16_t bits;
};

/// An 8-bit or 4-bit float.
struct SmallFormat {
  int mantissa_bits;
  int bias;
  uint32_t sign_bit;
  float max;
  bool negative_zero;
};

__host__ __device__ constexpr SmallFormat small_format(DType dtype) {
  switch (dtype) {
    case DType::kFp8E4M3: return {3, 7, 0x80, 448, true};
    case DType::kFp8E4M3Fnuz: return {3, 8, 0x80, 240, false};
    case DType::kFp8E5M2: return {2, 15, 0x80, 57344, true};
    case DType::kFp8E5M2Fnuz: return {2, 16, 0x80, 57344, false};
    default: return {1, 1, 0x8, 6, true};
  }
}

/// `value` must be finite and within the format's range.
__device__ inline uint32_t encode(float value, const SmallFormat& format) {
  const int exponent = max(static_cast<int>((__float_as_uint(value) >> 23) & 0xff) - 127, 1 - format.bias);
  const float steps = rintf(fabsf(value) * __uint_as_float((127 + format.mantissa_bits - exponent) << 23));
  const uint32_t code = ((exponent + format.bias - 1) << format.mantissa_bits) + static_cast<int>(steps);
  return value < 0 && (code != 0 || format.negative_zero) ? code | format.sign_bit : code;
}

/// Of int8 or a small float.
__device__ inline float largest_code(DType type) { return type == DType::kInt8 ? 127 : small_format(type).max; }

__device__ inline uint32_t encode_byte(float value, DType type) {
  return type == DType::kInt8 ? static_cast<int>(rintf(value)) & 0xff : encode(value, small_format(type));
}

/// `code` must be that of a finite value.
__device__ inline float decode(uint32_t code, const SmallFormat& format) {
  const uint32_t magnitude = code & (format.sign_bit - 1);
  const int exponent = max(static_cast<int>(magnitude >> format.mantissa_bits), 1);
  const auto steps = static_cast<float>(magnitude - ((exponent - 1) << format.mantissa_bits));
  return (code == magnitude ? steps : -steps) *
         __uint_as_float((127 + exponent - format.bias - format.mantissa_bits) << 23);
}

/// What the fp8 instructions of CDNA 3 and CDNA 4 mean by that name.
#ifdef __gfx942__
inline constexpr DType kNativeFp8 = DType::kFp8E4M3Fnuz;
#else
inline constexpr DType kNativeFp8 = DType::kFp8E4M3;
#endif

template <DType Type>
struct Fp8 {
  uint8_t bits;
};

__device__ inline float widen(float value) { return value; }
__device__ inline float widen(__half value) { return __half2float(value); }
__device__ inline float widen(Bf16 value) { return __uint_as_float(static_cast<uint32_t>(value.bits) << 16); }
template <DType Type>
__device__ inline float widen(Fp8<Type> value) {
  return decode(value.bits, small_format(Type));
}

template <class T>
__device__ T narrow(float value);
template <>
__device__ inline float narrow(float value) {
  return value;
}
template <>
__device__ inline __half narrow(float value) {
  return __float2half(value);
}
template <>
__device__ inline Bf16 narrow(float value) {
  const uint32_t bits = __float_as_uint(value);
  return {static_cast<uint16_t>(value != value ? 0x7fc0 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16)};
}

template <class To, class From>
__device__ inline To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Pack {
  T at[Count];
};

template <int Words>
using WordPack = Pack<uint32_t, Words>;

template <class T>
inline constexpr DType kDType = DType::kF32;
template <>
inline constexpr DType kDType<__half> = DType::kF16;
template <>
inline constexpr DType kDType<Bf16> = DType::kBf16;
template <>
inline constexpr DType kDType<int8_t> = DType::kInt8;
template <DType Type>
inline constexpr DType kDType<Fp8<Type>> = Type;

/// The element types that a target is compiled for.
template <class... T>
struct Types {
  /// Calls `use` with a value of the type that `dtype` names.
  template <class Use>
  static void dispatch(DType dtype, Use use) {
    ((dtype == kDType<T> ? use(T{}) : void()), ...);
  }
};

using FloatTypes = Types<__half, Bf16, float>;

/// The domain of a kernel that is compiled for those, takes any layout, and sums in a fixed order.
template <class Op>
wavefuzz::Target<Op> any_float_rows(wavefuzz::Target<Op> target) {
  return target.dtypes({"f16", "bf16", "f32"}).strided().misaligned().deterministic();
}

__host__ __device__ constexpr int divide_up(int a, int b) { return (a + b - 1) / b; }

}  // namespace kernels
