// Inline assembly: straight-line instructions on the statement's own operands and the registers that it clobbers.
// Mnemonics are those of the CDNA 3, CDNA 4 and RDNA 3 ISA manuals, and each maps onto what the matching instruction
// or intrinsic does.
#pragma once

#include "fuzz/sim/decode/assembly_parser.h"
#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {

class Assembler {
 public:
  Assembler(Decoder& decoder, const llvm::CallInst& call) : decoder_(decoder), call_(call) {}
  Regs run();

 private:
  [[noreturn]] void refuse(const std::string& detail = "") const;
  /// Takes a modifier out of the statement; any that is left at the end was not understood.
  std::optional<std::vector<int64_t>> take(const char* name);
  int64_t take_number(const char* name, int64_t otherwise);
  [[nodiscard]] bool is_name(size_t index, std::string_view name) const;

  [[nodiscard]] const AssemblyOperand& operand(size_t index) const;
  /// The words of one of the statement's own operands, which must have at least `words`.
  Regs& bound(size_t index, size_t words);
  /// A source's words, with literals in `type` and the sign modifiers applied.
  Regs source(size_t index, size_t words = 1, Real type = kF32);
  Regs named_source(const std::string& name);
  /// A mask of lanes, in 64 bits.
  Reg mask(size_t index);
  void assign(const Regs& words, size_t index = 0);

  void execute();
  // Each returns whether `name` is one of its own.
  bool control(llvm::StringRef name);
  bool access_memory(llvm::StringRef name);
  bool plain(llvm::StringRef name);
  bool packed(llvm::StringRef name);
  bool compare(llvm::StringRef name);
  bool convert(llvm::StringRef name);
  bool rearrange(llvm::StringRef name);

  std::optional<uint32_t> take_dpp_control();
  Place address(llvm::StringRef space, size_t index);
  void access_pair(bool loads, uint32_t bytes, uint32_t unit);

  Decoder& decoder_;
  const llvm::CallInst& call_;
  std::vector<Regs> operands_;  // $0, $1, ... as words.
  /// By name, each register that the statement clobbers, with its value once it has one.
  std::map<std::string, std::optional<Reg>> scratch_;
  AssemblyStatement statement_;
};

}  // namespace wavefuzz::sim
