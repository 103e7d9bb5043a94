// LLVM's instructions that address or touch memory.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {
namespace {

Update update_of(const llvm::AtomicRMWInst& instruction) {
  using Rmw = llvm::AtomicRMWInst;
  static const std::map<Rmw::BinOp, Update> kUpdates{
      {Rmw::Xchg, Update::kExchange},
      {Rmw::Add, Update::kAdd},
      {Rmw::Sub, Update::kSub},
      {Rmw::And, Update::kAnd},
      {Rmw::Nand, Update::kNand},
      {Rmw::Or, Update::kOr},
      {Rmw::Xor, Update::kXor},
      {Rmw::Max, Update::kMax},
      {Rmw::Min, Update::kMin},
      {Rmw::UMax, Update::kUnsignedMax},
      {Rmw::UMin, Update::kUnsignedMin},
      {Rmw::UIncWrap, Update::kIncrementWrap},
      {Rmw::UDecWrap, Update::kDecrementWrap},
      {Rmw::FAdd, Update::kFloatAdd},
      {Rmw::FSub, Update::kFloatSub},
      {Rmw::FMax, Update::kFloatMax},
      {Rmw::FMin, Update::kFloatMin},
  };
  const Rmw::BinOp operation = instruction.getOperation();
  const llvm::Type* element = instruction.getType()->getScalarType();
  const bool narrow = element->is16bitFPTy() && operation != Rmw::Xchg;
  if (narrow && operation == Rmw::FAdd) return element->isHalfTy() ? Update::kHalfAdd : Update::kBfloatAdd;
  if (narrow || !kUpdates.contains(operation))
    throw Unsupported("atomicrmw " + Rmw::getOperationName(operation).str() + " on this type");
  return kUpdates.at(operation);
}

/// Whether the load only gives a compare-and-swap loop on the same address its first guess, which may well be stale.
bool seeds_a_swap(const llvm::LoadInst& load) {
  llvm::SmallSetVector<const llvm::Value*, 8> copies;
  copies.insert(&load);
  for (size_t i = 0; i < copies.size(); ++i) {
    for (const llvm::User* user : copies[i]->users()) {
      const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(user);
      if (swap != nullptr && swap->getCompareOperand() == copies[i] &&
          swap->getPointerOperand()->stripPointerCasts() == load.getPointerOperand()->stripPointerCasts())
        return true;
      if (llvm::isa<llvm::PHINode, llvm::BitCastInst, llvm::FreezeInst>(user)) copies.insert(user);
    }
  }
  return false;
}

/// Whether the optimizer made this load, which then runs in lanes where the source has none: to turn a condition into
/// a select, or ahead of a loop that updates the variable. The loop's stores are still checked.
bool is_speculative(const llvm::LoadInst& load) {
  if (load.getDebugLoc()) return false;
  const auto is_store_here = [&](const llvm::User* user) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    return store != nullptr && store->getPointerOperand() == load.getPointerOperand() &&
           store->getFunction() == load.getFunction();
  };
  return llvm::all_of(load.users(), llvm::IsaPred<llvm::SelectInst>) ||
         (load.getFunction()->getSubprogram() != nullptr && llvm::all_of(load.users(), llvm::IsaPred<llvm::PHINode>) &&
          llvm::isa<llvm::GlobalVariable>(llvm::getUnderlyingObject(load.getPointerOperand())) &&
          llvm::any_of(load.getPointerOperand()->users(), is_store_here));
}

bool is_used_in(const llvm::Value& value, const llvm::Function& function) {
  return llvm::any_of(value.users(), [&](const llvm::User* user) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
    return instruction != nullptr ? instruction->getFunction() == &function
                                  : llvm::isa<llvm::ConstantExpr>(user) && is_used_in(*user, function);
  });
}

bool decides_a_branch(const llvm::Instruction& load) {
  llvm::DenseSet<const llvm::User*> seen;
  std::vector<const llvm::User*> pending(load.user_begin(), load.user_end());
  while (!pending.empty()) {
    const llvm::User* user = pending.back();
    pending.pop_back();
    if (llvm::isa<llvm::BranchInst>(user)) return true;
    // One lane may poll, and tell the others through shared memory.
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store != nullptr && store->getPointerAddressSpace() == kSharedSpace &&
        llvm::isa<llvm::Constant>(store->getPointerOperand()))
      return true;
    if (seen.insert(user).second) llvm::append_range(pending, user->users());
  }
  return false;
}

}  // namespace

