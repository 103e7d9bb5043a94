// Brings a kernel into the shape that the decoder needs: one function, two-way branches, natural loops in LCSSA form.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace wavefuzz::sim {

struct Prepared {
  /// In reverse post-order, with each loop's blocks together.
  std::vector<llvm::BasicBlock*> blocks;
  llvm::DenseSet<const llvm::BasicBlock*> looped;
  /// The phis that hold one value for all active lanes.
  llvm::DenseSet<const llvm::Value*> uniform_phis;
  /// Loads from shared memory whose value only one side of the branch after them uses, with that side's first block.
  /// The other lanes cannot tell what they read, so it counts for races only there.
  llvm::MapVector<const llvm::LoadInst*, const llvm::BasicBlock*> one_sided_loads;
};

/// Changes `kernel` in place.
Prepared prepare(llvm::Function& kernel);

}  // namespace wavefuzz::sim
