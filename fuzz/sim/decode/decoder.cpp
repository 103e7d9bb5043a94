// Blocks, phis, arguments and constants.
#include "fuzz/sim/decode/decoder.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

#include "fuzz/sim/decode/inlining.h"

namespace wavefuzz::sim {
namespace {

template <class Printable>
std::string to_text(const Printable& printable) {
  std::string text;
  llvm::raw_string_ostream(text) << printable;
  return text;
}

bool cooperates(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
    return call->getIntrinsicID() == llvm::Intrinsic::amdgcn_s_barrier;
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
  return pointer != nullptr && pointer->getType()->getPointerAddressSpace() == kSharedSpace;
}

bool sets_mode(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->isInlineAsm() &&
         llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString().contains_insensitive("s_setreg");
}

}  // namespace

Decoder::Decoder(Program& program, const Architecture& architecture, llvm::Function& kernel)
    : Emitter(program, architecture),
      kernel_(kernel),
      layout_(kernel.getDataLayout()),
      prepared_(prepare(kernel)),
      sites_(program, kernel) {}

void Decoder::run() {
  const llvm::StringRef sizes = kernel_.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString();
  if (uint32_t most = 0; !sizes.split(',').second.trim().getAsInteger(10, most)) program().max_workgroup_size = most;
  for (const llvm::BasicBlock* block : prepared_.blocks) block_numbers_.try_emplace(block, block_numbers_.size());
  if (llvm::any_of(llvm::instructions(kernel_), sets_mode)) follow_mode();
  declare_phis();
  const auto cooperating = cooperating_blocks();
  for (const llvm::BasicBlock* block : prepared_.blocks) {
    begin_block(cooperating.contains(block));
    program().blocks.back().lines = own_lines(*block);
    if (block->isEntryBlock()) declare_arguments();
    for (const auto& [read, side] : prepared_.one_sided_loads) {
      if (side != block) continue;
      set_site(sites_.site_of(*read, site()));
      load(place(read->getPointerOperand(), llvm::Align(1)), store_size(read->getType()));
    }
    for (const llvm::Instruction& instruction : *block) decode_or_defer(instruction);
  }
  finish();
}

void Decoder::decode_or_defer(const llvm::Instruction& instruction) {
  // Most ops can raise no fault, and finding a site is the dearest part of decoding.
  const bool located =
      instruction.mayReadOrWriteMemory() || instruction.isTerminator() || instruction.mayHaveSideEffects();
  if (located) set_site(sites_.site_of(instruction, site()));
  try {
    if (instruction.isTerminator()) return terminate(instruction);
    Regs result = decode(instruction);
    values_[&instruction] = std::move(result);
  } catch (const Unsupported& error) {
    const std::string location = program().sites[sites_.site_of(instruction, site())].location;
    program().unsupported.push_back(location + ": the executor does not support " + error.what());
    emit_into({}, "unsupported", {}, program().unsupported.size() - 1);
    if (!instruction.getType()->isVoidTy()) values_[&instruction] = zeros(instruction.getType());
  }
}

llvm::DenseSet<const llvm::BasicBlock*> Decoder::cooperating_blocks() const {
  llvm::DenseSet<const llvm::BasicBlock*> found;
  for (const llvm::BasicBlock* block : prepared_.blocks) {
    if (found.contains(block) || !llvm::any_of(*block, cooperates)) continue;
    std::vector<const llvm::BasicBlock*> pending{block};
    while (!pending.empty()) {
      const llvm::BasicBlock* next = pending.back();
      pending.pop_back();
      if (found.insert(next).second) llvm::append_range(pending, llvm::predecessors(next));
    }
  }
  return found;
}

uint32_t Decoder::add_argument(uint64_t bytes, llvm::Align alignment) {
  const auto offset = static_cast<uint32_t>(llvm::alignTo(program().argument_bytes, alignment));
  program().arguments.push_back({offset, static_cast<uint32_t>(bytes)});
  program().argument_bytes = offset + static_cast<uint32_t>(bytes);
  return offset;
}

void Decoder::declare_arguments() {
  for (const llvm::Argument& argument : kernel_.args()) {
    llvm::Type* type = argument.hasByRefAttr() ? argument.getParamByRefType() : argument.getType();
    const llvm::Align alignment =
        argument.hasByRefAttr() ? argument.getParamAlign().valueOrOne() : layout_.getABITypeAlign(type);
    const Reg where = number(kArgumentAperture + add_argument(layout_.getTypeAllocSize(type), alignment), 64);
    Regs loaded = argument.hasByRefAttr() ? Regs{where} : load_value({{}, {where}}, type);
    values_[&argument] = std::move(loaded);
  }
}

void Decoder::declare_phis() {
  for (const llvm::BasicBlock* block : prepared_.blocks) {
    for (const llvm::PHINode& phi : block->phis()) {
      // Vectors of small elements travel as words, as they come from memory and go back to it.
      const bool packed = phi.getType()->isVectorTy() && (bits(phi.getType()) == 8 || bits(phi.getType()) == 16);
      PhiRegisters& own = phis_[&phi] = {{}, packed};
      for (const uint8_t bytes :
           packed ? std::vector<uint8_t>((store_size(phi.getType()) + 3) / 4, 4) : shape(phi.getType())) {
        own.registers.push_back(fresh(bytes, prepared_.uniform_phis.contains(&phi)));
      }
    }
  }
}

Builder::Successor Decoder::successor(const llvm::BasicBlock* from, const llvm::BasicBlock* to) {
  Successor edge{block_numbers_.lookup(to), {}};
  for (const llvm::PHINode& phi : to->phis()) {
    const llvm::Value* incoming = phi.getIncomingValueForBlock(from);
    // A phi that all lanes share must not lose its value to lanes that have none.
    if (llvm::isa<llvm::UndefValue>(incoming) && prepared_.uniform_phis.contains(&phi)) continue;
    const PhiRegisters& own = phis_[&phi];
    const Regs sources = own.packed ? words(incoming) : value(incoming);
    for (const auto [reg, source] : llvm::zip_equal(own.registers, sources)) {
      edge.assignments.push_back({reg, source});
    }
  }
  return edge;
}

void Decoder::terminate(const llvm::Instruction& terminator) {
  if (llvm::isa<llvm::ReturnInst>(terminator)) return emit_into({}, "return", {});
  if (llvm::isa<llvm::UnreachableInst>(terminator)) return emit_into({}, "unreachable", {});
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&terminator);
  if (branch == nullptr) throw Unsupported(std::string("the instruction ") + terminator.getOpcodeName());
  std::vector<Successor> successors;
  for (const llvm::BasicBlock* to : llvm::successors(branch)) successors.push_back(successor(branch->getParent(), to));
  end_block(branch->isConditional() ? value(branch->getCondition()) : Regs{}, std::move(successors));
}

