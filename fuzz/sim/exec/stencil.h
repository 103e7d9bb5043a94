// Functions that compiled code is made of. The files that define them are built as machine code, for the interpreter,
// and as LLVM bitcode, which the compiler inlines. So each has one definition, whichever way a kernel runs.
#pragma once

#include <cstdint>
#include <typeinfo>

namespace wavefuzz::sim {

/// The compiler looks for these among the bitcode's globals, and tells them apart by the tag's name.
struct Stencil {
  const std::type_info* tag;
  void (*function)();
};

template <auto Function>
struct StencilTag {};

/// `Function` takes and returns only pointers and integers, so that its calling convention is plain.
template <auto Function>
[[gnu::used]] inline const Stencil kStencil{&typeid(StencilTag<Function>), reinterpret_cast<void (*)()>(Function)};

/// Object files that hold the bitcode of all stencils, for the same processors as this library. Each follows its size
/// in bytes, and a size of zero ends them.
extern "C" const uint64_t wavefuzz_stencil_objects[];  // NOLINT(modernize-avoid-c-arrays)

}  // namespace wavefuzz::sim
