// The device code of one translation unit. Kernels are decoded, and variables allocated, when first needed.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "fuzz/sim/exec/heap.h"

namespace llvm {
class Constant;
class LLVMContext;
class MemoryBuffer;
class Module;
}  // namespace llvm

namespace wavefuzz::sim {

class Module {
 public:
  /// `code` is LLVM IR, as bitcode or text. Throws Unsupported, as do the members.
  Module(std::unique_ptr<llvm::MemoryBuffer> code, const Architecture& architecture, Heap& heap);
  ~Module();

  /// Frees all but the decoded kernels, which the records of earlier accesses point into.
  void unload();
  [[nodiscard]] bool loaded() const { return module_ != nullptr; }
  /// Stands for the kernel until `unload`. Null if there is none of that name.
  [[nodiscard]] const void* kernel_handle(const std::string& name) const;
  [[nodiscard]] bool has_variable(const std::string& name) const;

  /// The major version of the HIP headers, if it was compiled from HIP.
  [[nodiscard]] std::optional<int> hip_major() const;
  /// Makes the pointer variable `name` start as `address` on every device.
  void point_to(const std::string& name, uint64_t address) { pointers_[name] = address; }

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
  std::map<std::string, uint64_t> pointers_;
};

}  // namespace wavefuzz::sim
