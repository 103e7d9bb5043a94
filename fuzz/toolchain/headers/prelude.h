// Included before every file that clang compiles as HIP.
#pragma once

#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR < 6
// HIP 5's fp16 header uses these two without a declaration that clang 22 sees.
#define __llvm_amdgcn_rcp_f16 __builtin_amdgcn_rcph
#define __llvm_amdgcn_rcp_2f16(pair) \
  _Float16_2 { __builtin_amdgcn_rcph((pair).x), __builtin_amdgcn_rcph((pair).y) }
#endif

#ifdef __WAVEFUZZ_EXECUTOR__
#include "executor.h"
#endif
