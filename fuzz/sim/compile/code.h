// An IR builder that can call stencils.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>

#include "fuzz/sim/compile/stencils.h"

namespace wavefuzz::sim {

class Code : public llvm::IRBuilder<> {
 public:
  using Value = llvm::Value;

  Code(llvm::Function& function, Stencils& stencils);

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(Context, "", &function_); }
  Value* number(uint64_t value) { return getInt64(value); }
  template <class T>
  Value* pointer(T* address) {
    return CreateIntToPtr(number(reinterpret_cast<uint64_t>(address)), getPtrTy());
  }
  /// A pointer to a copy that the optimizer can read.
  template <class T>
  Value* constant(const T& value) {
    return constant_bytes({reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }
  /// Adds to a counter of the executor's.
  void count(uint64_t& counter, Value* amount);

  /// Memory that the optimizer turns into values.
  Value* local(size_t bytes);
  /// Of sixteen integer lanes.
  llvm::Type* chunk_type(uint32_t lane_bytes);
  Value* chunk_address(Value* array, uint32_t lane_bytes, uint32_t index);
  Value* chunk_at(Value* array, uint32_t lane_bytes, uint32_t index = 0);
  /// A local array of chunks.
  Value* array_of(uint32_t count, uint32_t lane_bytes, llvm::function_ref<Value*(uint32_t)> chunk);

  /// Integer arguments are brought to the width that the stencil takes.
  Value* call(const Stencil* stencil, llvm::SmallVector<Value*> arguments);
  /// Calls the executor's own machine code, which returns an op or nothing.
  template <class Result, class... Parameters>
  Value* call_out(Result (*callee)(Parameters...), const std::array<Value*, sizeof...(Parameters)>& arguments) {
    const auto types = llvm::map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
    llvm::Type* result = std::is_void_v<Result> ? getVoidTy() : getPtrTy();
    return CreateCall(llvm::FunctionType::get(result, types, false), pointer(callee), arguments);
  }
  /// Call it last.
  void inline_stencils();

  void when(Value* condition, llvm::function_ref<void()> body);
  /// Goes on if `condition` holds, as it nearly always does, and otherwise leaves for `exit`.
  void require(Value* condition, llvm::BasicBlock* exit);
  /// A block apart from the current one, which `body` must end.
  llvm::BasicBlock* aside(llvm::function_ref<void()> body);

 private:
  Value* constant_bytes(llvm::ArrayRef<uint8_t> bytes);

  llvm::Function& function_;
  Stencils& stencils_;
  std::vector<llvm::CallInst*> calls_;
};

}  // namespace wavefuzz::sim
