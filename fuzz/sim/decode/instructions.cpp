// LLVM's instructions that compute on values.
#include <llvm/IR/Constants.h>

#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {
namespace {

/// The product that the back end would fuse into this sum, as which of its operands.
std::optional<unsigned> fused_product(const llvm::BinaryOperator& sum) {
  if (sum.getOpcode() != llvm::Instruction::FAdd || !sum.hasAllowContract()) return std::nullopt;
  for (const unsigned side : {0U, 1U}) {
    const auto* product = llvm::dyn_cast<llvm::BinaryOperator>(sum.getOperand(side));
    if (product != nullptr && product->getOpcode() == llvm::Instruction::FMul && product->hasAllowContract() &&
        product->hasOneUse() && product->getParent() == sum.getParent()) {
      return side;
    }
  }
  return std::nullopt;
}

}  // namespace

Regs Decoder::decode(const llvm::Instruction& instruction) {
  using llvm::Instruction;
  if (const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) return binary(*operation);
  if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction)) return compare(*comparison);
  if (const auto* conversion = llvm::dyn_cast<llvm::CastInst>(&instruction)) return cast(*conversion);
  const auto operand = [&](unsigned index) -> const llvm::Value* { return instruction.getOperand(index); };
  switch (instruction.getOpcode()) {
    case Instruction::PHI: {
      const PhiRegisters& own = phis_[&instruction];
      return own.packed ? as_value(own.registers, instruction.getType()) : own.registers;
    }
    case Instruction::Freeze: return value(operand(0));
    case Instruction::FNeg:
      return elementwise(operand(0),
                         [&](Regs x) { return real("fneg", real_type(instruction.getType()), std::move(x)); });
    case Instruction::Select:
      return elementwise({operand(0), operand(1), operand(2)}, [&](Regs x) { return select(x[0], x[1], x[2]); });
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
    case Instruction::ShuffleVector:
    case Instruction::ExtractValue:
    case Instruction::InsertValue: return rearrange(instruction);
    case Instruction::GetElementPtr: return address(llvm::cast<llvm::GetElementPtrInst>(instruction));
    case Instruction::Alloca:
    case Instruction::Load:
    case Instruction::Store:
    case Instruction::AtomicRMW:
    case Instruction::AtomicCmpXchg:
    case Instruction::Fence: return access_memory(instruction);
    case Instruction::Call: return decode_call(*this, llvm::cast<llvm::CallInst>(instruction));
    default: throw Unsupported(std::string("the instruction ") + instruction.getOpcodeName());
  }
}

Regs Decoder::binary(const llvm::BinaryOperator& instruction) {
  llvm::Type* type = instruction.getType();
  // As a sum, it can be taken apart in an address.
  const auto* bitwise = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction);
  const bool is_sum = bitwise != nullptr && bitwise->isDisjoint() && (bits(type) == 32 || bits(type) == 64);
  const std::string name = is_sum ? "add" : instruction.getOpcodeName();
  const std::array<const llvm::Value*, 2> operands{instruction.getOperand(0), instruction.getOperand(1)};
  if (type->isIntOrIntVectorTy()) {
    if (bits(type) > 64) return wide_binary(instruction);
    return elementwise(operands, [&](Regs x) { return integer(name, bits(type), std::move(x)); });
  }
  if (const auto side = fused_product(instruction)) {
    const auto* product = llvm::cast<llvm::User>(operands[*side]);
    return elementwise({product->getOperand(0), product->getOperand(1), operands[1 - *side]},
                       [&](Regs x) { return real("fma", real_type(type), std::move(x)); });
  }
  return elementwise(operands, [&](Regs x) { return real(name, real_type(type), std::move(x)); });
}

