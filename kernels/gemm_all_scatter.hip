// GEMM + all-scatter: fused, or with workgroups that only scatter
#include "gemm_all_scatter.h"

using namespace kernels::gemm_all_scatter;

WAVEFUZZ_TARGET(gemm_all_scatter, launch<Pieces>).with(domain);
