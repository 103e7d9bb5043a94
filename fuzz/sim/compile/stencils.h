// The stencils' bitcode, which the executor's library carries.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>

#include "fuzz/sim/exec/stencil.h"

namespace wavefuzz::sim {

class Stencils {
 public:
  explicit Stencils(llvm::LLVMContext& context);

  /// Whether it has no branch and calls no function. Others gain nothing from being inlined.
  bool is_straight(const Stencil& stencil);
  /// The stencil's copy in `module`, which is made on first use.
  llvm::Function* copy_into(llvm::Module& module, const Stencil& stencil);
  llvm::Function& original(const Stencil& stencil);

 private:
  std::vector<std::unique_ptr<llvm::Module>> modules_;
  llvm::StringMap<llvm::Function*> by_tag_;
};

}  // namespace wavefuzz::sim
