// malloc and free in kernels. Each block is an allocation like any other, with the same checks.
#include <fmt/core.h>

#include <algorithm>

#include "fuzz/sim/exec/context.h"
#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {
namespace {

/// Above this, malloc gives null, as it does when a card's heap is spent.
constexpr uint64_t kLargestBlock = 1ULL << 32;

const Op* allocate(const Op* op, std::byte* frame, Wave& wave) {
  const int device = wave.workgroup.launch->identity.device;
  const std::string& location = wave.program.sites[op->site].location;
  std::array<uint64_t, kMaxLanes> addresses{};
  for (uint64_t lanes = wave.exec; lanes != 0; lanes &= lanes - 1) {
    const auto bytes = get_lane<uint64_t>(frame, op->slots[1], first_lane(lanes));
    if (bytes == 0 || bytes > kLargestBlock) continue;
    try {
      addresses[first_lane(lanes)] =
          wave.context.heap.allocate(bytes, MemoryKind::kDevice, device, "the block allocated at " + location)
              .region.address;
    } catch (const std::bad_alloc&) {
      throw Unsupported(location + ": the executor does not support this many live allocations");
    }
  }
  const size_t size = sizeof(uint64_t) * wave.chunks * kChunkLanes;
  std::memcpy(frame + op->slots[0].offset, addresses.data(), size);
  if (wave.twinned) std::memcpy(wave.twin_registers() + op->slots[0].offset, addresses.data(), size);
  return op + 1;
}

const Op* release(const Op* op, std::byte* frame, Wave& wave) {
  Context& context = wave.context;
  const Site& site = wave.program.sites[op->site];
  for (uint64_t lanes = wave.exec; lanes != 0; lanes &= lanes - 1) {
    const auto address = get_lane<uint64_t>(frame, op->slots[0], first_lane(lanes));
    if (address == 0) continue;
    Allocation* block = context.heap.find(address);
    if (block != nullptr && block->live && block->region.address == address && block->kind == MemoryKind::kDevice) {
      // Its next owner must not race with these reads.
      const Region& region = block->region;
      if (region.has_reads) std::fill_n(region.reads, region.size >> region.cell_shift, kNeverStamp);
      context.heap.free(*block);
    } else if (context.is_new(FaultKind::kCrash, site)) {
      context.report(FaultKind::kCrash, site,
                     fmt::format("{} frees {}", context.who(wave.agent.now, first_lane(lanes)),
                                 block != nullptr && !block->live ? block->name + " again"
                                                                  : "an address that malloc did not give"));
    }
  }
  return op + 1;
}

}  // namespace

void add_heap_primitives(PrimitiveTable& table) {
  table.add("malloc", allocate, Primitive::Kind::kEffect, 8);
  table.add("free", release, Primitive::Kind::kEffect);
}

}  // namespace wavefuzz::sim
