// What each atomic read-modify-write does to one value.
#pragma once

#include <cstdint>

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

/// `expected` matters to a compare-exchange alone. Values are zero-extended from `bytes`.
uint64_t apply(Update update, uint32_t bytes, uint64_t old, uint64_t operand, uint64_t expected);

}  // namespace wavefuzz::sim
