#include "fuzz/sim/decode/module.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {

Module::Module(std::span<const char> bitcode, const Architecture& architecture, Heap& heap)
    : architecture_(architecture), heap_(heap), context_(std::make_unique<llvm::LLVMContext>()) {
  auto module = llvm::getLazyBitcodeModule({{bitcode.data(), bitcode.size()}, "device code"}, *context_);
  if (!module) throw Unsupported("unreadable device code: " + llvm::toString(module.takeError()));
  module_ = std::move(*module);
  for (llvm::GlobalVariable& variable : module_->globals()) {
    if (!variable.hasName()) variable.setName("unnamed");
  }
}

Module::~Module() = default;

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
  return kernels_[name] = std::move(program);
}

Allocation& Module::variable(const std::string& name, int device) {
  if (const auto known = variables_.find({name, device}); known != variables_.end()) return *known->second;
  const llvm::GlobalVariable* variable = module_->getNamedGlobal(name);
  if (variable == nullptr || !variable->hasInitializer())
    throw Unsupported("the device code does not define the variable " + short_name(name));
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
    llvm::APInt offset(64, 0);
    const auto* base =
        type->isPointerTy()
            ? llvm::dyn_cast<llvm::GlobalVariable>(constant.stripAndAccumulateConstantOffsets(layout, offset, true))
            : nullptr;
    if (base == nullptr) throw Unsupported("a variable that starts with a function's address, such as a virtual table");
    const uint64_t address = variable(base->getName().str(), device).region.address + offset.getZExtValue();
    std::memcpy(to, &address, sizeof address);
  }
}

}  // namespace wavefuzz::sim
