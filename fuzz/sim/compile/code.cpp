#include "fuzz/sim/compile/code.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

using llvm::Value;

Code::Code(llvm::Function& function, Stencils& stencils)
    : llvm::IRBuilder<>(function.getContext()), function_(function), stencils_(stencils) {
  SetInsertPoint(new_block());
}

Value* Code::constant_bytes(llvm::ArrayRef<uint8_t> bytes) {
  llvm::Constant* contents = llvm::ConstantDataArray::get(Context, bytes);
  auto* variable = new llvm::GlobalVariable(*function_.getParent(), contents->getType(), true,
                                            llvm::GlobalValue::PrivateLinkage, contents);
  variable->setAlignment(llvm::Align::Of<std::max_align_t>());
  return variable;
}

void Code::count(uint64_t& counter, Value* amount) {
  CreateStore(CreateAdd(CreateLoad(getInt64Ty(), pointer(&counter)), amount), pointer(&counter));
}

Value* Code::local(size_t bytes) {
  llvm::IRBuilder<> entry(&function_.front(), function_.front().begin());
  llvm::AllocaInst* memory = entry.CreateAlloca(llvm::ArrayType::get(getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align::Of<Line>());
  return memory;
}

llvm::Type* Code::chunk_type(uint32_t lane_bytes) {
  return llvm::FixedVectorType::get(getIntNTy(8 * lane_bytes), kChunkLanes);
}

Value* Code::chunk_address(Value* array, uint32_t lane_bytes, uint32_t index) {
  return CreateInBoundsPtrAdd(array, number(uint64_t{index} * kChunkLanes * lane_bytes));
}

Value* Code::chunk_at(Value* array, uint32_t lane_bytes, uint32_t index) {
  return CreateLoad(chunk_type(lane_bytes), chunk_address(array, lane_bytes, index));
}

Value* Code::array_of(uint32_t count, uint32_t lane_bytes, llvm::function_ref<Value*(uint32_t)> chunk) {
  Value* array = local(size_t{count} * kChunkLanes * lane_bytes);
  for (uint32_t i = 0; i < count; ++i) {
    Value* lanes = chunk(i);
    CreateStore(lanes, chunk_address(array, lane_bytes, i));
  }
  return array;
}

Value* Code::call(const Stencil* stencil, llvm::SmallVector<Value*> arguments) {
  llvm::Function* callee = stencils_.copy_into(*function_.getParent(), *stencil);
  for (auto [argument, parameter] : llvm::zip_equal(arguments, callee->args())) {
    if (parameter.getType()->isIntegerTy()) argument = CreateZExtOrTrunc(argument, parameter.getType());
  }
  return calls_.emplace_back(CreateCall(callee, arguments));
}

void Code::inline_stencils() {
  // From the last, so that each call splits off only the little that follows it.
  for (llvm::CallInst* call : llvm::reverse(calls_)) {
    llvm::InlineFunctionInfo info;
    llvm::InlineFunction(*call, info, false, nullptr, false);
  }
  for (llvm::Function& stencil : llvm::make_early_inc_range(*function_.getParent())) {
    if (stencil.hasPrivateLinkage() && stencil.use_empty()) stencil.eraseFromParent();
  }
}

void Code::when(Value* condition, llvm::function_ref<void()> body) {
  llvm::BasicBlock* after = new_block();
  CreateCondBr(condition, aside([&] {
                 body();
                 CreateBr(after);
               }),
               after);
  SetInsertPoint(after);
}

void Code::require(Value* condition, llvm::BasicBlock* exit) {
  llvm::BasicBlock* next = new_block();
  CreateCondBr(condition, next, exit, llvm::MDBuilder(Context).createLikelyBranchWeights());
  SetInsertPoint(next);
}

llvm::BasicBlock* Code::aside(llvm::function_ref<void()> body) {
  const InsertPointGuard guard(*this);
  llvm::BasicBlock* block = new_block();
  SetInsertPoint(block);
  body();
  return block;
}

}  // namespace wavefuzz::sim
