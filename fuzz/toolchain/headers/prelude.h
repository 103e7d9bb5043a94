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
// The executor handles calls to these itself. Defined here, they keep the device library's versions out.
#define WAVEFUZZ_INTERCEPTED extern "C" __attribute__((device, weak, used, noinline)) __UINT64_TYPE__
using wavefuzz_word = __UINT64_TYPE__;
WAVEFUZZ_INTERCEPTED __ockl_printf_begin(wavefuzz_word) { return 0; }
WAVEFUZZ_INTERCEPTED __ockl_printf_append_string_n(wavefuzz_word, const char*, wavefuzz_word, unsigned) { return 0; }
WAVEFUZZ_INTERCEPTED __ockl_printf_append_args(wavefuzz_word, unsigned, wavefuzz_word, wavefuzz_word, wavefuzz_word,
                                               wavefuzz_word, wavefuzz_word, wavefuzz_word, wavefuzz_word, unsigned) {
  return 0;
}
#undef WAVEFUZZ_INTERCEPTED
#endif