Regs Decoder::wide_binary(const llvm::BinaryOperator& instruction) {
  const std::string name = instruction.getOpcodeName();
  if (instruction.isBitwiseLogicOp()) {
    return elementwise({instruction.getOperand(0), instruction.getOperand(1)},
                       [&](Regs x) { return integer(name, 32, std::move(x)); });
  }
  const int width = bits(instruction.getType());
  if (instruction.isIntDivRem() || instruction.getType()->isVectorTy() || (width % 32 != 0 && name == "ashr"))
    throw Unsupported(name + " on an integer of " + std::to_string(width) + " bits");
  const Regs a = value(instruction.getOperand(0));
  const Regs b = value(instruction.getOperand(1));
  Regs result;
  if (instruction.isShift()) {
    result = shift_wide(name, a, b[0]);
  } else {
    result = name == "mul" ? multiply_wide(a, b) : add_wide(a, b, name == "sub");
  }
  if (width % 32 != 0) result.back() = field(result.back(), 0, width % 32);
  return result;
}

Regs Decoder::compare(const llvm::CmpInst& instruction) {
  using llvm::CmpInst;
  CmpInst::Predicate predicate = instruction.getPredicate();
  std::array<const llvm::Value*, 2> operands{instruction.getOperand(0), instruction.getOperand(1)};
  llvm::Type* type = operands[0]->getType();
  // An unordered comparison is the negation of an ordered one, and "greater" is "less" the other way round.
  const bool negated = instruction.isFPPredicate() && predicate >= CmpInst::FCMP_UNO;
  if (negated) predicate = CmpInst::getInversePredicate(predicate);
  if (predicate == CmpInst::FCMP_FALSE) return Regs(shape(type).size(), constant(negated ? 1 : 0));
  if (CmpInst::getPredicateName(predicate).contains('g')) {
    predicate = CmpInst::getSwappedPredicate(predicate);
    std::swap(operands[0], operands[1]);
  }
  const std::string name = CmpInst::getPredicateName(predicate).str();
  if (type->isIntegerTy() && bits(type) > 64 && (bits(type) % 32 == 0 || !instruction.isSigned()))
    return {compare_wide(name, value(operands[0]), value(operands[1]))};
  return elementwise(operands, [&](Regs x) {
    if (instruction.isFPPredicate()) {
      const Reg result = real_query(name, real_type(type), x, 2);
      return negated ? negate(result) : result;
    }
    // A comparison of sizes tells the fuzzer where to look. In a loop, those with small constants are its counting.
    const bool counts = prepared_.looped.contains(instruction.getParent()) &&
                        (known(x[0]).value_or(9) <= 8 || known(x[1]).value_or(9) <= 8);
    const bool threshold = (*this)[x[0]].uniform && (*this)[x[1]].uniform && !counts;
    if (threshold && (bits(type) == 32 || bits(type) == 64) && type->isIntegerTy())
      emit_into({}, "compared.i" + std::to_string(bits(type)), x);
    return integer(name, bits(type), std::move(x));
  });
}

Reg Decoder::cast_address(Reg address, unsigned from, unsigned to) {
  const auto is_local = [](unsigned space) { return space == kSharedSpace || space == kPrivateSpace; };
  if (layout_.getPointerSizeInBits(from) == 64 && layout_.getPointerSizeInBits(to) == 64) return address;
  // In the 32-bit spaces null is all ones.
  const Reg null = constant(~0U);
  if (is_local(to) && from == kFlatSpace)
    return select(integer("eq", 64, {address, number(0, 64)}), null, resize(address, 64, 32, false));
  if (!is_local(from) || to != kFlatSpace)
    throw Unsupported("a cast from address space " + std::to_string(from) + " to " + std::to_string(to));
  const Reg aperture = constant((from == kSharedSpace ? kSharedAperture : kPrivateAperture) >> 32);
  return select(integer("eq", 32, {address, null}), number(0, 64), from_words({address, aperture}, 64, 1)[0]);
}

