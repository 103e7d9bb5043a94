// GEMM on matrix instructions, with tile shape, split-K, grouping, a persistent grid and chiplet remapping as knobs
#include "gemm.h"

using namespace kernels::gemm;

WAVEFUZZ_TARGET(gemm, launch<Pieces>).with(domain).dtypes({"f16", "bf16", "f32", "int8", "fp8_e4m3", "fp8_e4m3_fnuz"});
