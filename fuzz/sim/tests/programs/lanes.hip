// Shuffles, DPP, votes, buffer descriptors, conversions and inline assembly, against what the ISA manuals say.
#include "check.h"

#define ASSEMBLY(text, ...)                       \
  ({                                              \
    unsigned out = 7;                             \
    asm volatile(text : "+v"(out) : __VA_ARGS__); \
    out;                                          \
  })

__device__ unsigned words[4] = {0x11111111, 0x22222222, 0x33334444, 0x55555555};
__device__ unsigned guarded_load(unsigned bound, unsigned offset, unsigned scalar_offset = 0) {
  return __builtin_amdgcn_raw_buffer_load_b32(__builtin_amdgcn_make_buffer_rsrc(words, 0, bound, 0x31004000), offset,
                                              scalar_offset, 0);
}

__device__ unsigned indexed_load(Vector<int, 4>, unsigned index, unsigned offset, unsigned scalar_offset,
                                 unsigned policy) __asm("llvm.amdgcn.struct.buffer.load.i32");
__device__ Vector<int, 4> descriptor(unsigned stride, unsigned bound, unsigned check = 3) {
  const auto base = reinterpret_cast<uint64_t>(words);
  return {int(base), int(base >> 32 | stride << 16), int(bound), int(check << 28 | 0x1004000)};
}

/// Through M0, which an earlier statement sets.
__device__ unsigned load_to_shared(unsigned l) {
  __shared__ unsigned tile[65];
  asm volatile("s_mov_b32 m0, %0" : : "s"(unsigned(reinterpret_cast<uint64_t>(tile))));
  asm volatile("buffer_load_dword %0, %1, 0 offen offset:4 lds" : : "v"(4 * l), "s"(descriptor(0, 12)) : "memory");
  __syncthreads();
  return tile[1 + (l ^ 1)];
}

__device__ unsigned two_places(unsigned l) {
  __shared__ unsigned tile[128];
  const auto address = unsigned(reinterpret_cast<uint64_t>(tile + l));
  Vector<unsigned, 2> read;
  asm volatile("ds_write2_b32 %1, %2, %3 offset0:64\n ds_read2st64_b32 %0, %1 offset1:1"
               : "=&v"(read)
               : "v"(address), "v"(l), "v"(0x80)
               : "memory");
  return read[0] + 1000 * read[1] + ASSEMBLY("ds_read_i8 %0, %1", "v"(address));
}

/// The kernel's only array starts at address zero.
__device__ unsigned absolute(unsigned l) {
  __shared__ unsigned tile[66];
  tile[l] = 3 * l;
  __syncthreads();
  const unsigned next = ASSEMBLY("ds_read_b32 %0, %1 offset:8", "v"(4 * (l ^ 1) - 8));
  return tile[l ^ 2] + next + *reinterpret_cast<volatile __attribute__((address_space(3))) unsigned*>(4 * l);
}

__device__ unsigned larger_or_nan(float a, float b) {
  uint64_t mask;
  unsigned out;
  asm("v_cmp_nle_f32 %1, %2, %3\n v_cmp_eq_u32 vcc, 0, %2\n v_cndmask_b32 v9, 1, 2, %1\n v_cndmask_b32 %0, v9, 3, vcc"
      : "=v"(out), "=&s"(mask)
      : "v"(a), "v"(b)
      : "vcc", "v9");
  return out;
}

__device__ unsigned clamped_square(unsigned l) {
  asm volatile("s_setreg_imm32_b32 0xdc1, 1");
  const unsigned clamped = ASSEMBLY("v_pk_mul_f16 %0, %1, %1", "v"(0x7c007000 + l));
  asm volatile("s_setreg_imm32_b32 0xdc1, 0");
  return clamped ^ ASSEMBLY("v_pk_mul_f16 %0, %1, %1", "v"(0x7c007000 + l));
}

__device__ unsigned swapped_halves(unsigned a, unsigned b) {
  asm("v_permlane32_swap_b32 %0, %1\n v_swap_b32 %0, %1" : "+v"(a), "+v"(b));
  return 1000 * a + b;
}

