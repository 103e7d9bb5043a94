#include "fuzz/sim/decode/module.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/xxhash.h>

#include "fuzz/sim/compile/compiler.h"
#include "fuzz/sim/decode/decoder.h"
#include "fuzz/sim/decode/inlining.h"

namespace wavefuzz::sim {

Module::Module(std::unique_ptr<llvm::MemoryBuffer> code, const Architecture& architecture, Heap& heap)
    : architecture_(architecture), heap_(heap), context_(std::make_unique<llvm::LLVMContext>()) {
  llvm::SMDiagnostic diagnostic;
  module_ = llvm::getLazyIRModule(std::move(code), diagnostic, *context_);
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (!module_) {
    diagnostic.print(nullptr, stream, false, false);
  } else if (!module_->getTargetTriple().isAMDGCN()) {
    stream << "its target is '" << module_->getTargetTriple().str() << "', not amdgcn";
  } else if (module_->isMaterialized()) {
    llvm::verifyModule(*module_, &stream);
  }
  if (!problem.empty()) throw Unsupported("unreadable device code: " + llvm::StringRef(problem).rtrim().str());
  for (llvm::GlobalVariable& variable : module_->globals()) {
    if (!variable.hasName()) variable.setName("unnamed");
  }
}

Module::~Module() = default;

void Module::unload() {
  for (const auto& [key, allocation] : std::exchange(variables_, {})) heap_.free(*allocation);
  module_.reset();
  context_.reset();
}

const void* Module::kernel_handle(const std::string& name) const {
  const llvm::Function* function = module_->getFunction(name);
  const bool defined = function != nullptr && !function->isDeclaration();
  return defined && function->getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL ? function : nullptr;
}

bool Module::has_variable(const std::string& name) const {
  const llvm::GlobalVariable* variable = module_->getNamedGlobal(name);
  return variable != nullptr && variable->hasInitializer() && variable->getAddressSpace() != kSharedSpace;
}

std::optional<int> Module::hip_major() const {
  constexpr const char* kName = "__wavefuzz_hip_major";
  const auto* major = has_variable(kName)
                          ? llvm::dyn_cast<llvm::ConstantInt>(module_->getNamedGlobal(kName)->getInitializer())
                          : nullptr;
  return major != nullptr ? std::optional(static_cast<int>(major->getSExtValue())) : std::nullopt;
}

const Program& Module::kernel(const std::string& name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  llvm::Function* function = module_->getFunction(name);
  if (function == nullptr) throw Unsupported("the device code has no kernel " + name);
  Program program;
  program.name = short_name(name);
  program.wave_size = architecture_.wave_size;
  const llvm::StringRef features = function->getFnAttribute("target-features").getValueAsString();
  if (features.contains("+wavefrontsize64")) program.wave_size = 64;
  program.coverage = static_cast<uint32_t>(llvm::xxh3_64bits(name));
  Decoder(program, architecture_, *function).run();
  const Program& kept = kernels_[name] = std::move(program);
  compile_when_hot(kept);
  return kept;
}

Allocation& Module::variable(const std::string& name, int device) {
  if (const auto known = variables_.find({name, device}); known != variables_.end()) return *known->second;
  if (!has_variable(name)) throw Unsupported("the device code does not define the variable " + short_name(name));
  const llvm::GlobalVariable* variable = module_->getNamedGlobal(name);
  const uint64_t bytes = module_->getDataLayout().getTypeAllocSize(variable->getValueType());
  Allocation& allocation = heap_.allocate(bytes, MemoryKind::kDevice, device, short_name(name));
  variables_[{name, device}] = &allocation;
  std::memset(allocation.region.data, 0, bytes);
  allocation.region.role = Region::Role::kState;
  allocation.region.has_gaps = false;
  allocation.region.stamp_all(kAncientStamp);
  if (variable->isConstant() && !variable->isExternallyInitialized()) {
    allocation.region.role = Region::Role::kInput;
    allocation.region.reads = nullptr;
  }
  write_constant(*variable->getInitializer(), allocation.region.data, device);
  if (const auto pointer = pointers_.find(name); pointer != pointers_.end())
    std::memcpy(allocation.data, &pointer->second, std::min(bytes, sizeof(uint64_t)));
  return allocation;
}

void Module::write_constant(const llvm::Constant& constant, std::byte* to, int device) {
  const llvm::DataLayout& layout = module_->getDataLayout();
  llvm::Type* type = constant.getType();
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return;
  if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
    std::memcpy(to, data->getRawDataValues().data(), data->getRawDataValues().size());
  } else if (type->isAggregateType() || type->isVectorTy()) {
    auto* structure = llvm::dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0; const llvm::Constant* element = constant.getAggregateElement(i); ++i) {
      const uint64_t offset = structure != nullptr ? layout.getStructLayout(structure)->getElementOffset(i)
                                                   : layout.getTypeAllocSize(element->getType()) * i;
      write_constant(*element, to + offset, device);
    }
  } else if (llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(constant)) {
    const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant);
    llvm::StoreIntToMemory(real != nullptr ? real->getValue().bitcastToAPInt() : constant.getUniqueInteger(),
                           reinterpret_cast<uint8_t*>(to), layout.getTypeStoreSize(type));
  } else {
    const auto* number = llvm::dyn_cast<llvm::PtrToIntOperator>(&constant);
    const llvm::Value* pointer = number != nullptr ? number->getPointerOperand() : &constant;
    llvm::APInt offset(64, 0);
    const bool is_address = pointer->getType()->isPointerTy() && layout.getTypeSizeInBits(type) == 64;
    const llvm::Value* base = is_address ? pointer->stripAndAccumulateConstantOffsets(layout, offset, true) : nullptr;
    uint64_t address = offset.getZExtValue();
    if (const auto* function = llvm::dyn_cast_if_present<llvm::Function>(base)) {
      address += function_address(*function);
    } else if (llvm::isa_and_present<llvm::GlobalVariable>(base)) {
      address += variable(base->getName().str(), device).region.address;
    } else if (const auto* cast = llvm::dyn_cast_if_present<llvm::ConstantExpr>(base);
               cast != nullptr && cast->getOpcode() == llvm::Instruction::IntToPtr) {
      return write_constant(*cast->getOperand(0), to, device);
    } else if (!llvm::isa_and_present<llvm::ConstantPointerNull>(base)) {
      throw Unsupported("the executor does not support a variable that starts as a computed address");
    }
    std::memcpy(to, &address, sizeof address);
  }
}

}  // namespace wavefuzz::sim
