#include "fuzz/sim/decode/prepare.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "fuzz/sim/decode/inlining.h"
#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {
namespace {

/// Copies and fills up to this size become straight-line code.
constexpr uint64_t kUnrolledBytes = 256;

llvm::TargetMachine& target_machine(const llvm::Module& module) {
  static const std::unique_ptr<llvm::TargetMachine> kMachine = [&] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(module.getTargetTriple(), error);
    if (target == nullptr) throw Unsupported(error);
    return std::unique_ptr<llvm::TargetMachine>(
        target->createTargetMachine(module.getTargetTriple(), "", "", {}, std::nullopt));
  }();
  return *kMachine;
}

void expand_long_copies(llvm::Function& kernel, const llvm::TargetTransformInfo& costs) {
  std::vector<llvm::MemIntrinsic*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
    if (call == nullptr) continue;
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(call->getLength());
    if (length == nullptr || length->getZExtValue() > kUnrolledBytes) calls.push_back(call);
  }
  for (llvm::MemIntrinsic* call : calls) {
    if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(call)) {
      llvm::expandMemCpyAsLoop(copy, costs);
    } else if (auto* fill = llvm::dyn_cast<llvm::MemSetInst>(call)) {
      llvm::expandMemSetAsLoop(fill);
    } else if (!llvm::expandMemMoveAsLoop(llvm::cast<llvm::MemMoveInst>(call), costs)) {
      continue;
    }
    call->eraseFromParent();
  }
}

void order_blocks(const std::vector<llvm::BasicBlock*>& post_order, const llvm::LoopInfo& loops, const llvm::Loop* loop,
                  std::vector<llvm::BasicBlock*>& ordered) {
  for (llvm::BasicBlock* block : llvm::reverse(post_order)) {
    const llvm::Loop* own = loops.getLoopFor(block);
    if (own == loop) {
      ordered.push_back(block);
    } else if (own != nullptr && own->getHeader() == block && own->getParentLoop() == loop) {
      order_blocks(post_order, loops, own, ordered);
    }
  }
}

void find_one_sided_loads(const llvm::BasicBlock& block, const llvm::DominatorTree& dominators,
                          const llvm::LoopInfo& loops, Prepared& prepared) {
  if (block.getTerminator()->getNumSuccessors() != 2) return;
  for (const llvm::Instruction& instruction : llvm::reverse(block)) {
    // A barrier or a fence would order the later check differently.
    if (instruction.mayHaveSideEffects()) return;
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load == nullptr || !load->isSimple() || load->getPointerAddressSpace() != llvm::AMDGPUAS::LOCAL_ADDRESS)
      continue;
    for (const llvm::BasicBlock* side : llvm::successors(&block)) {
      const auto is_inside = [&](const llvm::Use& use) {
        return dominators.dominates(llvm::BasicBlockEdge(&block, side), use);
      };
      if (side->getSinglePredecessor() != nullptr && loops.getLoopFor(side) == loops.getLoopFor(&block) &&
          llvm::all_of(load->uses(), is_inside))
        prepared.one_sided_loads[load] = side;
    }
  }
}

}  // namespace

Prepared prepare(llvm::Function& kernel) {
  const bool inlined = inline_calls(kernel);
  kernel.removeFnAttr(llvm::Attribute::OptimizeNone);
  llvm::TargetMachine& machine = target_machine(*kernel.getParent());
  expand_long_copies(kernel, machine.getTargetTransformInfo(kernel));
  llvm::removeUnreachableBlocks(kernel);

  llvm::PassBuilder builder(&machine);
  llvm::FunctionAnalysisManager analyses;
  builder.registerFunctionAnalyses(analyses);
  llvm::ModuleAnalysisManager module_analyses;
  analyses.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(module_analyses); });
  llvm::FunctionPassManager passes;
  llvm::cantFail(builder.parsePassPipeline(
      passes,
      std::string(inlined ? "sroa," : "") +
          "lower-constant-intrinsics,scalarize-masked-mem-intrin,lower-switch,fix-irreducible,loop-simplify,lcssa"));
  passes.run(kernel, analyses);

  Prepared prepared;
  const auto post_order = llvm::post_order(&kernel);
  order_blocks({post_order.begin(), post_order.end()}, analyses.getResult<llvm::LoopAnalysis>(kernel), nullptr,
               prepared.blocks);
  const llvm::UniformityInfo& uniformity = analyses.getResult<llvm::UniformityInfoAnalysis>(kernel);
  for (const llvm::BasicBlock* block : prepared.blocks) {
    find_one_sided_loads(*block, analyses.getResult<llvm::DominatorTreeAnalysis>(kernel),
                         analyses.getResult<llvm::LoopAnalysis>(kernel), prepared);
    if (analyses.getResult<llvm::LoopAnalysis>(kernel).getLoopFor(block) != nullptr) prepared.looped.insert(block);
    for (const llvm::PHINode& phi : block->phis()) {
      if (uniformity.isUniform(&phi)) prepared.uniform_phis.insert(&phi);
    }
  }
  return prepared;
}

}  // namespace wavefuzz::sim
