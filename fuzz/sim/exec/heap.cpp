#include "fuzz/sim/exec/heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace wavefuzz::sim {
namespace {

constexpr uint64_t kSmallestCapacity = 64 << 10;
constexpr uint64_t kLargestAllocation = 192ULL << 30;
/// Above this, memory is neither filled when allocated nor kept when freed.
constexpr uint64_t kEagerBytes = 16 << 20;
/// Past any 32-bit index of a 4-byte element. Only so many fit in the address space; later ones get the narrow margin.
constexpr uint64_t kWideMargin = 16ULL << 30;
constexpr uint64_t kNarrowMargin = 1 << 20;
constexpr size_t kWideAllocations = 1024;
/// Freed allocations are not reused at once, so that a use after free is seen as one.
constexpr size_t kQuarantine = 8;
constexpr size_t kMostFreed = 256;

}  // namespace

Reservation::Reservation(uint64_t usable, uint64_t margin) : usable_(usable), margin_(margin) {
  void* start = mmap(nullptr, usable + 2 * margin, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  start_ = static_cast<std::byte*>(start);
  try {
    discard();
  } catch (const std::bad_alloc&) {
    munmap(start, usable + 2 * margin);
    throw;
  }
}

Reservation::~Reservation() { munmap(start_, usable_ + 2 * margin_); }

void Reservation::discard() const {
  // MADV_DONTNEED would keep the page tables, and walk them all again the next time.
  if (mmap(data(), usable_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) ==
      MAP_FAILED)
    throw std::bad_alloc();
  if (usable_ > kEagerBytes + kSlackBytes) madvise(data(), usable_, MADV_NOHUGEPAGE);
}

Allocation& Heap::reserve(uint64_t bytes) {
  if (bytes > kLargestAllocation) throw std::bad_alloc();
  const uint64_t capacity = std::bit_ceil(std::max(bytes, kSmallestCapacity));
  const auto reusable = freed_.end() - static_cast<ptrdiff_t>(std::min(freed_.size(), kQuarantine));
  const auto fit = std::find_if(freed_.begin(), reusable, [&](auto* old) { return old->capacity() == capacity; });
  Allocation* allocation = nullptr;
  if (fit != reusable) {
    allocation = *fit;
    freed_.erase(fit);
  } else {
    auto fresh =
        std::make_unique<Allocation>(capacity, allocations_.size() < kWideAllocations ? kWideMargin : kNarrowMargin);
    allocation = fresh.get();
    allocations_.emplace(allocation->memory.end(), std::move(fresh));
  }
  forget_zones(*allocation);
  allocation->data = allocation->memory.data();
  allocation->bytes = bytes;
  return *allocation;
}

void Heap::open(Allocation& allocation, MemoryKind kind, int device, std::string name) {
  allocation.kind = kind;
  allocation.device = device;
  allocation.live = true;
  allocation.name = std::move(name);
  expose(allocation);

  Region& region = allocation.region;
  region.writes = reinterpret_cast<Stamp*>(allocation.writes.data());
  region.reads = reinterpret_cast<Stamp*>(allocation.reads.data());
  region.history = &history_;
  region.uncached = kind != MemoryKind::kDevice && kind != MemoryKind::kMapped;
  // The host writes its own and managed memory unseen, so all of it counts as written.
  region.has_gaps = kind == MemoryKind::kDevice || kind == MemoryKind::kUncached;
  region.role = region.has_gaps ? Region::Role::kScratch : Region::Role::kState;
  region.filled = allocation.capacity() <= kEagerBytes;
  if (region.filled) region.stamp_all(kNeverStamp);
}

Allocation& Heap::allocate(uint64_t bytes, MemoryKind kind, int device, std::string name) {
  Allocation& allocation = reserve(bytes);
  open(allocation, kind, device, std::move(name));
  if (allocation.region.filled) std::memset(allocation.data, allocation.region.has_gaps ? kDefaultFill : 0, bytes);
  return allocation;
}

Allocation* Heap::adopt(void* data, uint64_t bytes, MemoryKind kind, int device, std::string name) {
  const auto start = reinterpret_cast<uint64_t>(data);
  const auto next = adopted_.upper_bound(start);
  if (find(start) != nullptr || (next != adopted_.end() && next->first - next->second->bytes < start + bytes))
    return nullptr;
  Allocation& allocation = reserve(bytes);
  allocation.data = static_cast<std::byte*>(data);
  open(allocation, kind, device, std::move(name));
  return adopted_[start + bytes] = &allocation;
}

void Heap::expose(Allocation& allocation) {
  Region& region = allocation.region;
  region.data = allocation.data;
  region.address = reinterpret_cast<uint64_t>(region.data);
  region.set_flat(allocation.bytes);
  region.name = allocation.name;
  region.fill = kDefaultFill;
}

void Heap::free(Allocation& allocation) {
  allocation.live = false;
  allocation.region.set_flat(0);
  std::erase(viewed_, &allocation);
  if (allocation.adopted()) adopted_.erase(reinterpret_cast<uint64_t>(allocation.data) + allocation.bytes);
  if (allocation.capacity() > kEagerBytes) {
    for (const Reservation* part : {&allocation.memory, &allocation.writes, &allocation.reads}) part->discard();
    allocation.region.journal = {};
  }
  freed_.push_back(&allocation);
  if (freed_.size() > kMostFreed) {
    closed_.clear();
    forget_zones(*freed_.front());
    allocations_.erase(freed_.front()->memory.end());
    freed_.erase(freed_.begin());
  }
}

Allocation* Heap::search(uint64_t address) {
  if (const auto host = adopted_.upper_bound(address);
      host != adopted_.end() && host->first - address <= host->second->bytes)
    return host->second;
  const auto at = allocations_.upper_bound(address);
  if (at == allocations_.end() || address < at->second->memory.start()) return nullptr;
  if (!at->second->adopted()) near_[zone(address)] = &at->second->region;
  return recent_[zone(address)] = at->second.get();
}

void Heap::forget_zones(const Allocation& allocation) {
  for (uint64_t at = allocation.memory.start(); at < allocation.memory.end() + kZoneBytes; at += kZoneBytes) {
    recent_[zone(at)] = nullptr;
    near_[zone(at)] = &nowhere_;
  }
}

void Heap::view(const TensorView& view) {
  using Role = TensorView::Role;
  Allocation* allocation = find(reinterpret_cast<uint64_t>(view.data));
  if (allocation == nullptr || !allocation->live) throw std::invalid_argument(view.name + " is in no allocation");
  viewed_.push_back(allocation);
  Region& region = allocation->region;
  region.data = static_cast<std::byte*>(view.data);
  region.address = reinterpret_cast<uint64_t>(view.data);
  region.set_flat((view.rows - 1) * view.stride_bytes + view.row_bytes);
  region.rows = view.rows;
  region.row_bytes = view.row_bytes;
  region.stride = view.rows == 1 ? view.row_bytes : view.stride_bytes;
  region.cell_shift = static_cast<uint8_t>(std::countr_zero(region.row_bytes | region.stride | 4));
  region.element_bits = view.element_bits;
  region.isolated_row = view.isolated_row;
  region.name = view.name;
  region.role = view.role;
  region.filled = view.fill.has_value() && !view.isolated_row;
  region.fill = view.fill.value_or(kDefaultFill);
  const bool empty = view.role == Role::kOutput || view.role == Role::kScratch;
  region.has_gaps = empty || region.padded() || view.isolated_row;
  const bool shadowed = view.role != Role::kInput;
  region.writes = shadowed ? reinterpret_cast<Stamp*>(allocation->writes.data()) : nullptr;
  region.reads = shadowed ? reinterpret_cast<Stamp*>(allocation->reads.data()) : nullptr;
  // The journal has a bit for the padding too, so it is not for rows that lie far apart.
  if (view.role == Role::kOutput && region.size <= std::min<uint64_t>(16 * view.rows * view.row_bytes, UINT32_MAX)) {
    region.journal.open(region.size, std::countr_zero(std::max(view.element_bits / 8U, 1U) | 4));
  } else if (shadowed) {
    region.stamp_all(empty ? kNeverStamp : kAncientStamp);
  }
}

void Heap::close_views() {
  closed_.clear();
  for (Allocation* allocation : viewed_) {
    Region& region = allocation->region;
    if (region.writes != nullptr)
      closed_.push_back({region.address, region.size, region.writes, region.cell_shift,
                         region.journal.is_open() ? &region.journal : nullptr});
    expose(*allocation);
    region.unwatch();
  }
  viewed_.clear();
}

Stamp Heap::last_write(uint64_t address) const {
  for (const ClosedView& view : closed_) {
    const uint64_t offset = address - view.address;
    if (offset >= view.size) continue;
    return view.journal != nullptr ? view.journal->stamp_at(offset) : view.writes[offset >> view.cell_shift];
  }
  return kNeverStamp;
}

void Heap::age() {
  closed_.clear();
  for (const auto& [end, allocation] : allocations_) {
    allocation->reads.discard();
    Region& region = allocation->region;
    region.catch_up();
    if (!allocation->live || region.writes == nullptr) {
      allocation->writes.discard();
      continue;
    }
    for (uint64_t row = 0; row < region.rows; ++row) {
      for (Stamp& cell : std::span(region.writes + ((row * region.stride) >> region.cell_shift),
                                   region.row_bytes >> region.cell_shift)) {
        if (cell > kAncientStamp) cell = kAncientStamp;
      }
    }
  }
}

}  // namespace wavefuzz::sim
