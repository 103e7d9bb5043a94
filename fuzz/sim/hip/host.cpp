#include "fuzz/sim/host.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "fuzz/sim/hip/runtime.h"

namespace wavefuzz::sim {
namespace {

Region* region_around(Runtime& runtime, const void* address) {
  Allocation* allocation = runtime.context.heap.find(reinterpret_cast<uint64_t>(address));
  return allocation != nullptr && allocation->live ? &allocation->region : nullptr;
}

bool holds_only(const std::byte* bytes, uint64_t size, uint8_t fill) {
  return bytes[0] == std::byte{fill} && std::memcmp(bytes, bytes + 1, size - 1) == 0;
}

void report_taint(Context& context, const Region& target, const Region& source, uint64_t start) {
  uint64_t first = UINT64_MAX;
  for (const auto& [offset, difference] : source.tainted) {
    const uint64_t row = (offset - start) / target.row_bytes;
    if (offset >= start && row < target.rows && row == target.isolated_row.value_or(row))
      first = std::min(first, row * target.stride + (offset - start) % target.row_bytes);
  }
  const Origin& origin = source.taint_origin;
  if (first == UINT64_MAX || origin.site == nullptr || !context.is_new(origin.kind, *origin.site)) return;
  context.report(origin.kind, *origin.site,
                 fmt::format("{}, and the value decides {}", origin.what, target.place(static_cast<int64_t>(first))));
}

}  // namespace

bool is_device_memory(const void* address) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  const Region* region = region_around(runtime, address);
  if (region != nullptr && runtime.checking && region->writes == nullptr && region->role == Region::Role::kState)
    runtime.context.heap.view({region->name, region->data, 1, region->size, region->size, 0, region->role});
  return region != nullptr;
}

bool adopt(void* data, uint64_t bytes, const std::string& name) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  Allocation* allocation = runtime.context.heap.adopt(data, bytes, MemoryKind::kRegistered, Runtime::device, name);
  if (allocation == nullptr) return false;
  allocation->region.uncached = false;
  if (!runtime.checking) allocation->region.unwatch();
  return true;
}

void describe_while_checking(const TensorView& view) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  if (runtime.checking) runtime.context.heap.view(view);
}

void note_host_writes(const void* address, bool everywhere) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  Region* region = region_around(runtime, address);
  if (region == nullptr || region->writes == nullptr || !region->has_gaps) return;
  region->catch_up();
  if (everywhere && !region->tainted.empty()) region->tainted.clear();
  const int shift = region->cell_shift;
  for (uint64_t row = 0; row < region->rows; ++row) {
    const uint64_t start = row * region->stride;
    if (!everywhere && holds_only(region->data + start, region->row_bytes, region->fill)) continue;
    for (uint64_t cell = start >> shift; cell < (start + region->row_bytes) >> shift; ++cell) {
      if (region->writes[cell] == kNeverStamp &&
          (everywhere || !holds_only(region->data + (cell << shift), 1U << shift, region->fill)))
        region->writes[cell] = kAncientStamp;
    }
  }
}

void credit_copy(const void* to, const void* from) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  Region* target = region_around(runtime, to);
  Region* source = region_around(runtime, from);
  if (target == nullptr || source == nullptr || target->writes == nullptr || source->writes == nullptr) return;
  const uint64_t start = reinterpret_cast<uint64_t>(from) - source->address;
  if (start > source->size || target->rows * target->row_bytes > source->size - start) return;
  for (Region* region : {source, target}) region->catch_up();
  target->refine(start | (1U << source->cell_shift));
  for (uint64_t row = 0; row < target->rows; ++row) {
    Stamp* cells = target->writes + ((row * target->stride) >> target->cell_shift);
    const uint64_t first = start + row * target->row_bytes;
    for (uint64_t cell = 0; cell < target->row_bytes >> target->cell_shift; ++cell)
      cells[cell] = source->writes[(first + (cell << target->cell_shift)) >> source->cell_shift];
  }
  report_taint(runtime.context, *target, *source, start);
}

}  // namespace wavefuzz::sim
