// A stretch of a program that is compiled as one function, and the choices that the interpreter's counts make for it:
// how far it reaches, which of its loads it does itself, and which of those it checks together.
#pragma once

#include <deque>

#include "fuzz/sim/exec/quick.h"

namespace wavefuzz::sim {

struct LoadGroup {
  Reading reading;
  std::vector<const Op*> ops;  ///< Beside `Reading::members`.
};

struct Piece {
  /// The piece's ops in one block.
  struct Part {
    uint32_t block;
    std::span<const Op> ops;
  };

  /// Goes on into the next blocks for as long as only the piece leads to them, and they are often taken or tiny.
  void extend();
  /// The group of the load that `ops` start with. `ops` ends before the next op that calls a handler.
  LoadGroup group_loads(std::span<const Op> ops);

  [[nodiscard]] const Op& first_op() const { return parts.front().ops.front(); }
  [[nodiscard]] const Op& last_op() const { return parts.back().ops.back(); }
  /// The edge from its end to its start, if it has one.
  [[nodiscard]] const Edge* own_loop() const;
  /// Whether it is a loop that leaves `slot` as it is.
  [[nodiscard]] bool keeps(Slot slot) const;

  const Program& program;
  std::vector<Part> parts;
  bool groups_loads = true;

  int compilations = 0;
  uint64_t runs = 0;  ///< Counted by the machine code.
  uint64_t refusals = 0;
  std::deque<std::vector<Member>> groups{};  ///< The machine code points to them.
};

/// Just past the block's last op.
const Op* end_of(const Program& program, uint32_t block);
/// Up to the block's end or its next barrier, unless that is far. `first` is in `block`.
std::span<const Op> stretch_from(const Program& program, uint32_t block, const Op* first);

bool is(const Op& op, const char* primitive);
/// None unless it is a jump or a branch.
std::span<const Edge> edges_of(const Program& program, const Op& op);
/// For a load or a store that has nearly always been quick in one way.
std::optional<Pattern> expected_pattern(const Program& program, const Op& op);

}  // namespace wavefuzz::sim