Regs Decoder::address(const llvm::GetElementPtrInst& instruction) {
  const int width = bits(instruction.getType());
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> terms;
  llvm::APInt offset(width, 0);
  if (instruction.getType()->isVectorTy() || width > 64 || !instruction.collectOffset(layout_, width, terms, offset)) {
    throw Unsupported("getelementptr on vectors or buffer pointers");
  }
  Reg result = scalar(instruction.getPointerOperand());
  for (const auto& [index, size] : terms) {
    const Reg wide = resize(scalar(index), bits(index->getType()), width, true);
    const auto from_signed = made_by(wide, "sext");
    const auto narrow = from_signed ? from_signed : made_by(wide, "zext");
    if (narrow && size.isIntN(31)) {
      result =
          emit(from_signed ? "index.signed" : "index.unsigned", {(*narrow)[0], constant(size.getZExtValue()), result});
    } else {
      result = integer("mad", width, {wide, number(size.getZExtValue(), width), result});
    }
  }
  take_apart(result);
  return {offset.isZero() ? result : integer("add", width, {result, number(offset.getZExtValue(), width)})};
}

Place Decoder::place(const llvm::Value* pointer, llvm::Align alignment) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  const bool local = space == kSharedSpace || space == kPrivateSpace;
  if (!local && bits(pointer->getType()) != 64)
    throw Unsupported("an access to address space " + std::to_string(space));
  Place place{{.alignment = static_cast<uint32_t>(alignment.value())}, value(pointer)};
  if (local) place.access.aperture = space == kSharedSpace ? kSharedAperture : kPrivateAperture;
  place.per_lane = space == kPrivateSpace || (space == kFlatSpace && !program().privates.empty());
  while (const auto sum = made_by(place.address[0], local ? "add.i32" : "add.i64")) {
    const auto displacement = known((*sum)[1]);
    if (!displacement) break;
    place.address[0] = (*sum)[0];
    place.access.displacement += *displacement;
  }
  const llvm::Value* base = space == kSharedSpace ? llvm::getUnderlyingObject(pointer) : nullptr;
  if (base != nullptr &&
      (llvm::isa<llvm::ConstantPointerNull>(base) || llvm::Operator::getOpcode(base) == llvm::Instruction::IntToPtr))
    place.address[0] = shared_address(place.address[0]);
  return place;
}

Reg Decoder::shared_address(Reg number) {
  if (!fixed_arrays_) {
    fixed_arrays_.emplace();
    for (const llvm::GlobalVariable& array : kernel_.getParent()->globals()) {
      if (array.getAddressSpace() == kSharedSpace && !array.isDeclaration() && is_used_in(array, kernel_))
        fixed_arrays_->push_back(&array);
    }
  }
  // The back end decides the order of several.
  if (fixed_arrays_->size() > 1) return number;
  const Reg start = fixed_arrays_->empty() ? constant(variable_address(0)) : variable(*fixed_arrays_->front());
  return select(integer("slt", 32, {number, constant(kAbsoluteSharedBytes)}), integer("add", 32, {number, start}),
                number);
}

void Decoder::make_atomic(Access& access, const llvm::Instruction& instruction) {
  access.atomic = access.bypasses_cache = true;
  // A sum of floats is data, however atomically it is made.
  access.signals = access.update < Update::kFloatAdd;
  access.observed = !instruction.use_empty();
  access.polls = decides_a_branch(instruction);
}

void Decoder::apply_cache_policy(Access& access, uint32_t policy, uint32_t bytes,
                                 const llvm::Instruction& instruction) const {
  // On CDNA 3 and 4, sc0 alone is workgroup scope; on RDNA 3, glc is device scope (LLVM's AMDGPUUsage, "Memory Model").
  // Hand-written collectives use these as the compiler does for a relaxed atomic.
  const uint32_t coherent = architecture().wave_size == 64 ? 16 : 1;
  if ((policy & (coherent | (1U << 31))) == 0) return;
  make_atomic(access, instruction);
  // Wide accesses carry data, which still needs a flag to order it.
  if (bytes > 8 && !access.polls && (policy >> 31) == 0) access.atomic = access.signals = false;
}

Regs Decoder::load_value(const Place& place, llvm::Type* type) {
  if (type->isAggregateType()) {
    Regs result;
    const uint64_t count = type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
    for (unsigned i = 0; i < count; ++i) {
      llvm::append_range(result,
                         load_value(member_place(place, type, i), llvm::GetElementPtrInst::getTypeAtIndex(type, i)));
    }
    return result;
  }
  const uint32_t bytes = store_size(type);
  const uint64_t argument = known(place.address[0]).value_or(0) + place.access.displacement - kArgumentAperture;
  if (argument + bytes > program().argument_bytes || argument > program().argument_bytes)
    return as_value(load(place, bytes), type);
  if (bytes == 8 && bits(type) == 64) return {emit("argument.8", {}, argument)};
  Regs parts;
  const uint32_t step = std::min(bytes & -bytes, 4U);
  for (uint32_t at = 0; at < bytes; at += step)
    parts.push_back(emit("argument." + std::to_string(step), {}, argument + at));
  return as_value(to_words(parts, static_cast<int>(8 * step)), type);
}

