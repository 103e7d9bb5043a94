// Turns a piece into an LLVM function with a handler's signature.
#pragma once

#include "fuzz/sim/compile/piece.h"
#include "fuzz/sim/compile/stencils.h"

namespace wavefuzz::sim {

/// Has the interpreter go on from an op, after the machine code has refused to.
using HandBack = const Op* (*)(Piece*, const Op*, std::byte* frame, Wave*);

/// The function has all stencils inlined, and is not optimized.
llvm::Function& translate(Piece& piece, HandBack hand_back, llvm::Module& module, Stencils& stencils);

}  // namespace wavefuzz::sim
