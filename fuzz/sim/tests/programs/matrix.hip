// Matrix instructions beyond those that the GEMM kernels use, and transposed reads. Each case fills its registers by
// the layout in AMD's documents, from matrices given as formulas, and compares with a plain product.
#include "check.h"

constexpr int a_at(int block, int row, int k) { return (block * 5 + row * 3 + k * k + k / 16) % 4; }
constexpr int b_at(int block, int k, int column) { return (block + column * column + k * 7 + k / 32) % 5; }
/// Sums the registers with different weights, so that a misplaced one shows.
template <class Element>
__host__ __device__ unsigned digest(int count, Element element) {
  unsigned sum = 0;
  for (int r = 0; r < count; ++r) sum = sum * 31 + static_cast<unsigned>(element(r));
  return sum;
}

template <class Scale>
int product(int a_block, int b_block, int row, int column, int depth, Scale scale) {
  int sum = 0;
  for (int k = 0; k < depth; ++k) sum += a_at(a_block, row, k) * b_at(b_block, k, column) * scale(k);
  return sum;
}
int product(int a_block, int b_block, int row, int column, int depth) {
  return product(a_block, b_block, row, column, depth, [](int) { return 1; });
}
int row_of(int size, int lane, int reg) { return 4 * (lane / size) + reg % 4 + 8 * (reg / 4); }

template <int N, class At>
__device__ Vector<_Float16, N> halves(At at) {
  Vector<_Float16, N> values;
  for (int k = 0; k < N; ++k) values[k] = at(k);
  return values;
}

template <int Size, int Broadcast = 0, int Pattern = 0>
__device__ unsigned blocks(int l) {
#ifdef __GFX9__
  const auto a = halves<4>([&](int k) { return a_at(l / Size, l % Size, k); });
  const auto b = halves<4>([&](int k) { return b_at(l / Size, k, l % Size); });
  const auto d = [&] {
    if constexpr (Size == 4)
      return __builtin_amdgcn_mfma_f32_4x4x4f16(a, b, Vector<float, 4>(1), Broadcast, 3 * !!Broadcast, Pattern);
    if constexpr (Size == 16) return __builtin_amdgcn_mfma_f32_16x16x4f16(a, b, Vector<float, 16>(1), 0, 0, Pattern);
    if constexpr (Size == 32) return __builtin_amdgcn_mfma_f32_32x32x4f16(a, b, Vector<float, 32>(1), 0, 0, Pattern);
  }();
  return digest(sizeof d / 4, [&](int r) { return d[r]; });
#else
  return 0;
#endif
}

__device__ unsigned in_assembly(int l) {
  Vector<float, 4> d = 0;
#ifdef __GFX9__
  asm("v_mfma_f32_16x16x16_f16 %0, %1, %2, 0"
      : "=v"(d)
      : "v"(halves<4>([&](int k) { return a_at(0, l % 16, l / 16 * 4 + k); })),
        "v"(halves<4>([&](int k) { return b_at(0, l / 16 * 4 + k, l % 16); })));
#endif
  return digest(4, [&](int r) { return d[r]; });
}

__device__ unsigned half_sums(int l) {
  Vector<_Float16, 16> d = 2;
#ifdef __gfx1100__
  d = __builtin_amdgcn_wmma_f16_16x16x16_f16_tied_w32(halves<16>([&](int k) { return a_at(0, l % 16, k); }),
                                                      halves<16>([&](int k) { return b_at(0, k, l % 16); }), d, true);
#endif
  return digest(16, [&](int r) { return d[r]; });
}

/// A is fp8, and B is fp4 or fp6. A's scales differ by row and by block of 32, and B's by block.
template <int Size, int Bits, bool Scaled>
__device__ unsigned scaled(int l) {
#ifdef __gfx950__
  constexpr unsigned kFp8[] = {0, 0x38, 0x40, 0x44};
  constexpr unsigned kFp6[] = {0, 0x08, 0x10, 0x14, 0x18};
  constexpr unsigned kFp4[] = {0, 2, 4, 5, 6};
  const int group = l / Size;
  Vector<int, 8> a = 0;
  Vector<int, 8> b = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    a[i / 4] |= kFp8[a_at(0, l % Size, 16 * (group + i / 16 * 64 / Size) + i % 16)] << (i % 4 * 8);
    const unsigned long code = (Bits == 4 ? kFp4 : kFp6)[b_at(0, 32 * group + i, l % Size)];
    b[i * Bits / 32] |= code << (i * Bits % 32);
    b[i * Bits / 32 + 1] |= code << (i * Bits % 32) >> 32;
  }
  const int a_scale = Scaled ? (127 + (l % Size + group) % 3) << 16 : 0;
  const int b_scale = Scaled ? 127 + group : 0;
  const auto d = [&] {
    constexpr int kFormat = Bits == 4 ? 4 : 2;
    if constexpr (Size == 16)
      return __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a, b, Vector<float, 4>(0), 0, kFormat, 2, a_scale, 0,
                                                              b_scale);
    if constexpr (Size == 32)
      return __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(a, b, Vector<float, 16>(0), 0, kFormat, 2, a_scale, 0,
                                                             b_scale);
  }();
  return digest(sizeof d / 4, [&](int r) { return d[r]; });
