// Makes one function of a kernel and all that it calls, since a wave has one frame and no stack.
#pragma once

#include <llvm/IR/Function.h>

namespace wavefuzz::sim {

/// A card's default stack, 1 KiB a thread, holds no more frames than this.
inline constexpr unsigned kMaxCallDepth = 64;
/// The function that is called in place of going deeper.
inline constexpr llvm::StringLiteral kTooDeep = "__wavefuzz_too_deep";

/// Library functions that the decoder implements itself, and that therefore stay calls.
bool is_runtime_function(llvm::StringRef name);

/// What a pointer to `function` holds. No memory is there.
uint64_t function_address(const llvm::Function& function);

/// Returns whether there were any. A call through a pointer remains only where that points to no fitting function.
bool inline_calls(llvm::Function& kernel);

}  // namespace wavefuzz::sim
