// A call through a pointer becomes a choice among the functions of its type whose address is taken. A recursive
// function becomes a loop that keeps its own stack in private arrays. After that, every call can be inlined.
#include "fuzz/sim/decode/inlining.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <map>

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {
namespace {

void check_readable(llvm::Error error) {
  if (error) throw Unsupported("unreadable device code: " + llvm::toString(std::move(error)));
}

template <class Kind>
std::vector<Kind*> find_all(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  }
  return found;
}

void resolve_pointers(llvm::Function& function) {
  constexpr llvm::StringLiteral kResolved = "wavefuzz.resolved";
  for (llvm::CallBase* call : find_all<llvm::CallBase>(function)) {
    if (!call->isIndirectCall() || call->hasMetadata(kResolved)) continue;
    call->setMetadata(kResolved, llvm::MDNode::get(function.getContext(), {}));
    // Any function may be the one that takes an address.
    check_readable(function.getParent()->materializeAll());
    for (llvm::Function& target : *function.getParent()) {
      if (target.getFunctionType() == call->getFunctionType() && target.getCallingConv() == call->getCallingConv() &&
          target.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true))
        llvm::promoteCallWithIfThenElse(*call, &target);
    }
  }
}

bool has_body(const llvm::CallBase* call) {
  const llvm::Function* callee = call->getCalledFunction();
  return callee != nullptr && !callee->isDeclaration() && !is_runtime_function(callee->getName());
}

std::vector<llvm::CallBase*> calls_with_bodies(llvm::Function& function) {
  check_readable(function.materialize());
  resolve_pointers(function);
  std::vector<llvm::CallBase*> calls = find_all<llvm::CallBase>(function);
  std::erase_if(calls, std::not_fn(has_body));
  return calls;
}

bool is_recursive(llvm::Function& function) {
  llvm::SmallSetVector<llvm::Function*, 8> reached;
  reached.insert(&function);
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const llvm::CallBase* call : calls_with_bodies(*reached[i])) {
      if (call->getCalledFunction() == &function) return true;
      reached.insert(call->getCalledFunction());
    }
  }
  return false;
}

/// `stand_in` gives what to inline in place of a recursive function, or null to leave the call.
bool inline_into(llvm::Function& function, llvm::function_ref<llvm::Function*(llvm::Function&)> stand_in) {
  std::vector<llvm::CallBase*> pending = calls_with_bodies(function);
  llvm::DenseMap<llvm::Function*, llvm::Function*> bodies;
  bool any = false;
  while (!pending.empty()) {
    llvm::CallBase* call = pending.back();
    pending.pop_back();
    llvm::Function* callee = call->getCalledFunction();
    const auto [body, added] = bodies.try_emplace(callee, callee);
    if (added && is_recursive(*callee)) body->second = stand_in(*callee);
    if (body->second == nullptr) continue;
    call->setCalledFunction(body->second);
    llvm::InlineFunctionInfo info;
    if (!llvm::InlineFunction(*call, info).isSuccess()) continue;
    any = true;
    llvm::copy_if(info.InlinedCallSites, std::back_inserter(pending), has_body);
  }
  return any;
}

/// Where a use happens: a phi reads its operand at the end of the block that it comes from.
llvm::Instruction* place_of(const llvm::Use& use) {
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
  return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : llvm::cast<llvm::Instruction>(use.getUser());
}

/// Moves the values that may be needed after one of `calls` from registers into variables.
void spill_across(llvm::Function& function, const std::vector<llvm::CallBase*>& calls) {
  const llvm::DominatorTree dominators(function);
  std::vector<llvm::Instruction*> values = find_all<llvm::Instruction>(function);
  std::erase_if(values, [&](const llvm::Instruction* value) {
    return llvm::isa<llvm::AllocaInst>(value) || llvm::none_of(calls, [&](const llvm::CallBase* call) {
             return dominators.dominates(value, call) && llvm::any_of(value->uses(), [&](const llvm::Use& use) {
                      return llvm::isPotentiallyReachable(call->getNextNode(), place_of(use), nullptr, &dominators);
                    });
           });
  });
  for (llvm::Instruction* value : values) llvm::DemoteRegToStack(*value);
}