int main() {
  const unsigned lanes = wave_size();
  EXPECT(__shfl_xor(v, 17), 100 + (l ^ 17));
  EXPECT(__shfl_down(v, 3), 100 + (l + 3 < lanes ? l + 3 : l));
  EXPECT(__shfl_up(v, 2, 8), 100 + (l % 8 >= 2 ? l - 2 : l));
  EXPECT(__shfl(v, l * 7 % warpSize), 100 + l * 7 % lanes);
  EXPECT(l % 2 ? __shfl_xor(v, 1) : 5, l % 2 ? 0 : 5);
  EXPECT(__popcll(__ballot(l % 4 == 0)), lanes / 4);
  EXPECT(l < 5 ? __ballot(1) : 0, l < 5 ? 31 : 0);
  EXPECT(__any(l == 9) + 2 * __all(l < 9), 1);
  EXPECT(l > 2 ? __builtin_amdgcn_readfirstlane(v) : 0, l > 2 ? 103 : 0);
  EXPECT(__builtin_amdgcn_readlane(v, 21), 121);
  EXPECT(__builtin_amdgcn_ds_permute(4 * (l ^ 3), v), 100 + (l ^ 3));
  EXPECT(__builtin_amdgcn_ds_swizzle(v, 0x101f), 100 + (l ^ 4));

  EXPECT(__builtin_amdgcn_update_dpp(9U, v, 0x1b, 15, 15, false), 100 + (l ^ 3));
  EXPECT(__builtin_amdgcn_update_dpp(9U, v, 0x112, 15, 15, false), l % 16 >= 2 ? 98 + l : 9);
  EXPECT(__builtin_amdgcn_update_dpp(9U, v, 0x101, 15, 15, true), l % 16 < 15 ? 101 + l : 0);
  EXPECT(__builtin_amdgcn_update_dpp(9U, v, 0x140, 2, 15, false), l / 16 == 1 ? 100 + (l ^ 15) : 9);
  EXPECT(__builtin_amdgcn_update_dpp(9U, v, 0x124, 15, 1, false), l % 16 < 4 ? 112 + l : 9);

  EXPECT(guarded_load(8, 4 * l), l < 2 ? 0x11111111 * (l + 1) : 0);
  EXPECT(guarded_load(10, 8), is("gfx942") ? 0x4444 : 0);
  EXPECT(guarded_load(8, 4 * l, 4), l == 0 ? 0x22222222 : 0);

  EXPECT(__builtin_bit_cast(unsigned, __builtin_amdgcn_cvt_pkrtz(1.0009F + (v - l - 100), -2.0F)), 0xc0003c00);
  EXPECT(__builtin_amdgcn_perm(0x77665544, v, 0x0c0d0400), 0x00ff4400 + 100 + l);
  EXPECT(ASSEMBLY("v_max3_f32 %0, %1, -%2, 1.0", "v"(float(l)), "v"(-3.0F)),
         __builtin_bit_cast(unsigned, l > 3 ? float(l) : 3.0F));
  EXPECT(ASSEMBLY("v_med3_f32 %0, %1, 2.0, 4.0", "v"(float(l))),
         __builtin_bit_cast(unsigned, l < 2 ? 2.0F : (l > 4 ? 4.0F : l)));
  EXPECT(ASSEMBLY("v_pk_mul_f16 %0, %1, %1 op_sel:[0,1] op_sel_hi:[1,1]", "v"(0x42004000)), 0x48804600);
  EXPECT(ASSEMBLY("s_nop 0\n v_mov_b32_dpp %0, %1 row_shr:1 row_mask:0xf bank_mask:0xf", "v"(v)), l % 16 ? 99 + l : 7);
  EXPECT(ASSEMBLY("v_lshl_add_u32 %0, %1, 2, %2 ; a comment", "v"(l), "v"(v)), 100 + 5 * l);
  EXPECT(ASSEMBLY("v_pk_min_i16 %0, %1, %2", "v"(0xffff0000 + l), "v"(0x00010005)), 0xffff0000 + (l < 5 ? l : 5));
  EXPECT(ASSEMBLY("v_bfi_b32 %0, 15, %1, %2", "v"(l), "v"(0x12345)), 0x12340 + l % 16);
  EXPECT(ASSEMBLY("ds_permute_b32 %0, %1, %2", "v"(4 * (l ^ 5)), "v"(v)), 100 + (l ^ 5));
  EXPECT(ASSEMBLY("v_writelane_b32 %0, %1, 3", "s"(42)), l == 3 ? 42 : 7);
  EXPECT(absolute(l), 3 * ((l ^ 2) + (l ^ 1) + l));
  EXPECT(two_places(l), 1000 * l);
  EXPECT(clamped_square(l), 0x7bff ^ 0x7c00);
  EXPECT(indexed_load(descriptor(8, 2, 1), l, 4, 0, 0), l == 0 ? 0x22222222 : (l == 1 ? 0x55555555 : 0));
  if (is("gfx1100")) return 0;
  EXPECT(larger_or_nan(l == 1 ? __builtin_nanf("") : l, 9), l == 0 ? 3 : (l == 1 || l > 9 ? 2 : 1));
  EXPECT(ASSEMBLY("v_cvt_f32_f16_sdwa %0, %1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1", "v"(0x40003c00)),
         0x40000000);
  EXPECT(ASSEMBLY("v_cvt_pk_fp8_f32 %0, 1.0, 2.0 op_sel:[0,0,1]", "v"(l)), is("gfx942") ? 0x48400007 : 0x40380007);
  EXPECT(load_to_shared(l), l == 0 ? 0x33334444 : (l == 1 ? 0x22222222 : 0));
  if (!is("gfx950")) return 0;
  EXPECT(ASSEMBLY("v_cvt_scalef32_pk_fp4_f32 %0, %1, 2.0, %2", "v"(-24.0F), "v"(5.0F)), 0x1f);
  EXPECT(swapped_halves(l, v), l < 32 ? 1000 * (l + 32) + l : 1000 * (100 + l) + 68 + l);
}
