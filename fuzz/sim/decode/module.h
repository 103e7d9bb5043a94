// The device code of one translation unit. Kernels are decoded, and variables allocated, when first needed.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "fuzz/sim/exec/heap.h"

namespace llvm {
class Constant;
class LLVMContext;
class Module;
}  // namespace llvm

namespace wavefuzz::sim {

class Module {
 public:
  /// `bitcode` must outlive the module. Throws Unsupported, as do the members.
  Module(std::span<const char> bitcode, const Architecture& architecture, Heap& heap);
  ~Module();

  const Program& kernel(const std::string& name);
  /// Each device has its own instance of a `__device__` or `__constant__` variable.
  Allocation& variable(const std::string& name, int device);

 private:
  void write_constant(const llvm::Constant& constant, std::byte* to, int device);

  const Architecture& architecture_;
  Heap& heap_;
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
  std::map<std::string, Program> kernels_;
  std::map<std::pair<std::string, int>, Allocation*> variables_;
};

}  // namespace wavefuzz::sim
