// One wave's 16 x 16 block of a matrix product, on whatever matrix instructions the card has for the element type.
// Both operands are in shared memory with k contiguous: `a` is the block's first row, `b` its first column.
#pragma once

#include <type_traits>

#include "reduce.h"

namespace kernels {

inline constexpr int kBlock = 16;
/// The k that one call of `multiply_block` covers.
inline constexpr int kBlockDepth = 32;

template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, int8_t>, int, float>;
template <class T>
using Fragment = Pack<Accumulator<T>, kBlock * kBlock / kWaveSize>;

template <class T>
inline constexpr bool kLacksInstruction =
    sizeof(T) == 1 && kDType<T> != DType::kInt8 && (kWaveSize != 64 || kDType<T> != kNativeFp8);
/// What goes into shared memory. An fp8 format that the card cannot multiply goes as fp16, which holds it exactly.
template <class T>
using Staged = std::conditional_t<kLacksInstruction<T>, __half, T>;

__device__ inline int lane() { return threadIdx.x % kWaveSize; }

// Which element of the block a lane's i-th sum is.
#if defined(__GFX9__)
__device__ inline int fragment_row(int i) { return lane() / 16 * 4 + i; }
__device__ inline int fragment_column(int) { return lane() % 16; }
#elif defined(__AMDGCN__)
__device__ inline int fragment_row(int i) { return 2 * i + lane() / 16; }
__device__ inline int fragment_column(int) { return lane() % 16; }
#else
__device__ inline int fragment_row(int i) { return lane() / 4 + i / 2 % 2 * 8; }
__device__ inline int fragment_column(int i) { return lane() % 4 * 2 + i % 2 + i / 4 * 8; }
#endif

template <class As, class T>
__device__ inline As read(const T* from) {
  constexpr size_t kBytes = sizeof(As);
  return bit_cast<As>(*reinterpret_cast<const Pack<T, kBytes / sizeof(T)>*>(from));
}

/// For the types that the card has no instruction for.
template <class T>
__device__ inline void multiply_by_hand(Fragment<T>& sums, const T* a, const T* b, int stride) {
#pragma unroll 1
  for (int k = 0; k < kBlockDepth; ++k) {
#pragma unroll
    for (int i = 0; i < kBlock * kBlock / kWaveSize; ++i)
      sums.at[i] += widen(a[fragment_row(i) * stride + k]) * widen(b[fragment_column(i) * stride + k]);
  }
}

#ifdef __AMDGCN__
template <class T, int Count>
using Vector [[clang::ext_vector_type(Count)]] = T;

/// Runs `instruction(a, b, sums)`, which covers `Depth` of k, over the whole depth.
template <class Operand, int Depth, class T, class Instruction>
__device__ inline void multiply_with(Fragment<T>& sums, const T* a, const T* b, int stride, Instruction instruction) {
  // In MFMA each sixteen lanes hold another part of k; in WMMA each lane holds all of it.
  const int own = lane() % 16 * stride + (kWaveSize == 64 ? lane() / 16 * (Depth / 4) : 0);
  auto held = bit_cast<Vector<Accumulator<T>, kBlock * kBlock / kWaveSize>>(sums);
#pragma unroll
  for (int k = 0; k < kBlockDepth; k += Depth)
    held = instruction(read<Operand>(a + own + k), read<Operand>(b + own + k), held);
  sums = bit_cast<Fragment<T>>(held);
}
#endif

template <class T>
__device__ inline void multiply_block(Fragment<T>& sums, const T* a, const T* b, int stride) {
  [[maybe_unused]] constexpr DType kType = kDType<T>;
#if defined(__GFX9__)
#define KERNELS_MFMA(Operand, depth, name)          \
  multiply_with<Operand, depth>(sums, a, b, stride, \
                                [](auto x, auto y, auto z) { return __builtin_amdgcn_mfma_##name(x, y, z, 0, 0, 0); })
  using Halves = Vector<_Float16, 4>;
  using Shorts = Vector<short, 4>;
#ifdef __gfx950__
  using WideHalves = Vector<_Float16, 8>;
  if constexpr (kType == DType::kF16) return KERNELS_MFMA(WideHalves, 32, f32_16x16x32_f16);
#endif
  if constexpr (kType == DType::kF16) return KERNELS_MFMA(Halves, 16, f32_16x16x16f16);
  if constexpr (kType == DType::kBf16) return KERNELS_MFMA(Shorts, 16, f32_16x16x16bf16_1k);
  if constexpr (kType == DType::kF32) return KERNELS_MFMA(float, 4, f32_16x16x4f32);
  if constexpr (kType == DType::kInt8) return KERNELS_MFMA(long, 32, i32_16x16x32_i8);
  if constexpr (kType == kNativeFp8) return KERNELS_MFMA(long, 32, f32_16x16x32_fp8_fp8);
#undef KERNELS_MFMA
#elif defined(__GFX11__)
  if constexpr (kType == DType::kF16) {
    return multiply_with<Vector<_Float16, 16>, 16>(
        sums, a, b, stride, [](auto x, auto y, auto z) { return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, y, z); });
  }
  if constexpr (kType == DType::kBf16) {
    return multiply_with<Vector<short, 16>, 16>(sums, a, b, stride, [](auto x, auto y, auto z) {
      return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(x, y, z);
    });
  }
  if constexpr (kType == DType::kInt8) {
    return multiply_with<Vector<int, 4>, 16>(sums, a, b, stride, [](auto x, auto y, auto z) {
      return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, x, true, y, z, false);
    });
  }
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  // Two 16 x 8 halves. A register holds four bytes along k, and one instruction covers 32 bytes.
  if constexpr (sizeof(T) == 2 || kType == DType::kInt8) {
    constexpr int kPerWord = 4 / sizeof(T);
    const auto word = [&](const T* from, int row, int k) {
      return read<uint32_t>(from + (row + lane() / 4) * stride + k + lane() % 4 * kPerWord);
    };
#pragma unroll
    for (int step = 0; step < 2 * kBlockDepth / (8 * kPerWord); ++step) {
      const int k = step / 2 * 8 * kPerWord;
      const int next = k + 4 * kPerWord;
      auto* d = sums.at + step % 2 * 4;
#define KERNELS_MMA(shape_and_types, sum)                                                                    \
  asm("mma.sync.aligned." shape_and_types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : sum(d[0]), sum(d[1]), sum(d[2]), sum(d[3])                                                           \
      : "r"(word(a, 0, k)), "r"(word(a, 8, k)), "r"(word(a, 0, next)), "r"(word(a, 8, next)),                \
        "r"(word(b, step % 2 * 8, k)), "r"(word(b, step % 2 * 8, next)))
      if constexpr (kType == DType::kF16) KERNELS_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
      if constexpr (kType == DType::kBf16) KERNELS_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
      if constexpr (kType == DType::kInt8) KERNELS_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
#undef KERNELS_MMA
    }
    return;
  }
#endif
  if constexpr (kType != DType::kInt8) multiply_by_hand(sums, a, b, stride);
}

}  // namespace kernels
