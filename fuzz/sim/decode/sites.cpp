#include "fuzz/sim/decode/sites.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <cstdlib>
#include <filesystem>

namespace wavefuzz::sim {
namespace {

std::filesystem::path path_of(const llvm::DIScope& scope) {
  return (std::filesystem::path(scope.getDirectory().str()) / scope.getFilename().str()).lexically_normal();
}

std::string with_line(const std::filesystem::path& path, unsigned line) {
  return path.string() + ":" + std::to_string(line);
}

/// A merged instruction has line 0 in some scope; the call that this scope was inlined at still means something.
const llvm::DILocation* first_real_line(const llvm::Instruction& instruction) {
  const llvm::DILocation* location = instruction.getDebugLoc().get();
  while (location != nullptr && location->getLine() == 0) location = location->getInlinedAt();
  return location;
}

/// Hoisting an instruction out of a loop or a branch drops its line. Its nearest user's is the best that is left.
const llvm::DILocation* nearest_line(const llvm::Instruction& instruction) {
  constexpr size_t kMostUsers = 64;
  llvm::SmallVector<const llvm::User*> users{&instruction};
  for (size_t i = 0; i < std::min(users.size(), kMostUsers); ++i) {
    if (const llvm::DILocation* location = first_real_line(*llvm::cast<llvm::Instruction>(users[i]))) return location;
    llvm::append_range(users, users[i]->users());
  }
  return nullptr;
}

bool is_library(const llvm::DIFile& file) {
  const std::string path = path_of(file);
  return llvm::any_of(
      std::array{"/include/hip/", "/include/hipcub/", "/include/rocprim/", "/include/c++/", "/lib/clang/"},
      [&](const char* folder) { return llvm::StringRef(path).contains(folder); });
}

/// If all that the kernel does to memory is in one call, the file of the function that it calls.
const llvm::DIFile* wrapped_file(const llvm::Function& kernel) {
  const llvm::DILocation* called = nullptr;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const llvm::DILocation* frame = first_real_line(instruction);
    if (frame == nullptr || !instruction.mayReadOrWriteMemory() || instruction.isLifetimeStartOrEnd()) continue;
    // The arguments are in the constant address space.
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr && load->getPointerAddressSpace() == 4) continue;
    if (frame->getInlinedAt() == nullptr) return nullptr;
    while (frame->getInlinedAt()->getInlinedAt() != nullptr) frame = frame->getInlinedAt();
    if (called != nullptr && called->getInlinedAt() != frame->getInlinedAt()) return nullptr;
    called = frame;
  }
  return called != nullptr && !is_library(*called->getFile()) ? called->getFile() : nullptr;
}

}  // namespace

std::string short_name(llvm::StringRef mangled) {
  // The demangler points into this.
  const std::string terminated = mangled.str();
  llvm::ItaniumPartialDemangler demangler;
  if (!demangler.partialDemangle(terminated.c_str()) && demangler.isFunction()) {
    const std::unique_ptr<char, decltype(&std::free)> base(demangler.getFunctionBaseName(nullptr, nullptr), std::free);
    if (base) return base.get();
  }
  const std::string name = llvm::demangle(mangled.split('.').first);
  const size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

std::vector<uint32_t> own_lines(const llvm::BasicBlock& block) {
  const llvm::DISubprogram* kernel = block.getParent()->getSubprogram();
  llvm::SmallSetVector<uint32_t, 8> lines;
  for (const llvm::Instruction& instruction : block) {
    for (const llvm::DILocation* frame = instruction.getDebugLoc().get(); kernel != nullptr && frame != nullptr;
         frame = frame->getInlinedAt()) {
      if (frame->getLine() != 0 && frame->getFile() == kernel->getFile()) lines.insert(frame->getLine());
    }
  }
  return {lines.begin(), lines.end()};
}

SiteTable::SiteTable(Program& program, const llvm::Function& kernel)
    : program_(program), wrapped_file_(wrapped_file(kernel)) {
  Site site{program.name, program.name, {}};
  if (const llvm::DISubprogram* source = kernel.getSubprogram()) {
    program.file = path_of(*source);
    site.location = with_line(program.file, source->getLine());
  }
  program.sites.push_back(site);
}

uint32_t SiteTable::site_of(const llvm::Instruction& instruction, uint32_t fallback) {
  const llvm::DILocation* innermost = nearest_line(instruction);
  if (innermost == nullptr) return fallback;
  const auto [at, added] = known_.try_emplace(innermost, program_.sites.size());
  if (!added) return at->second;

  const llvm::DIFile* kernel_file = innermost->getInlinedAtScope()->getFile();
  Site site;
  for (const llvm::DILocation* frame = innermost; frame != nullptr; frame = frame->getInlinedAt()) {
    if (frame->getLine() == 0) continue;
    const std::filesystem::path path = path_of(*frame->getScope());
    const llvm::StringRef function = frame->getScope()->getSubprogram()->getName();
    site.stack.push_back(with_line(path, frame->getLine()) + " in " +
                         function.take_until([](char c) { return c == '<'; }).str());
    if (frame->getFile() != kernel_file && frame->getFile() != wrapped_file_) continue;
    if (site.location.empty()) site.location = with_line(path, frame->getLine());
    site.key += (site.key.empty() ? "" : " from ") + with_line(path.filename(), frame->getLine());
  }
  if (site.location.empty()) {
    site.location = program_.sites[0].location;
    site.key = program_.sites[0].key;
  }
  program_.sites.push_back(std::move(site));
  return at->second;
}

}  // namespace wavefuzz::sim