int Decoder::bits(llvm::Type* type) const {
  return static_cast<int>(layout_.getTypeSizeInBits(type->getScalarType()).getFixedValue());
}

Real Decoder::real_type(llvm::Type* type) {
  switch (type->getScalarType()->getTypeID()) {
    case llvm::Type::HalfTyID: return kF16;
    case llvm::Type::BFloatTyID: return kBf16;
    case llvm::Type::FloatTyID: return kF32;
    case llvm::Type::DoubleTyID: return kF64;
    default: throw Unsupported("the type " + to_text(*type));
  }
}

std::vector<uint8_t> Decoder::shape(llvm::Type* type) const {
  std::vector<uint8_t> lanes;
  if (type->isStructTy()) {
    for (llvm::Type* member : type->subtypes()) llvm::append_range(lanes, shape(member));
  } else if (type->isArrayTy() || type->isVectorTy()) {
    const uint64_t count =
        type->isArrayTy() ? type->getArrayNumElements() : llvm::cast<llvm::FixedVectorType>(type)->getNumElements();
    const std::vector<uint8_t> element = shape(type->getContainedType(0));
    for (uint64_t i = 0; i < count; ++i) llvm::append_range(lanes, element);
  } else if (type->isSized()) {
    lanes.assign(bits(type) > 64 ? (bits(type) + 31) / 32 : 1, bits(type) > 32 && bits(type) <= 64 ? 8 : 4);
  }
  return lanes;
}

