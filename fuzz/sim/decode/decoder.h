// Turns one kernel's LLVM IR into a Program. A value becomes a list of registers, one for each scalar in it; integers
// and pointers wider than 64 bits are lists of words.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>

#include "fuzz/sim/decode/emitter.h"
#include "fuzz/sim/decode/prepare.h"
#include "fuzz/sim/decode/sites.h"

namespace wavefuzz::sim {

// LLVM's AMDGPU address spaces.
inline constexpr unsigned kFlatSpace = 0;
inline constexpr unsigned kSharedSpace = 3;
inline constexpr unsigned kPrivateSpace = 5;

class Decoder : public Emitter {
 public:
  Decoder(Program& program, const Architecture& architecture, llvm::Function& kernel);
  void run();

  Regs decode(const llvm::Instruction& instruction);
  Regs value(const llvm::Value* value);
  /// Of a value with one scalar.
  Reg scalar(const llvm::Value* value) { return this->value(value)[0]; }
  Regs words(const llvm::Value* value) { return as_words(this->value(value), value->getType()); }
  Regs zeros(llvm::Type* type);
  Regs as_words(const Regs& value, llvm::Type* type);
  Regs as_value(const Regs& words, llvm::Type* type);
  /// Of one element.
  [[nodiscard]] int bits(llvm::Type* type) const;
  [[nodiscard]] uint32_t store_size(llvm::Type* type) const { return layout_.getTypeStoreSize(type); }
  static Real real_type(llvm::Type* type);

  /// Applies `function` to each element's operands. A scalar operand goes with every element.
  Regs elementwise(llvm::ArrayRef<const llvm::Value*> operands, llvm::function_ref<Reg(Regs)> function);

  Place place(const llvm::Value* pointer, llvm::Align alignment);
  /// An address in shared memory that was made from an integer. A small one counts from the start of the kernel's only
  /// array, which hand-tuned kernels know to be at zero.
  Reg shared_address(Reg number);
  /// Makes `access` an atomic or volatile one, as made by `instruction`.
  static void make_atomic(Access& access, const llvm::Instruction& instruction);
  /// Applies the cache-policy bits sc0 or glc (1), sc1 (16) and volatile (2^31).
  void apply_cache_policy(Access& access, uint32_t policy, uint32_t bytes, const llvm::Instruction& instruction) const;

 private:
  struct PhiRegisters {
    Regs registers;
    bool packed;
  };

  void declare_arguments();
  void declare_phis();
  [[nodiscard]] llvm::DenseSet<const llvm::BasicBlock*> cooperating_blocks() const;
  void decode_or_defer(const llvm::Instruction& instruction);
  void terminate(const llvm::Instruction& terminator);
  Successor successor(const llvm::BasicBlock* from, const llvm::BasicBlock* to);

  /// The size in bytes of a lane of each register that a value of `type` has.
  [[nodiscard]] std::vector<uint8_t> shape(llvm::Type* type) const;
  Regs constant_value(const llvm::Constant& constant);
  Reg variable(const llvm::GlobalVariable& variable);
  uint32_t add_argument(uint64_t bytes, llvm::Align alignment);

  Regs binary(const llvm::BinaryOperator& instruction);
  Regs wide_binary(const llvm::BinaryOperator& instruction);
  Regs compare(const llvm::CmpInst& instruction);
  Regs cast(const llvm::CastInst& instruction);
  Reg cast_address(Reg address, unsigned from, unsigned to);
  Regs rearrange(const llvm::Instruction& instruction);

  Regs address(const llvm::GetElementPtrInst& instruction);
  Regs access_memory(const llvm::Instruction& instruction);
  [[nodiscard]] Place member_place(Place place, llvm::Type* type, unsigned index) const;
  Regs load_value(const Place& place, llvm::Type* type);
  void store_value(const Place& place, llvm::Type* type, std::span<const Reg> value);
  void fence(const char* side, bool wanted, llvm::SyncScope::ID scope);

  llvm::Function& kernel_;
  const llvm::DataLayout& layout_;
  Prepared prepared_;
  SiteTable sites_;
  llvm::DenseMap<const llvm::Value*, Regs> values_;
  llvm::DenseMap<const llvm::Value*, PhiRegisters> phis_;
  llvm::DenseMap<const llvm::BasicBlock*, uint32_t> block_numbers_;
  /// A shared variable's address, or where in the arguments a global's address is.
  llvm::DenseMap<const llvm::Value*, uint32_t> variables_;
  std::optional<std::vector<const llvm::GlobalVariable*>> fixed_arrays_;  // In shared memory.
};

Regs decode_call(Decoder& decoder, const llvm::CallInst& call);
Regs decode_assembly(Decoder& decoder, const llvm::CallInst& call);
/// Each is empty if `name`, an intrinsic's without "llvm.amdgcn.", is not one of its own.
std::optional<Regs> decode_matrix_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name);
std::optional<Regs> decode_memory_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name);
std::optional<Regs> decode_lane_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name);
std::optional<Regs> decode_conversion_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name);

struct MfmaOperands {
  Regs a;  ///< As words, like the next two.
  Regs b;
  Regs c;
  uint32_t cbsz;
  uint32_t abid;
  uint32_t blgp;
};
/// `name` is what follows "mfma." in an intrinsic or "v_mfma_" in a mnemonic. Empty if there is no such instruction.
std::optional<Regs> mfma(Decoder& decoder, llvm::StringRef name, MfmaOperands operands);

/// The value of an argument that must be a constant.
uint32_t immediate(const llvm::CallInst& call, unsigned index);

}  // namespace wavefuzz::sim
