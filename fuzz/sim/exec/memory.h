// The thorough way for loads, stores and atomics, which takes any addresses and reports what is wrong with them.
#pragma once

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

struct MemoryHandlers {
  Handler load;
  Handler store;
  Handler update;
};

const MemoryHandlers& thorough(const Access& access);

}  // namespace wavefuzz::sim
