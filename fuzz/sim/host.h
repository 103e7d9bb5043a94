// For a framework that computes on the host in the executor's memory, as PyTorch does between its launches. No work
// that uses the memory may be in flight.
#pragma once

#include "fuzz/sim/inspector.h"

namespace wavefuzz::sim {

/// Whether kernels can reach `address`. An allocation from before `begin_checking` is checked for races from here on.
bool is_device_memory(const void* address);
/// As hipHostRegister, but the memory is cached like a device's own. False if some of it is the device's already.
bool adopt(void* data, uint64_t bytes, const std::string& name);
/// As `describe`, but only between `begin_checking` and `end_checking`.
void describe_while_checking(const TensorView& view);

/// Counts as written whatever no longer holds its fill, in the allocation around `address`; or all of it.
void note_host_writes(const void* address, bool everywhere);
/// Says that the host has filled the tensor at `to` from dense rows at `from`. The stores that wrote those count as its
/// writers, and a value among them that depends on what it must not is reported.
void credit_copy(const void* to, const void* from);

}  // namespace wavefuzz::sim