Regs Decoder::zeros(llvm::Type* type) {
  Regs regs;
  for (const uint8_t bytes : shape(type)) regs.push_back(constant(0, bytes));
  return regs;
}

Regs Decoder::as_words(const Regs& value, llvm::Type* type) {
  if (type->isAggregateType()) throw Unsupported("a " + to_text(*type) + " in registers");
  return bits(type) > 64 ? value : to_words(value, bits(type));
}

Regs Decoder::as_value(const Regs& words, llvm::Type* type) {
  if (type->isAggregateType()) throw Unsupported("a " + to_text(*type) + " in registers");
  return bits(type) > 64 ? words : from_words(words, bits(type), shape(type).size());
}

Regs Decoder::value(const llvm::Value* value) {
  if (const auto* fixed = llvm::dyn_cast<llvm::Constant>(value)) return constant_value(*fixed);
  const auto at = values_.find(value);
  if (at == values_.end()) throw Unsupported("the operand " + to_text(*value));
  return at->second;
}

Regs Decoder::constant_value(const llvm::Constant& constant) {
  llvm::Type* type = constant.getType();
  if (llvm::isa<llvm::UndefValue>(constant) || constant.isNullValue()) return zeros(type);
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&constant)) return {variable(*global)};
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&constant))
    return {number(function_address(*function), 64)};
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant)) {
    const std::unique_ptr<llvm::Instruction, llvm::ValueDeleter> instruction(expression->getAsInstruction());
    return decode(*instruction);
  }
  Regs regs;
  if (type->isAggregateType() || type->isVectorTy()) {
    const size_t count = shape(type).size();
    for (unsigned i = 0; regs.size() < count; ++i)
      llvm::append_range(regs, constant_value(*constant.getAggregateElement(i)));
    return regs;
  }
  if (!llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(constant)) throw Unsupported("the constant " + to_text(constant));
  const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant);
  const llvm::APInt pattern = real != nullptr ? real->getValue().bitcastToAPInt() : constant.getUniqueInteger();
  if (bits(type) <= 64) return {number(pattern.getZExtValue(), bits(type))};
  for (int at = 0; at < bits(type); at += 32)
    regs.push_back(number(pattern.extractBitsAsZExtValue(std::min(32, bits(type) - at), at)));
  return regs;
}

Reg Decoder::variable(const llvm::GlobalVariable& variable) {
  const auto [at, added] = variables_.try_emplace(&variable);
  if (variable.getAddressSpace() != kSharedSpace) {
    if (added) {
      program().globals.push_back(variable.getName().str());
      at->second = add_argument(8, llvm::Align(8));
    }
    return emit("argument.8", {}, at->second);
  }
  const uint64_t bytes = layout_.getTypeAllocSize(variable.getValueType());
  // Every extern array starts at the dynamic shared memory.
  if (variable.isDeclaration() || bytes == 0) return constant(variable_address(0));
  if (added) {
    at->second = variable_address(program().shared.size());
    program().shared.push_back({short_name(variable.getName()), static_cast<uint32_t>(bytes)});
  }
  return constant(at->second);
}

Regs Decoder::elementwise(llvm::ArrayRef<const llvm::Value*> operands, llvm::function_ref<Reg(Regs)> function) {
  std::vector<Regs> values;
  size_t count = 0;
  for (const llvm::Value* operand : operands) count = std::max(count, values.emplace_back(value(operand)).size());
  Regs results;
  for (size_t i = 0; i < count; ++i) {
    Regs element;
    for (const Regs& operand : values) element.push_back(operand[i * operand.size() / count]);
    results.push_back(function(std::move(element)));
  }
  return results;
}

}  // namespace wavefuzz::sim
