#include "reference/formats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "reference/lanes.h"
#include "reference/minifloat.h"

namespace wavefuzz {
namespace {

using namespace simd;

// A codec turns sixteen codes into values, and back.
template <Minifloat F>
struct SmallFloat {
  static constexpr int kBits = 1 + F.exponent_bits + F.mantissa_bits;
  static F32 value(U32 codes) { return widen<F>(codes); }
  static U32 code(F32 values) { return narrow<F>(values); }
  static F32 truncate(F32 values) {
    const F32 magnitude = __builtin_elementwise_abs(values);
    const U32 nearest = code(magnitude);
    return __builtin_elementwise_copysign(value(value(nearest) > magnitude ? nearest - 1 : nearest), values);
  }
};

struct Single {
  static constexpr int kBits = 32;
  static F32 value(U32 codes) { return as<float>(codes); }
  static U32 code(F32 values) { return as<uint32_t>(values); }
  static F32 truncate(F32 values) { return values; }
};

template <class T>
struct Integer {
  static constexpr int kBits = 8 * sizeof(T);
  static F32 value(U32 codes) { return to<float>(to<T>(codes)); }
  static U32 code(F32 values) {
    // The largest int32 that is also a float.
    const F32 most = static_cast<float>(std::min<int32_t>(std::numeric_limits<T>::max(), 0x7fffff80));
    const F32 least = static_cast<float>(std::numeric_limits<T>::min());
    return as<uint32_t>(to<int32_t>(__builtin_elementwise_roundeven(min(max(values, least), most))));
  }
  static F32 truncate(F32 values) { return value(code(__builtin_elementwise_trunc(values))); }
};

struct Long : Integer<int32_t> {
  static constexpr int kBits = 64;
};

struct PowerOfTwo {
  static constexpr int kBits = 8;
  static F32 value(U32 codes) {
    return as<float>((codes << 23) | (((codes == 0) | (codes == 255)) ? U32(1 << 22) : U32(0)));
  }
  static U32 code(F32 values) { return as<uint32_t>(values) >> 23; }
  static F32 truncate(F32 values) { return value(code(values)); }
};

template <class Codec>
F32 nearest(F32 values) {
  return Codec::value(Codec::code(values));
}

template <class Use>
void with_codec(DType dtype, Use use) {
  switch (dtype) {
    case DType::kF16: return use(SmallFloat<kHalf>{});
    case DType::kBf16: return use(SmallFloat<kBfloat>{});
    case DType::kF32: return use(Single{});
    case DType::kInt8: return use(Integer<int8_t>{});
    case DType::kInt32: return use(Integer<int32_t>{});
    case DType::kFp8E4M3: return use(SmallFloat<kE4M3>{});
    case DType::kFp8E4M3Fnuz: return use(SmallFloat<kE4M3Fnuz>{});
    case DType::kFp8E5M2: return use(SmallFloat<kE5M2>{});
    case DType::kFp8E5M2Fnuz: return use(SmallFloat<kE5M2Fnuz>{});
    case DType::kFp4: return use(SmallFloat<kE2M1>{});
    case DType::kE8M0: return use(PowerOfTwo{});
    case DType::kByte: return use(Integer<uint8_t>{});
    case DType::kInt64: return use(Long{});
  }
}

template <int Bits>
using Code = std::conditional_t<Bits == 32, uint32_t, std::conditional_t<Bits == 16, uint16_t, uint8_t>>;

template <int Bits>
U32 load_codes(const std::byte* from, size_t count) {
  if constexpr (Bits == 64) {
    // Saturating keeps a value with stray high bits wrong.
    return to<uint32_t>(min(max(load<int64_t>(from, first(count)), I64(INT32_MIN)), I64(INT32_MAX)));
  }
  if constexpr (Bits != 4) return to<uint32_t>(load<Code<Bits>>(from, first(count)));
  const U32 pairs = to<uint32_t>(load<uint8_t>(from, first((std::min<size_t>(count, kWidth) + 1) / 2)));
  return __builtin_shufflevector(pairs, pairs, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7) >> ((kIota & 1) * 4);
}

template <int Bits>
void store_codes(std::byte* into, U32 codes, size_t count) {
  if constexpr (Bits == 64) return store<int64_t>(into, to<int64_t>(as<int32_t>(codes)), first(count));
  if constexpr (Bits == 4) {
    codes = __builtin_shufflevector(codes, codes, 0, 2, 4, 6, 8, 10, 12, 14, 0, 0, 0, 0, 0, 0, 0, 0) |
            (__builtin_shufflevector(codes, codes, 1, 3, 5, 7, 9, 11, 13, 15, 0, 0, 0, 0, 0, 0, 0, 0) << 4);
    count = (std::min<size_t>(count, kWidth) + 1) / 2;
  }
  store<Code<Bits>>(into, to<Code<Bits>>(codes), first(count));
}

template <Minifloat F>
constexpr Format small_float(const char* name) {
  return {name, SmallFloat<F>::kBits, F.mantissa_bits + 1, F.max(), F.min_normal()};
}

constexpr std::array kFormats{
    small_float<kHalf>("f16"),
    small_float<kBfloat>("bf16"),
    Format{"f32", 32, 24, std::numeric_limits<float>::max(), std::numeric_limits<float>::min()},
    Format{"int8", 8, 7, 127, 0},
    Format{"int32", 32, 31, 0x1p31F, 0},
    small_float<kE4M3>("fp8_e4m3"),
    small_float<kE4M3Fnuz>("fp8_e4m3_fnuz"),
    small_float<kE5M2>("fp8_e5m2"),
    small_float<kE5M2Fnuz>("fp8_e5m2_fnuz"),
    small_float<kE2M1>("fp4"),
    Format{"e8m0", 8, 1, 0x1p127F, 0x1p-127F},
    Format{"byte", 8, 8, 255, 0},
    Format{"int64", 64, 63, 0x1p31F, 0},
};

}  // namespace

const Format& format(DType dtype) { return kFormats[static_cast<size_t>(dtype)]; }

std::vector<std::string> format_names() {
  std::vector<std::string> names(kFormats.size());
  std::ranges::transform(kFormats, names.begin(), &Format::name);
  return names;
}

void decode(DType dtype, const std::byte* from, std::span<float> values) {
  with_codec(dtype, [&]<class Codec>(Codec) {
    for_each_chunk(values.size(), [=](size_t at, size_t count) {
      store<float>(&values[at], Codec::value(load_codes<Codec::kBits>(from + at * Codec::kBits / 8, count)),
                   first(count));
    });
  });
}

void encode(DType dtype, std::span<const float> values, std::byte* to) {
  with_codec(dtype, [&]<class Codec>(Codec) {
    for_each_chunk(values.size(), [=](size_t at, size_t count) {
      store_codes<Codec::kBits>(to + at * Codec::kBits / 8, Codec::code(load<float>(&values[at], first(count))), count);
    });
  });
}

void round_to(DType dtype, Rounding rounding, std::span<float> values) {
  if (dtype == DType::kF32) return;
  with_codec(dtype, [&]<class Codec>(Codec) {
    for_each_chunk(values.size(), [=](size_t at, size_t count) {
      const F32 exact = load<float>(&values[at], first(count));
      const F32 rounded = rounding == Rounding::kNearest ? nearest<Codec>(exact) : Codec::truncate(exact);
      store<float>(&values[at], exact == exact ? rounded : exact, first(count));
    });
  });
}

bool lies_between(DType dtype, const std::byte* stored, std::span<const float> low, const float* high) {
  uint32_t outside = 0;
  with_codec(dtype, [&]<class Codec>(Codec) {
    for_each_chunk(low.size(), [&](size_t at, size_t count) {
      const F32 value = Codec::value(load_codes<Codec::kBits>(stored + at * Codec::kBits / 8, count));
      const F32 least = load<float>(&low[at], first(count));
      const F32 most = load<float>(high + at, first(count));
      outside |=
          first(count) & ~bits((least <= most) & (value >= nearest<Codec>(least)) & (value <= nearest<Codec>(most)));
    });
  });
  return outside == 0;
}

size_t first_outside(std::span<const float> values, const float* low, const float* high, size_t start) {
  for (size_t at = start; at < values.size(); at += kWidth) {
    const uint32_t lanes = first(values.size() - at);
    const F32 value = load<float>(&values[at], lanes);
    const uint32_t inside = bits((value >= load<float>(low + at, lanes)) & (value <= load<float>(high + at, lanes)));
    if (inside != 0xffff) return at + std::countr_one(inside);
  }
  return values.size();
}

float grain(std::span<const float> values) {
  F32 least = std::numeric_limits<float>::infinity();
  for_chunks(std::ssize(values), [&](Chunk chunk) { least = min(least, lanewise::last_bit(chunk.of(values.data()))); });
  return __builtin_reduce_min(least);
}

}  // namespace wavefuzz
