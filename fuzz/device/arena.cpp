#include "fuzz/device/arena.h"

#include <algorithm>
#include <bit>

namespace wavefuzz {
namespace {

/// Granules from one slot to the next. It is odd, so that an error of a power of two seldom lands in another slot.
constexpr int64_t kSlotPitch = 9;
/// Unmapped granules around a range: past any 32-bit index of a 4-byte element.
constexpr int64_t kMargin = (int64_t{16} << 30) / kGranuleBytes;
constexpr size_t kSpareGranules = 512;

int64_t granule_of_slot(int slot) { return (slot + 1) * kSlotPitch; }

/// Row 0 of a tensor whose fence is at `start` or at `end`.
std::byte* against_fence(const Mirror& mirror, std::byte* start, std::byte* end) {
  return (mirror.fence == Fence::kBefore ? start : end - mirror.device_bytes()) + mirror.lead;
}

}  // namespace

int64_t generous(int64_t bytes) {
  constexpr int64_t kLarge = 64 << 20;
  return bytes > kLarge ? bytes : static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(bytes, 1 << 16)));
}

Arena::Arena(Device& own_device, int most_world, bool wants_fences) : device(own_device) {
  const int cards = device.cards_for(most_world);
  for (int rank = 0; rank < cards; ++rank) cards_.push_back(device.card(rank, cards));
  if (wants_fences) probe();
}

void Arena::probe() {
  const Queue queue = device.queue_of_card(cards_[0]);
  const std::unique_ptr<Window> window = Window::reserve(4);
  if (!window || !window->map(0, cards_[0], cards_) || !window->map(1, cards_[0], cards_)) return;
  const std::array sent{std::byte{1}, std::byte{2}};
  const auto holds = [&](int64_t granule, std::byte expected) {
    std::byte found{};
    queue.download(&found, window->at(granule), 1);
    return !device.synchronize_all() && found == expected;
  };
  try {
    queue.upload(window->at(0), sent.data(), 1);
    has_fences_ = holds(0, sent[0]);
    queue.scatter(window->at(0), sent.data(), 1, 2);
    packs_ = has_fences_ && window->alias(3, *window, 1, cards_) && holds(3, sent[1]);
  } catch (const Error&) {
    // ROCm 6 refuses a pitched copy that leaves the mapping it starts in.
    static_cast<void>(Device::launch_status());
  }
  static_cast<void>(device.synchronize_all());
}

bool Arena::add_slot(Slots& slots, int card) {
  if (!slots.apart) slots.apart = Window::reserve(granule_of_slot(kSlots));
  if (packs_ && !slots.packed) slots.packed = Window::reserve(kSlots);
  const int64_t granule = granule_of_slot(slots.count);
  if (!slots.apart || !slots.apart->map(granule, card, cards_)) return false;
  if (packs_ && (!slots.packed || !slots.packed->alias(slots.count, *slots.apart, granule, cards_))) {
    slots.apart->unmap(granule);
    return false;
  }
  ++slots.count;
  return true;
}

bool Arena::place_in_slot(Mirror& mirror) {
  Slots& slots = slots_[mirror.card];
  while (slots.count <= mirror.slot) {
    if (!add_slot(slots, mirror.card)) return false;
  }
  std::byte* start = slots.apart->at(granule_of_slot(mirror.slot));
  mirror.address = against_fence(mirror, start, start + kGranuleBytes);
  return true;
}

std::byte* Arena::packed(int card, int slot) const { return packs_ ? slots_.at(card).packed->at(slot) : nullptr; }

bool Arena::place_in_range(Mirror& mirror, Range& range, std::vector<std::tuple<Range*, int64_t, int>>& missing) {
  if (const int64_t needed = mirror.device_bytes() / kGranuleBytes + 1; needed > range.granules) {
    static_cast<void>(device.synchronize_all());
    range = {};
    const auto granules = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max(needed, kMargin)));
    range.window = Window::reserve(granules + 2 * kMargin);
    if (!range.window) return false;
    range.granules = granules;
  }
  mirror.address = against_fence(mirror, range.window->at(kMargin), range.window->at(kMargin + range.granules));
  const int64_t origin = mirror.address - range.window->at(0);
  int64_t next = 0;
  mirror.for_each_stretch([&](int64_t at, int64_t /*host*/, int64_t bytes) {
    for (next = std::max(next, (origin + at) / kGranuleBytes); next * kGranuleBytes < origin + at + bytes; ++next) {
      if (const auto mapped = range.use.find(next); mapped != range.use.end()) {
        mapped->second = turn_;
      } else {
        missing.emplace_back(&range, next, mirror.card);
      }
    }
  });
  return true;
}

bool Arena::place_in_allocation(Mirror& mirror, Allocation& allocation) {
  // Each sparse tensor touches other pages, so keeping its memory would let it grow without end.
  const bool spent = std::exchange(allocation.sparse, mirror.sparse()) && allocation.bytes > (16 << 20);
  if (mirror.device_bytes() > allocation.bytes || mirror.card != allocation.card || spent) {
    allocation.memory.reset();
    allocation.memory = Device::allocate(mirror.card, generous(mirror.device_bytes()));
    allocation.bytes = allocation.memory ? generous(mirror.device_bytes()) : 0;
    allocation.card = mirror.card;
    if (!allocation.memory) return false;
  }
  mirror.address = allocation.memory.get() + mirror.lead;
  return true;
}

void Arena::sweep(Ranges& ranges, size_t spare) {
  const auto is_stale = [&](const auto& mapped) { return mapped.second != turn_; };
  size_t stale = 0;
  for (const auto& [key, range] : ranges) stale += std::ranges::count_if(range.use, is_stale);
  if (stale <= spare) return;
  static_cast<void>(device.synchronize_all());
  for (auto& [key, range] : ranges) {
    for (const auto& mapped : range.use) {
      if (is_stale(mapped)) range.window->unmap(mapped.first);
    }
    std::erase_if(range.use, is_stale);
  }
}

bool Arena::place(std::span<Mirror> mirrors, bool exact) {
  if (!has_fences_) {
    if (allocations_.size() < mirrors.size()) allocations_.resize(mirrors.size());
    for (size_t i = 0; i < mirrors.size(); ++i) {
      if (!place_in_allocation(mirrors[i], allocations_[i])) return false;
    }
    return true;
  }
  ++turn_;
  Ranges& ranges = exact ? exact_ranges_ : lasting_ranges_;
  std::vector<std::tuple<Range*, int64_t, int>> missing;
  std::map<int, int> ranges_taken;
  bool placed = std::ranges::all_of(mirrors, [&](Mirror& mirror) {
    return mirror.slot >= 0 ? place_in_slot(mirror)
                            : place_in_range(mirror, ranges[{mirror.card, ranges_taken[mirror.card]++}], missing);
  });
  if (exact || !missing.empty()) sweep(ranges, exact ? 0 : kSpareGranules);
  for (const auto& [range, granule, card] : missing) {
    placed = placed && range->window->map(granule, card, cards_);
    if (placed) range->use[granule] = turn_;
  }
  if (placed) return true;
  // The card is full, so what can be given back is.
  ++turn_;
  for (Ranges* each : {&exact_ranges_, &lasting_ranges_}) sweep(*each, 0);
  return false;
}

}  // namespace wavefuzz
