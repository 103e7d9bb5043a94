// The part of the prelude that only the executor's device code gets.
#pragma once

// The executor handles calls to these itself. Defined here, they keep the device library's versions out, and their
// bodies only keep the optimizer from dropping the calls or their arguments.
#define WAVEFUZZ_INTERCEPTED extern "C" __attribute__((device, weak, used, noinline))
using wavefuzz_word = __UINT64_TYPE__;

template <class... Arguments>
__attribute__((device)) wavefuzz_word wavefuzz_opaque(Arguments... arguments) {
  wavefuzz_word result = (wavefuzz_word(arguments) + ...);
  asm volatile("" : "+v"(result) : : "memory");
  return result;
}

WAVEFUZZ_INTERCEPTED unsigned long long __ockl_dm_alloc(unsigned long long bytes) { return wavefuzz_opaque(bytes); }
WAVEFUZZ_INTERCEPTED void __ockl_dm_dealloc(unsigned long long address) { wavefuzz_opaque(address); }
WAVEFUZZ_INTERCEPTED wavefuzz_word __ockl_printf_begin(wavefuzz_word version) { return wavefuzz_opaque(version); }
WAVEFUZZ_INTERCEPTED wavefuzz_word __ockl_printf_append_string_n(wavefuzz_word message, const char* text,
                                                                 wavefuzz_word length, unsigned last) {
  return wavefuzz_opaque(message, text, length, last);
}
WAVEFUZZ_INTERCEPTED wavefuzz_word __ockl_printf_append_args(wavefuzz_word message, unsigned count, wavefuzz_word a,
                                                             wavefuzz_word b, wavefuzz_word c, wavefuzz_word d,
                                                             wavefuzz_word e, wavefuzz_word f, wavefuzz_word g,
                                                             unsigned last) {
  return wavefuzz_opaque(message, count, a, b, c, d, e, f, g, last);
}
#undef WAVEFUZZ_INTERCEPTED

// Some of the runtime's enumerations changed between major versions.
extern "C" {
__attribute__((device, weak, used)) int __wavefuzz_hip_major = HIP_VERSION_MAJOR;
}

// The library's barrier across a grid needs hardware that the executor lacks, and leaves its acquire to the caches.
// This one counts arrivals in the block that a cooperative launch passes as hidden_multigrid_sync_arg.
extern "C" inline __attribute__((device, convergent)) void __ockl_grid_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  __builtin_amdgcn_s_barrier();
  if ((__builtin_amdgcn_workitem_id_x() | __builtin_amdgcn_workitem_id_y() | __builtin_amdgcn_workitem_id_z()) == 0) {
    wavefuzz_word* block = ((wavefuzz_word* const*)__builtin_amdgcn_implicitarg_ptr())[11];
    if (block == nullptr) __builtin_trap();
    const wavefuzz_word workgroups = block[5];
    const wavefuzz_word round = __atomic_fetch_add(&block[4], 1, __ATOMIC_RELAXED) / workgroups;
    while (__atomic_load_n(&block[4], __ATOMIC_RELAXED) / workgroups == round) {
    }
  }
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}

// The fp16 sine in ROCm 5.2's library, which stands in where no ROCm is installed, gives NaN for every finite value.
extern "C" {
using wavefuzz_halves [[clang::ext_vector_type(2)]] = _Float16;
__attribute__((device)) float __ocml_sin_f32(float);
inline __attribute__((device)) _Float16 __ocml_sin_f16(_Float16 x) { return __ocml_sin_f32(x); }
inline __attribute__((device)) wavefuzz_halves __ocml_sin_2f16(wavefuzz_halves x) {
  return {__ocml_sin_f16(x[0]), __ocml_sin_f16(x[1])};
}
}