Regs Decoder::cast(const llvm::CastInst& instruction) {
  using llvm::Instruction;
  const llvm::Value* source = instruction.getOperand(0);
  llvm::Type* from = instruction.getSrcTy();
  llvm::Type* to = instruction.getDestTy();
  const unsigned opcode = instruction.getOpcode();
  if (opcode == Instruction::BitCast) return bits(from) == bits(to) ? value(source) : as_value(words(source), to);
  if (bits(from) > 64 || bits(to) > 64) {
    const bool is_signed = opcode == Instruction::SExt;
    if (from->isFPOrFPVectorTy() || to->isFloatingPointTy() || to->isVectorTy() || opcode == Instruction::AddrSpaceCast)
      throw Unsupported(std::string(instruction.getOpcodeName()) + " on a value of more than 64 bits");
    Regs resized = words(source);
    if (bits(from) % 32 != 0) resized.back() = resize(resized.back(), bits(from) % 32, 32, is_signed);
    resized = extend_wide(resized, (bits(to) + 31) / 32, is_signed);
    if (bits(to) > 64 && bits(to) % 32 != 0) resized.back() = field(resized.back(), 0, bits(to) % 32);
    return as_value(resized, to);
  }
  return elementwise(source, [&](Regs x) {
    switch (opcode) {
      case Instruction::FPTrunc:
      case Instruction::FPExt: return convert(x[0], real_type(from), real_type(to));
      case Instruction::FPToUI:
      case Instruction::FPToSI: return to_integer(x[0], real_type(from), bits(to), opcode == Instruction::FPToSI);
      case Instruction::UIToFP:
      case Instruction::SIToFP: return from_integer(x[0], bits(from), opcode == Instruction::SIToFP, real_type(to));
      case Instruction::AddrSpaceCast:
        return cast_address(x[0], from->getPointerAddressSpace(), to->getPointerAddressSpace());
      default: return resize(x[0], bits(from), bits(to), opcode == Instruction::SExt);
    }
  });
}

Regs Decoder::rearrange(const llvm::Instruction& instruction) {
  Regs whole = value(instruction.getOperand(0));
  llvm::Type* type = instruction.getOperand(0)->getType();
  if (type->isAggregateType()) {
    const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction);
    auto at = whole.begin();
    for (const unsigned index :
         insert != nullptr ? insert->getIndices() : llvm::cast<llvm::ExtractValueInst>(instruction).getIndices()) {
      for (unsigned i = 0; i < index; ++i) at += std::ssize(shape(llvm::GetElementPtrInst::getTypeAtIndex(type, i)));
      type = llvm::GetElementPtrInst::getTypeAtIndex(type, index);
    }
    if (insert == nullptr) return {at, at + std::ssize(shape(type))};
    llvm::copy(value(insert->getInsertedValueOperand()), at);
    return whole;
  }
  // An element of more than 64 bits has several registers.
  const size_t step = shape(type->getScalarType()).size();
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    llvm::append_range(whole, value(shuffle->getOperand(1)));
    const Regs none = zeros(type->getScalarType());
    Regs result;
    for (const int index : shuffle->getShuffleMask())
      llvm::append_range(result, index < 0 ? llvm::ArrayRef(none) : llvm::ArrayRef(whole).slice(index * step, step));
    return result;
  }
  // A constant index folds the selects away.
  const llvm::Value* index = instruction.getOperand(instruction.getNumOperands() - 1);
  const Reg position = resize(scalar(index), bits(index->getType()), 32, false);
  const auto is_at = [&](size_t i) {
    const auto fixed = known(position);
    return fixed ? constant(*fixed == i / step ? 1 : 0) : integer("eq", 32, {position, constant(i / step)});
  };
  if (llvm::isa<llvm::InsertElementInst>(instruction)) {
    const Regs element = value(instruction.getOperand(1));
    for (size_t i = 0; i < whole.size(); ++i) whole[i] = select(is_at(i), element[i % step], whole[i]);
    return whole;
  }
  for (size_t i = step; i < whole.size(); ++i) whole[i % step] = select(is_at(i), whole[i], whole[i % step]);
  whole.resize(step);
  return whole;
}

}  // namespace wavefuzz::sim
