// The stencils that compiled code needs beside those of its ops. Each is the function of its name in quick.h or
// control.h.
#pragma once

#include "fuzz/sim/exec/stencil.h"

namespace wavefuzz::sim {

struct Helpers {
  const Stencil* begin_shape;
  const Stencil* apply_bound;
  const Stencil* narrow_indices;
  const Stencil* find_pattern;
  const Stencil* open_reading;
  const Stencil* nonzero_lanes;
  const Stencil* active_lanes;
  const Stencil* is_prepared;
  const Stencil* take_up;
  const Stencil* cover_sides;
  const Stencil* loop_again;
  const Stencil* note_comparison;
};

extern const Helpers kHelpers;

}  // namespace wavefuzz::sim
