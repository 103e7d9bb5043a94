#include "fuzz/sim/exec/history.h"

namespace wavefuzz::sim {

Record& History::append() {
  if (first_ + records_.size() >= kIds)
    throw Unsupported("more than 67 million distinct accesses without a synchronization: too many to check");
  return records_.emplace_back();
}

}  // namespace wavefuzz::sim
