// Shuffles, DPP, votes, buffer descriptors, conversions and inline assembly, against what the ISA manuals say.
#include <functional>

#include "check.h"

template <class Operation>
__global__ void each_lane(unsigned* results, Operation operation) {
  results[threadIdx.x] = operation(threadIdx.x, 100 + threadIdx.x);
}

/// `operation` gets the lane and a value, 100 more than that.
template <class Operation>
void expect(const char* name, Operation operation, const std::function<unsigned(unsigned)>& expected) {
  const Buffer<unsigned> output(wave_size());
  each_lane<<<1, wave_size()>>>(output.data, operation);
  const std::vector<unsigned> results = output.read();
  for (unsigned lane = 0; lane < results.size(); ++lane)
    CHECK(results[lane] == expected(lane), "%s gave %#x in lane %u, not %#x\n", name, results[lane], lane,
          expected(lane));
}

#define EXPECT(device, host)                                                         \
  expect(                                                                            \
      #device, [] __device__(unsigned l, unsigned v) -> unsigned { return device; }, \
      [&](unsigned l) -> unsigned { return host; })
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

  hipDeviceProp_t card;
  hipGetDeviceProperties(&card, 0);
  const bool per_byte = std::strcmp(card.gcnArchName, "gfx942") == 0;
  EXPECT(guarded_load(8, 4 * l), l < 2 ? 0x11111111 * (l + 1) : 0);
  EXPECT(guarded_load(10, 8), per_byte ? 0x4444 : 0);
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
}
