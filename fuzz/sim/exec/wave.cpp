#include "fuzz/sim/exec/wave.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace wavefuzz::sim {

Variables::Variables(const std::vector<Variable>& variables, Region::Space space, uint32_t copies, History* history)
    : copies_(copies), regions_(variables.size()), storage_(variables.size()) {
  for (size_t i = 0; i < variables.size(); ++i) {
    Region& region = regions_[i];
    region.address = (space == Region::Space::kShared ? kSharedAperture : kPrivateAperture) + variable_address(i);
    region.space = space;
    region.role = Region::Role::kScratch;
    region.has_gaps = true;
    region.history = history;
    region.name = variables[i].name;
    allocate(i, variables[i].bytes);
  }
}

void Variables::allocate(size_t index, uint32_t bytes) {
  Region& region = regions_[index];
  Storage& storage = storage_[index];
  const size_t total = size_t{bytes} * copies_;
  storage.data.resize(total + kSlackBytes);
  storage.writes.resize(total);
  storage.reads.assign(region.history != nullptr ? total : 0, kNeverStamp);
  region.data = storage.data.data();
  region.writes = storage.writes.data();
  region.reads = region.history != nullptr ? storage.reads.data() : nullptr;
  region.set_flat(bytes);
  region.rows = copies_;
  region.zone_shift = static_cast<uint8_t>(std::bit_width(bytes / 64));
}

void Variables::resize_first(uint32_t bytes) {
  if (regions_[0].size != bytes) allocate(0, bytes);
}

void Variables::reset() {
  History* history = regions_.empty() ? nullptr : regions_[0].history;
  if (history != nullptr) history->forget();
  if (history != nullptr && history->half_spent()) {
    history->restart();
    for (Storage& storage : storage_) std::ranges::fill(storage.reads, kNeverStamp);
  }
  for (Region& region : regions_) {
    if (region.size == 0) continue;
    std::memset(region.data, kDefaultFill, region.size * copies_);
    region.stamp_all(kNeverStamp);
    region.has_gaps = true;
    region.unwritten = region.size;
    region.pass_barrier();
    if (!region.tainted.empty()) region.tainted.clear();
  }
}

Wave::Wave(const Program& program, Workgroup& workgroup, Context& context)
    : chunks(program.wave_size / kChunkLanes),
      program(program),
      workgroup(workgroup),
      context(context),
      frame(program.initial_frame),
      prepared(program.blocks.size()),
      privates(program.privates, Region::Space::kPrivate, program.wave_size, nullptr) {}

Launch::Launch(const Program& program, Dim3 grid, Dim3 block, uint32_t dynamic_shared_bytes, void** arguments)
    : program(program),
      grid(grid),
      block(block),
      dynamic_shared_bytes(dynamic_shared_bytes),
      argument_bytes(program.argument_bytes + kSlackBytes) {
  const auto put = [&](uint32_t offset, auto value) { std::memcpy(&argument_bytes[offset], &value, sizeof value); };
  // hsa_kernel_dispatch_packet_t, and the hidden arguments of code object V5 (LLVM's AMDGPUUsage).
  for (uint32_t axis = 0; axis < 3; ++axis) {
    put(kDispatchPacketOffset + 4 + 2 * axis, static_cast<uint16_t>(block[axis]));
    put(kDispatchPacketOffset + 12 + 4 * axis, grid[axis] * block[axis]);
    put(kImplicitArgumentsOffset + 4 * axis, grid[axis]);
    put(kImplicitArgumentsOffset + 12 + 2 * axis, static_cast<uint16_t>(block[axis]));
  }
  put(kDispatchPacketOffset + 2, uint16_t{3});
  put(kDispatchPacketOffset + 28, static_cast<uint32_t>(shared_bytes()));
  put(kImplicitArgumentsOffset + 64, uint16_t{3});
  put(kImplicitArgumentsOffset + 120, dynamic_shared_bytes);
  for (size_t i = 0; i < program.arguments.size(); ++i) {
    std::memcpy(&argument_bytes[program.arguments[i].offset], arguments[i], program.arguments[i].bytes);
  }
  this->arguments.address = kArgumentAperture;
  this->arguments.data = argument_bytes.data();
  this->arguments.set_flat(program.argument_bytes);
  this->arguments.role = Region::Role::kInput;
  this->arguments.name = "the arguments";
}

void run(Wave& wave) {
  const Op* op = wave.next;
  std::byte* frame = wave.registers();
  if (!wave.twinned) {
    // The load that starts a twin leaves this loop by stopping the wave.
    while (op != nullptr) op = op->run(op, frame, wave);
    return;
  }
  std::byte* twin = wave.twin_registers();
  while (op != nullptr) {
    if (!op->effect) op->primitive->run(op, twin, wave);
    op = op->primitive->run(op, frame, wave);
  }
}

}  // namespace wavefuzz::sim
