// A wave's registers while a piece is translated. What its ops compute stays out of the frame until `commit`, so up to
// then the interpreter can still start over. Values are made only when they are asked for, a chunk at a time, which
// keeps few of them alive at once.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "fuzz/sim/compile/code.h"
#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

class Registers {
 public:
  using Value = llvm::Value;
  /// Gives a chunk, or for a value that all lanes share, a scalar.
  using Make = std::function<Value*(uint32_t chunk)>;
  struct Register {
    Slot slot;
    uint32_t lane_bytes;
    Make make{};  ///< Empty if the frame has the value.
    uint32_t last_use = 0;
    std::array<Value*, kMaxChunks> made{};
  };

  Registers(const Program& program, Code& code, Value* frame)
      : program_(program), code_(code), frame_(frame), chunks_(program.wave_size / kChunkLanes) {}

  /// What `slot` holds now.
  Register& at(Slot slot, uint32_t lane_bytes);
  /// `slot` is one of `Program::slots`.
  void define(const Slot& slot, uint32_t lane_bytes, Make make);
  /// Makes the copies of an edge that `lanes` take, which may be none.
  void cross(const Edge& edge, Value* lanes);
  /// The same straight in the frame, for at least one lane, from `sources` whose chunks have been made.
  void cross_in_frame(const Edge& edge, llvm::ArrayRef<Register*> sources, Value* lanes);
  std::vector<Register*> sources_of(const Edge& edge);

  /// Sixteen integer lanes.
  Value* chunk(Register& reg, uint32_t chunk);
  /// Of a value that all lanes share.
  Value* scalar(Register& reg) { return value(reg, 0); }
  /// A local array of the most chunks that a wave can have. A wave of 32 appears twice.
  Value* array_of(Register& reg);

  /// Makes one chunk of each computed value that op number `from` or a later one needs.
  void make_live(uint32_t from, uint32_t chunk);
  /// Writes those values to the frame, and forgets all. Each of their chunks must have been made.
  void commit(uint32_t from);

 private:
  Value* value(Register& reg, uint32_t chunk);
  Value* address(Slot slot, uint32_t chunk);
  void write(Register& reg);
  Make copied(const Copy& copy, bool merges, Register& source, Value* lanes);

  const Program& program_;
  Code& code_;
  Value* frame_;
  uint32_t chunks_;
  std::deque<Register> all_;
  std::map<uint32_t, Register*> current_;  // By offset.
};

}  // namespace wavefuzz::sim
