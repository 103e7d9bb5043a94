// Source locations, from a kernel's line tables.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

class SiteTable {
 public:
  /// Adds the kernel itself as the program's first site.
  SiteTable(Program& program, const llvm::Function& kernel);

  /// An instruction that the optimizer left without a line borrows that of a user, or `fallback`.
  uint32_t site_of(const llvm::Instruction& instruction, uint32_t fallback);

 private:
  Program& program_;
  const llvm::DIFile* wrapped_file_;  // Counts as the kernel's own, where the kernel only calls into it.
  llvm::DenseMap<const llvm::DILocation*, uint32_t> known_;
};

/// A kernel's or variable's name as its author wrote it, without scope, template arguments or parameters.
std::string short_name(llvm::StringRef mangled);

/// The lines of its kernel's file that `block` has code from.
std::vector<uint32_t> own_lines(const llvm::BasicBlock& block);

}  // namespace wavefuzz::sim
