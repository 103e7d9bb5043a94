// Race detection on shadow cells. Each cell remembers its last write and the reads since, and a new access must be
// ordered after those that it conflicts with. A store that leaves the value as it was conflicts with nothing.
#pragma once

#include "fuzz/sim/exec/transfer.h"

namespace wavefuzz::sim {

void check_read(Transfer& transfer, Region& region, const Range& range);
/// Call it while memory still holds the old bytes.
void check_write(Transfer& transfer, Region& region, const Range& range);

/// Stamps the reads that `region` has put off.
void flush_deferred(Region& region);

/// Reports the launch's colliding stores, each as a cross-row write or as a race.
void report_collisions(Context& context, Launch& launch);

}  // namespace wavefuzz::sim