/// Builds a function that does what a recursive one does, from one copy of each recursive function that it reaches.
/// A call stores its arguments and its own number, and jumps; a return jumps back by that number.
class Flattener {
 public:
  Flattener(llvm::Function& root, const std::string& name)
      : flat_(*llvm::Function::Create(root.getFunctionType(), llvm::GlobalValue::InternalLinkage, name,
                                      root.getParent())),
        builder_(new_block()),
        depth_(builder_.CreateAlloca(builder_.getInt32Ty())),
        callers_(variable(llvm::ArrayType::get(builder_.getInt32Ty(), kMaxCallDepth + 1))) {
    builder_.CreateStore(builder_.getInt32(0), depth_);
    llvm::Value* result = call(root, llvm::to_vector_of<llvm::Value*>(llvm::make_pointer_range(flat_.args())));
    if (result != nullptr) {
      builder_.CreateRet(result);
    } else {
      builder_.CreateRetVoid();
    }
    while (!pending_.empty()) add_body(*pending_.pop_back_val());
  }

 private:
  struct Callee {
    llvm::BasicBlock* entry = nullptr;
    llvm::SwitchInst* exit = nullptr;
    std::vector<llvm::AllocaInst*> arguments;
    llvm::AllocaInst* result = nullptr;
  };

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(flat_.getContext(), "", &flat_); }
  llvm::AllocaInst* variable(llvm::Type* type) { return llvm::IRBuilder<>(depth_).CreateAlloca(type); }
  static llvm::Value* read(llvm::IRBuilder<>& at, llvm::AllocaInst* variable) {
    return at.CreateLoad(variable->getAllocatedType(), variable);
  }
  /// The running call's element of `stack`.
  llvm::Value* top(llvm::IRBuilder<>& at, llvm::AllocaInst* stack) {
    return at.CreateGEP(stack->getAllocatedType(), stack, {at.getInt32(0), read(at, depth_)});
  }

  Callee& declare(llvm::Function& function) {
    const auto [at, added] = callees_.try_emplace(&function);
    Callee& callee = at->second;
    if (!added) return callee;
    pending_.push_back(&function);
    for (const llvm::Argument& argument : function.args()) {
      if (argument.hasByValAttr()) throw Unsupported("the executor does not support byval arguments in recursion");
      callee.arguments.push_back(variable(argument.getType()));
    }
    if (!function.getReturnType()->isVoidTy()) callee.result = variable(function.getReturnType());
    callee.entry = new_block();
    llvm::IRBuilder<> exit(new_block());
    llvm::Value* caller = exit.CreateLoad(exit.getInt32Ty(), top(exit, callers_));
    exit.CreateStore(exit.CreateSub(read(exit, depth_), exit.getInt32(1)), depth_);
    llvm::BasicBlock* nowhere = new_block();
    llvm::IRBuilder<>(nowhere).CreateUnreachable();
    callee.exit = exit.CreateSwitch(caller, nowhere);
    return callee;
  }

  /// Ends the builder's block with a call, and leaves the builder in a new one, where that returns.
  llvm::Value* call(llvm::Function& function, llvm::ArrayRef<llvm::Value*> arguments) {
    const Callee& callee = declare(function);
    llvm::BasicBlock* too_deep = new_block();
    llvm::BasicBlock* deeper = new_block();
    llvm::Value* depth = read(builder_, depth_);
    builder_.CreateCondBr(builder_.CreateICmpEQ(depth, builder_.getInt32(kMaxCallDepth)), too_deep, deeper);
    builder_.SetInsertPoint(too_deep);
    builder_.CreateCall(flat_.getParent()->getOrInsertFunction(kTooDeep, builder_.getVoidTy()));
    builder_.CreateUnreachable();

    builder_.SetInsertPoint(deeper);
    for (const auto [argument, slot] : llvm::zip(arguments, callee.arguments)) builder_.CreateStore(argument, slot);
    builder_.CreateStore(builder_.CreateAdd(depth, builder_.getInt32(1)), depth_);
    llvm::ConstantInt* number = builder_.getInt32(callee.exit->getNumCases());
    builder_.CreateStore(number, top(builder_, callers_));
    builder_.CreateBr(callee.entry);
    builder_.SetInsertPoint(new_block());
    callee.exit->addCase(number, builder_.GetInsertBlock());
    return callee.result != nullptr ? read(builder_, callee.result) : nullptr;
  }

  /// Gives each running call its own copy of `local`.
  void stack_up(llvm::AllocaInst& local) {
    const auto bytes = local.getAllocationSize(flat_.getDataLayout());
    if (!bytes) return;
    llvm::Type* element = llvm::ArrayType::get(builder_.getInt8Ty(), llvm::alignTo(*bytes, local.getAlign()));
    llvm::AllocaInst* stack = variable(llvm::ArrayType::get(element, kMaxCallDepth + 1));
    for (llvm::Use& use : llvm::make_early_inc_range(local.uses())) {
      llvm::IRBuilder<> at(place_of(use));
      use.set(top(at, stack));
    }
    local.eraseFromParent();
  }

  void add_body(llvm::Function& function) {
    const Callee& own = callees_.at(&function);
    llvm::ValueToValueMapTy copies;
    llvm::Function& body = *llvm::CloneFunction(&function, copies);
    inline_into(body, [](llvm::Function&) { return nullptr; });
    llvm::removeUnreachableBlocks(body);
    for (llvm::CallBase* marker : find_all<llvm::CallBase>(body)) {
      if (marker->isLifetimeStartOrEnd()) marker->eraseFromParent();
    }
    llvm::IRBuilder<> start(&body.front().front());
    for (const auto [argument, slot] : llvm::zip(body.args(), own.arguments))
      argument.replaceAllUsesWith(read(start, slot));
    const std::vector<llvm::CallBase*> calls = calls_with_bodies(body);
    spill_across(body, calls);
    for (llvm::AllocaInst* local : find_all<llvm::AllocaInst>(body)) stack_up(*local);
    for (llvm::ReturnInst* done : find_all<llvm::ReturnInst>(body)) {
      builder_.SetInsertPoint(done);
      if (own.result != nullptr) builder_.CreateStore(done->getReturnValue(), own.result);
      builder_.CreateBr(own.exit->getParent());
      done->eraseFromParent();
    }
    llvm::IRBuilder<>(own.entry).CreateBr(&body.front());
    flat_.splice(flat_.end(), &body);
    body.eraseFromParent();

    for (llvm::CallBase* site : calls) {
      llvm::BasicBlock* before = site->getParent();
      llvm::BasicBlock* after = before->splitBasicBlock(site);
      before->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(before);
      builder_.SetCurrentDebugLocation(site->getDebugLoc());
      if (llvm::Value* result = call(*site->getCalledFunction(), llvm::to_vector_of<llvm::Value*>(site->args())))
        site->replaceAllUsesWith(result);
      builder_.CreateBr(after);
      site->eraseFromParent();
    }
  }

  llvm::Function& flat_;
  llvm::IRBuilder<> builder_;
  llvm::AllocaInst* depth_;
  llvm::AllocaInst* callers_;  // For each depth, the number of the call that it returns to.
  std::map<llvm::Function*, Callee> callees_;
  llvm::SmallVector<llvm::Function*> pending_;
};

llvm::Function* without_recursion(llvm::Function& function) {
  const std::string name = function.getName().str() + ".flat";
  if (function.getParent()->getFunction(name) == nullptr) const Flattener built(function, name);
  return function.getParent()->getFunction(name);
}

}  // namespace

bool is_runtime_function(llvm::StringRef name) {
  return name.starts_with("__ockl_printf_") || name == "__ockl_dm_alloc" || name == "__ockl_dm_dealloc" ||
         name.starts_with("__assert");
}

uint64_t function_address(const llvm::Function& function) {
  // Even, as a pointer to a member function that is not virtual must be.
  return kFunctionAperture | (llvm::xxh3_64bits(function.getName()) >> 8 << 4);
}

bool inline_calls(llvm::Function& kernel) { return inline_into(kernel, without_recursion); }

}  // namespace wavefuzz::sim
