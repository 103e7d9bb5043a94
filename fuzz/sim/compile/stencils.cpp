#include "fuzz/sim/compile/stencils.h"

#include <dlfcn.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Object/IRObjectFile.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace wavefuzz::sim {
namespace {

/// Copies a function into another module, with the functions and constants that it refers to.
class Copier final : public llvm::ValueMaterializer {
 public:
  explicit Copier(llvm::Module& module) : module_(module) {}

  llvm::Value* materialize(llvm::Value* value) override {
    if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(value)) {
      return new llvm::GlobalVariable(module_, variable->getValueType(), true, llvm::GlobalValue::PrivateLinkage,
                                      variable->getInitializer());
    }
    auto* function = llvm::dyn_cast<llvm::Function>(value);
    if (function == nullptr) return nullptr;
    if (function->isIntrinsic() || !function->isDeclaration()) return copy(*function);
    // The executor's library, which has this function, need not be in the process's global scope.
    const auto address = reinterpret_cast<uint64_t>(dlsym(RTLD_DEFAULT, function->getName().str().c_str()));
    return llvm::ConstantExpr::getIntToPtr(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(module_.getContext()), address), function->getType());
  }

  llvm::Function* copy(llvm::Function& from) {
    if (llvm::Function* known = module_.getFunction(from.getName())) return known;
    llvm::cantFail(from.materialize());
    auto* to =
        llvm::Function::Create(from.getFunctionType(), llvm::GlobalValue::ExternalLinkage, from.getName(), module_);
    if (from.isDeclaration()) return to;
    llvm::ValueToValueMapTy map;
    for (auto [theirs, ours] : llvm::zip_equal(from.args(), to->args())) map[&theirs] = &ours;
    llvm::SmallVector<llvm::ReturnInst*> returns;
    llvm::CloneFunctionInto(to, &from, map, llvm::CloneFunctionChangeType::ClonedModule, returns, "", nullptr, nullptr,
                            this);
    // Inactive lanes, and all but the first of a shared value, may be poison.
    for (llvm::Instruction& instruction : llvm::instructions(to)) instruction.dropUBImplyingAttrsAndMetadata();
    to->setLinkage(llvm::GlobalValue::PrivateLinkage);
    return to;
  }

 private:
  llvm::Module& module_;
};

}  // namespace

Stencils::Stencils(llvm::LLVMContext& context) {
  for (const uint64_t* size = wavefuzz_stencil_objects; *size != 0; size += 1 + *size / sizeof *size) {
    const llvm::MemoryBufferRef object({reinterpret_cast<const char*>(size + 1), *size}, "stencils");
    const llvm::MemoryBufferRef bitcode = llvm::cantFail(llvm::object::IRObjectFile::findBitcodeInMemBuffer(object));
    modules_.push_back(llvm::cantFail(llvm::getLazyBitcodeModule(bitcode, context)));
    for (llvm::GlobalVariable& variable : modules_.back()->globals()) {
      if (!variable.getName().starts_with("_ZN8wavefuzz3sim8kStencilI")) continue;
      llvm::Constant* stencil = variable.getInitializer();
      // A type_info's symbol is "_ZTI" and then its name.
      by_tag_[stencil->getAggregateElement(0U)->getName().substr(4)] =
          llvm::cast<llvm::Function>(stencil->getAggregateElement(1));
    }
  }
}

llvm::Function& Stencils::original(const Stencil& stencil) {
  llvm::Function& function = *by_tag_.at(stencil.tag->name());
  llvm::cantFail(function.materialize());
  return function;
}

bool Stencils::is_straight(const Stencil& stencil) {
  const llvm::Function& function = original(stencil);
  return function.size() == 1 && llvm::none_of(function.front(), [](const llvm::Instruction& instruction) {
           return llvm::isa<llvm::CallBase>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction);
         });
}

llvm::Function* Stencils::copy_into(llvm::Module& module, const Stencil& stencil) {
  return Copier(module).copy(original(stencil));
}

}  // namespace wavefuzz::sim
