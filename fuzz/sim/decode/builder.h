// Collects a kernel's ops on unlimited registers. It folds constants and reuses repeated ops as they come; `finish`
// drops what is unused and packs the rest into a frame.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

enum class Reg : uint32_t {};
using Regs = std::vector<Reg>;

class Builder {
 public:
  struct Register {
    uint8_t lane_bytes;
    bool uniform;
    int definition = -1;           ///< In `instructions`; -1 for constants and phis.
    std::vector<Line> constant{};  ///< Its contents, if it is one.
  };
  struct Instruction {
    std::string name;
    const Primitive* primitive;
    Regs results;
    Regs operands;
    uint64_t immediate;
    uint32_t site;
  };
  struct Assignment {
    Reg phi;
    Reg value;
  };
  struct Successor {
    uint32_t block;
    std::vector<Assignment> assignments;
  };

  explicit Builder(Program& program) : program_(program) {}

  Program& program() { return program_; }
  void set_site(uint32_t site) { site_ = site; }
  [[nodiscard]] uint32_t site() const { return site_; }

  Reg constant(uint64_t bits, uint8_t lane_bytes = 4);
  Reg lane_constant(const std::array<uint32_t, kMaxLanes>& lanes);
  Reg fresh(uint8_t lane_bytes, bool uniform);

  /// An op with one result, of the size and uniformity that its primitive and operands give.
  Reg emit(const std::string& name, const Regs& operands, uint64_t immediate = 0);
  /// An op with any number of results, which the caller made with `fresh`.
  void emit_into(const Regs& results, const std::string& name, const Regs& operands, uint64_t immediate = 0);

  void begin_block(bool cooperates);
  /// Ends the block with a jump, or with a branch on `condition` if there are two successors.
  void end_block(const Regs& condition, std::vector<Successor> successors);
  void finish();

  [[nodiscard]] const Register& operator[](Reg reg) const { return registers_[static_cast<uint32_t>(reg)]; }
  /// The operands of the op that made `reg`, if that op is `name`.
  [[nodiscard]] std::optional<Regs> made_by(Reg reg, std::string_view name) const;
  [[nodiscard]] bool is_made_here(Reg reg) const {
    return (*this)[reg].definition >= static_cast<int>(block_starts_.back());
  }
  /// The value that all lanes of `reg` are known to hold.
  [[nodiscard]] std::optional<uint64_t> known(Reg reg) const;

 private:
  friend class FrameLayout;

  [[nodiscard]] uint32_t chunks(bool uniform) const { return uniform ? 1 : program_.wave_size / kChunkLanes; }
  Reg intern(uint8_t lane_bytes, std::vector<Line> contents);
  Reg fold(const Primitive& primitive, const Regs& operands, bool uniform);

  Program& program_;
  uint32_t site_ = 0;
  std::vector<Register> registers_;
  std::vector<Instruction> instructions_;
  std::vector<uint32_t> block_starts_;
  /// Beside `Program::edges`: the instruction that takes each, and what it assigns.
  std::vector<std::pair<uint32_t, std::vector<Assignment>>> edges_;
  std::map<std::pair<uint8_t, std::string>, Reg> constants_;
  std::map<std::tuple<const Primitive*, Regs, uint64_t>, Reg> computed_;  // In this block.
};

}  // namespace wavefuzz::sim
