// Plants faults in the device code of a target's library, each in one instruction of the optimized IR.
//
//   wavefuzz-mutate LIBRARY                    lists every mutant: number, fault, instruction and line, with tabs
//   between wavefuzz-mutate LIBRARY OUTPUT NUMBER...   writes a copy with those mutants, which are in different
//   instructions
#include <fmt/format.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

#include <cstring>
#include <functional>
#include <span>

#include "fuzz/sim/code_object.h"
#include "reports/files.h"
#include "reports/status.h"

namespace wavefuzz {
namespace {

using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;

struct Mutant {
  const char* fault;
  Instruction* instruction;
  std::function<void()> plant;
};

llvm::Intrinsic::ID intrinsic_of(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
}

/// The innermost frame in the kernels' own sources. Of a library's code only calls and fences count: they are all that
/// its wrappers hold.
const llvm::DILocation* own_line(const Instruction& instruction) {
  const auto is_own = [](const llvm::DILocation* frame) { return frame->getFilename().contains("kernels/"); };
  const llvm::DILocation* frame = instruction.getDebugLoc().get();
  while (frame != nullptr && !is_own(frame) && llvm::isa<llvm::CallInst, llvm::FenceInst>(instruction))
    frame = frame->getInlinedAt();
  return frame != nullptr && is_own(frame) ? frame : nullptr;
}

class Catalog {
 public:
  explicit Catalog(llvm::Module& module) {
    for (llvm::Function& function : module) {
      if (function.isDeclaration()) continue;
      const llvm::PostDominatorTree exits(function);
      for (Instruction& instruction : llvm::instructions(function)) {
        if (own_line(instruction) == nullptr) continue;
        move_bound(instruction);
        drop_mask(instruction, exits);
        drop_barrier(instruction);
        narrow_index(instruction);
        swap_operands(instruction);
        round_accumulator(instruction);
      }
    }
  }

  std::vector<Mutant> mutants;

 private:
  void move_bound(Instruction& instruction) {
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    const bool is_descriptor = intrinsic_of(instruction) == llvm::Intrinsic::amdgcn_make_buffer_rsrc;
    if (comparison == nullptr && !is_descriptor && !llvm::isa<llvm::MinMaxIntrinsic>(instruction)) return;
    llvm::Use& bound = instruction.getOperandUse(is_descriptor ? 2 : 1);
    if (!bound->getType()->isIntOrIntVectorTy()) return;
    for (const int step : {-1, 1}) {
      mutants.push_back(
          {"bound", &instruction, [&instruction, &bound, step] {
             bound = Builder(&instruction).CreateAdd(bound, llvm::ConstantInt::getSigned(bound->getType(), step));
           }});
    }
  }

  void drop_mask(Instruction& instruction, const llvm::PostDominatorTree& exits) {
    const auto keep = [&](unsigned operand) {
      mutants.push_back({"mask", &instruction,
                         [&instruction, operand] { instruction.replaceAllUsesWith(instruction.getOperand(operand)); }});
    };
    if (llvm::isa<llvm::SelectInst>(instruction)) {
      keep(1);
      keep(2);
    } else if (instruction.getOpcode() == Instruction::And || llvm::isa<llvm::MinMaxIntrinsic>(instruction) ||
               intrinsic_of(instruction) == llvm::Intrinsic::minnum ||
               intrinsic_of(instruction) == llvm::Intrinsic::maxnum) {
      keep(0);
      if (!llvm::isa<llvm::Constant>(instruction.getOperand(1))) keep(1);
    }
    // An `if` with no `else` is always entered. A loop's latch is left alone, since that would only hang.
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    if (branch == nullptr || !branch->isConditional() || branch->hasMetadata(llvm::LLVMContext::MD_loop)) return;
    for (const unsigned side : {0, 1}) {
      if (!exits.dominates(branch->getSuccessor(1 - side), branch->getSuccessor(side))) continue;
      mutants.push_back({"mask", branch, [branch, side] { branch->setCondition(Builder(branch).getInt1(side == 0)); }});
    }
  }

  void drop_barrier(Instruction& instruction) {
    // The executor takes a barrier to include the workgroup fences around it.
    const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction);
    if (fence != nullptr ? fence->getSyncScopeID() == llvm::SyncScope::System
                         : intrinsic_of(instruction) == llvm::Intrinsic::amdgcn_s_barrier)
      mutants.push_back({"barrier", &instruction, [&instruction] { instruction.eraseFromParent(); }});
  }

