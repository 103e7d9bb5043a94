// Brings a kernel into the shape that the decoder needs: one function, two-way branches, natural loops in LCSSA form.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

#include <vector>

namespace wavefuzz::sim {

struct Prepared {
  /// In reverse post-order, with each loop's blocks together.
  std::vector<llvm::BasicBlock*> blocks;
  /// The phis that hold one value for all active lanes.
  llvm::DenseSet<const llvm::Value*> uniform_phis;
};

/// Changes `kernel` in place.
Prepared prepare(llvm::Function& kernel);

}  // namespace wavefuzz::sim