#else
  return 0;
#endif
}

unsigned scaled_product(int size, int l, bool with_scales) {
  return digest(size * size / 64, [&](int r) {
    const int row = row_of(size, l, r);
    return product(0, 0, row, l % size, 2048 / size,
                   [&](int k) { return with_scales ? 1 << ((row + k / 32) % 3 + k / 32) : 1; });
  });
}

constexpr unsigned element(int bits, int index) { return (index * 37 + index / 16 * 11) & ((1 << bits) - 1); }

/// The lanes read a matrix sixteen elements wide in order, and each must get a column of its part.
template <int Bits>
__device__ unsigned transposed(int l) {
#ifdef __gfx950__
  constexpr int kCount = Bits == 6 ? 16 : 64 / Bits;
  __shared__ Wide tile[64];
  Wide own = 0;
  for (int i = 0; i < kCount; ++i) own |= Wide{element(Bits, l * kCount + i)} << (i * Bits);
  tile[l] = own;
  __syncthreads();
  using Two = Vector<int, 2> __attribute__((address_space(3)));
  using Three = Vector<int, 3> __attribute__((address_space(3)));
  Wide column = 0;
  if constexpr (Bits == 4)
    column = __builtin_bit_cast(uint64_t, __builtin_amdgcn_ds_read_tr4_b64_v2i32((Two*)&tile[l]));
  if constexpr (Bits == 8)
    column = __builtin_bit_cast(uint64_t, __builtin_amdgcn_ds_read_tr8_b64_v2i32((Two*)&tile[l]));
  if constexpr (Bits == 6) {
    const Vector<int, 3> words = __builtin_amdgcn_ds_read_tr6_b96_v3i32((Three*)&tile[l]);
    for (int i = 0; i < 3; ++i) column |= Wide{static_cast<unsigned>(words[i])} << (32 * i);
  }
  if constexpr (Bits == 16) {
    uint64_t read;
    asm volatile("ds_read_b64_tr_b16 %0, %1 offset:0" : "=v"(read) : "v"((Two*)&tile[l]) : "memory");
    column = read;
  }
  return digest(kCount, [&](int i) { return (column >> (i * Bits)) & ((1 << Bits) - 1); });
#else
  return 0;
#endif
}

unsigned column(int bits, int l) {
  const int count = bits == 6 ? 16 : 64 / bits;
  return digest(count, [&](int row) { return element(bits, 16 * (l / 16 * count + row) + l % 16); });
}

int main() {
  if (is("gfx1100")) {
    EXPECT(half_sums(l),
           digest(16, [&](int r) { return 2 + (r % 2 ? product(0, 0, r - 1 + l / 16, l % 16, 16) : 0); }));
    return 0;
  }
  EXPECT(blocks<4>(l), digest(4, [&](int r) { return 1 + product(l / 4, l / 4, r, l % 4, 4); }));
  EXPECT((blocks<4, 4>(l)), digest(4, [&](int r) { return 1 + product(3, l / 4, r, l % 4, 4); }));
  EXPECT(blocks<16>(l), digest(16, [&](int r) { return 1 + product(r / 4, r / 4, row_of(16, l, r % 4), l % 16, 4); }));
  EXPECT((blocks<32, 0, 2>(l)),
         digest(32, [&](int r) { return 1 + product(r / 16, 1, row_of(32, l, r % 16), l % 32, 4); }));
  EXPECT(in_assembly(l), digest(4, [&](int r) { return product(0, 0, row_of(16, l, r), l % 16, 16); }));
  if (!is("gfx950")) return 0;
  EXPECT((scaled<16, 4, true>(l)), scaled_product(16, l, true));
  EXPECT((scaled<32, 6, true>(l)), scaled_product(32, l, true));
  EXPECT((scaled<32, 4, false>(l)), scaled_product(32, l, false));
  EXPECT(transposed<4>(l), column(4, l));
  EXPECT(transposed<6>(l), column(6, l));
  EXPECT(transposed<8>(l), column(8, l));
  EXPECT(transposed<16>(l), column(16, l));
}