  /// A product is cut to half its bits.
  void narrow_index(Instruction& instruction) {
    llvm::Type* type = instruction.getType();
    if (instruction.getOpcode() != Instruction::Mul || type->getScalarSizeInBits() < 32) return;
    pass_through("index", instruction, type->getWithNewBitWidth(type->getScalarSizeInBits() / 2), Instruction::Trunc,
                 Instruction::SExt);
  }

  void swap_operands(Instruction& instruction) {
    const bool is_select = llvm::isa<llvm::SelectInst>(instruction);
    const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction);
    if (comparison != nullptr ? comparison->isCommutative()
                              : !is_select && (!instruction.isBinaryOp() || instruction.isCommutative()))
      return;
    mutants.push_back({"swap", &instruction, [&instruction, is_select] {
                         instruction.getOperandUse(is_select ? 2 : 0).swap(instruction.getOperandUse(1));
                       }});
  }

  /// A sum is rounded to f16.
  void round_accumulator(Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    const bool is_sum = instruction.getOpcode() == Instruction::FAdd ||
                        intrinsic_of(instruction) == llvm::Intrinsic::fmuladd ||
                        (call != nullptr && call->getCalledFunction()->getName().contains("mfma"));
    llvm::Type* type = instruction.getType();
    if (!is_sum || !type->getScalarType()->isFloatTy()) return;
    pass_through("rounding", instruction, type->getWithNewType(llvm::Type::getHalfTy(type->getContext())),
                 Instruction::FPTrunc, Instruction::FPExt);
  }

  void pass_through(const char* fault, Instruction& instruction, llvm::Type* narrow, Instruction::CastOps down,
                    Instruction::CastOps up) {
    mutants.push_back({fault, &instruction, [=, &instruction] {
                         Builder builder(instruction.getNextNode());
                         Value* cut = builder.CreateCast(down, &instruction, narrow);
                         instruction.replaceUsesWithIf(builder.CreateCast(up, cut, instruction.getType()),
                                                       [&](const llvm::Use& use) { return use.getUser() != cut; });
                       }});
  }
};

/// Without type-based alias information, which makes room for what was planted.
std::string smaller_bitcode(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (Instruction& instruction : llvm::instructions(function))
      instruction.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
  }
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

void run(std::span<char*> arguments) {
  if (arguments.empty() || arguments.size() == 2) throw bad_input("usage: LIBRARY [OUTPUT NUMBER...]");
  std::string library = read_file(arguments[0]);
  sim::CodeObjectHeader header;
  const size_t at = library.find(header.magic.data(), 0, header.magic.size());
  if (at == std::string::npos) throw bad_input(fmt::format("{} was not built for the executor", arguments[0]));
  std::memcpy(&header, &library[at], sizeof header);
  const std::string original = library.substr(at + sizeof header, header.bitcode_bytes);
  llvm::LLVMContext context;
  const auto module = llvm::ExitOnError()(llvm::parseBitcodeFile({original, arguments[0]}, context));
  const std::vector<Mutant> mutants = Catalog(*module).mutants;

  if (arguments.size() == 1) {
    for (size_t i = 0; i < mutants.size(); ++i) {
      const Instruction& instruction = *mutants[i].instruction;
      const llvm::DILocation& line = *own_line(instruction);
      fmt::print("{}\t{}\t{}\t{} at {}:{}:{}\n", i, mutants[i].fault, fmt::ptr(&instruction),
                 instruction.getOpcodeName(), line.getFilename().rsplit('/').second.str(), line.getLine(),
                 line.getColumn());
    }
    return;
  }
  for (const char* number : arguments.subspan(2)) mutants.at(std::stoul(number)).plant();
  const std::string bitcode = smaller_bitcode(*module);
  if (bitcode.size() > original.size()) throw cannot_check("the mutated code does not fit in the original's place");
  header.bitcode_bytes = bitcode.size();
  std::memcpy(&library[at], &header, sizeof header);
  library.replace(at + sizeof header, bitcode.size(), bitcode);
  write_file(arguments[1], library);
}

}  // namespace
}  // namespace wavefuzz

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  try {
    wavefuzz::run({argv + 1, argv + argc});
  } catch (const wavefuzz::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(error.status);
  }
}