Place Decoder::member_place(Place place, llvm::Type* type, unsigned index) const {
  auto* structure = llvm::dyn_cast<llvm::StructType>(type);
  place.access.displacement += structure != nullptr ? layout_.getStructLayout(structure)->getElementOffset(index)
                                                    : layout_.getTypeAllocSize(type->getArrayElementType()) * index;
  if (index > 0) place.access.alignment = 1;
  return place;
}

void Decoder::store_value(const Place& place, llvm::Type* type, std::span<const Reg> value) {
  if (!type->isAggregateType()) return store(place, store_size(type), as_words({value.begin(), value.end()}, type));
  for (unsigned i = 0; !value.empty(); ++i) {
    llvm::Type* member = llvm::GetElementPtrInst::getTypeAtIndex(type, i);
    const size_t count = shape(member).size();
    store_value(member_place(place, type, i), member, value.first(count));
    value = value.subspan(count);
  }
}

void Decoder::fence(const char* side, bool wanted, llvm::SyncScope::ID scope) {
  const llvm::StringRef name = kernel_.getContext().getSyncScopeName(scope).value_or("");
  const bool system = name.empty() || name == "one-as";
  // Narrower fences do nothing here: any order within a workgroup is enough.
  if (wanted && (system || name.starts_with("agent")))
    emit_into({}, side, {}, static_cast<uint64_t>(system ? Scope::kSystem : Scope::kDevice));
}

Regs Decoder::access_memory(const llvm::Instruction& instruction) {
  if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    const auto bytes = array->getAllocationSize(layout_);
    std::vector<Variable>& privates = program().privates;
    if (!bytes || *bytes > kMaxVariableBytes || privates.size() == kMaxVariables)
      throw Unsupported("a private array of this size");
    privates.push_back({"a private array", static_cast<uint32_t>(*bytes)});
    return {constant(variable_address(privates.size() - 1))};
  }
  const auto ordered = [&](llvm::AtomicOrdering ordering, llvm::SyncScope::ID scope, llvm::function_ref<Regs()> body) {
    fence("release", llvm::isReleaseOrStronger(ordering) && !llvm::isa<llvm::LoadInst>(instruction), scope);
    Regs result = body();
    fence("acquire", llvm::isAcquireOrStronger(ordering) && !llvm::isa<llvm::StoreInst>(instruction), scope);
    return result;
  };
  if (const auto* barrier = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
    return ordered(barrier->getOrdering(), barrier->getSyncScopeID(), [] { return Regs{}; });
  }
  const auto target = [&](const auto* access, Update update = Update::kExchange) {
    Place where = place(access->getPointerOperand(), access->getAlign());
    where.access.update = update;
    if ((access->isAtomic() || access->isVolatile()) && where.access.aperture != kPrivateAperture)
      make_atomic(where.access, instruction);
    return where;
  };
  if (const auto* loading = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    Place where = target(loading);
    where.access.observed = true;
    where.access.atomic |= seeds_a_swap(*loading);
    where.access.speculative = is_speculative(*loading) || prepared_.one_sided_loads.contains(loading);
    return ordered(loading->getOrdering(), loading->getSyncScopeID(),
                   [&] { return load_value(where, loading->getType()); });
  }
  if (const auto* storing = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    return ordered(storing->getOrdering(), storing->getSyncScopeID(), [&] {
      store_value(target(storing), storing->getValueOperand()->getType(), value(storing->getValueOperand()));
      return Regs{};
    });
  }
  if (const auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    return ordered(atomic->getOrdering(), atomic->getSyncScopeID(), [&] {
      llvm::Type* type = atomic->getType();
      return as_value(update(target(atomic, update_of(*atomic)), store_size(type), words(atomic->getValOperand())),
                      type);
    });
  }
  const auto& exchange = llvm::cast<llvm::AtomicCmpXchgInst>(instruction);
  return ordered(exchange.getMergedOrdering(), exchange.getSyncScopeID(), [&] {
    llvm::Type* type = exchange.getNewValOperand()->getType();
    Regs operands = words(exchange.getNewValOperand());
    llvm::append_range(operands, words(exchange.getCompareOperand()));
    const Reg old = as_value(update(target(&exchange, Update::kCompareExchange), store_size(type), operands), type)[0];
    return Regs{old, integer("eq", bits(type), {old, scalar(exchange.getCompareOperand())})};
  });
}

}  // namespace wavefuzz::sim
