// Compiles what is hot to machine code, with LLVM's ORC.
//
// A program is cut into pieces, which start at a block or after a barrier. Once the interpreter has run a piece often
// enough to pay for it, the piece's machine code takes the place of its first op's handler. That code works on the same
// frame, with the same results, counters and schedule, so the two can take turns at any time. It expects each load to
// go as it mostly has; where one does not, it hands back to the interpreter, and if that is common it is compiled anew.
#pragma once

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

/// `program` must stay where it is from now on.
void compile_when_hot(const Program& program);

}  // namespace wavefuzz::sim
