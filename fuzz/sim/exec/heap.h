// Global memory. Each allocation sits alone in a wide reservation of address space, so that a wrapped offset hits
// nothing, and only the pages that are touched cost memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fuzz/sim/exec/region.h"

namespace wavefuzz::sim {

/// Address space, of which a part in the middle can be read and written.
class Reservation {
 public:
  /// Throws std::bad_alloc.
  Reservation(uint64_t usable, uint64_t margin);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  [[nodiscard]] std::byte* data() const { return start_ + margin_; }
  [[nodiscard]] uint64_t usable() const { return usable_; }
  [[nodiscard]] uint64_t start() const { return reinterpret_cast<uint64_t>(start_); }
  [[nodiscard]] uint64_t end() const { return start() + usable_ + 2 * margin_; }
  /// Gives the pages back; they read as zero.
  void discard() const;

 private:
  std::byte* start_;
  uint64_t usable_;
  uint64_t margin_;
};

enum class MemoryKind : uint8_t { kDevice, kUncached, kHost, kManaged, kRegistered, kMapped };

struct Allocation {
  Allocation(uint64_t capacity, uint64_t margin)
      : memory(capacity + kSlackBytes, margin),
        writes(capacity * sizeof(Stamp), 0),
        reads(capacity * sizeof(Stamp), 0) {}

  Reservation memory;
  Reservation writes;
  Reservation reads;
  std::byte* data = nullptr;  ///< In `memory`, unless it is adopted.
  uint64_t bytes = 0;
  MemoryKind kind = MemoryKind::kDevice;
  int device = 0;
  bool live = false;
  std::string name;
  Region region;

  [[nodiscard]] uint64_t capacity() const { return memory.usable() - kSlackBytes; }
  [[nodiscard]] bool adopted() const { return data != memory.data(); }
};

class Heap {
 public:
  explicit Heap(History& history) : history_(history) { near_.fill(&nowhere_); }

  /// Throws std::bad_alloc.
  Allocation& allocate(uint64_t bytes, MemoryKind kind, int device, std::string name);
  /// Lets kernels use memory from elsewhere, where it lies. Null if some of it is already the heap's.
  Allocation* adopt(void* data, uint64_t bytes, MemoryKind kind, int device, std::string name);
  void free(Allocation& allocation);
  /// The allocation, live or freed, whose reservation holds `address`.
  [[nodiscard]] Allocation* find(uint64_t address) {
    Allocation* recent = recent_[zone(address)];
    const bool holds = recent != nullptr && address >= recent->memory.start() && address < recent->memory.end();
    return holds ? recent : search(address);
  }
  /// A guess at the region of `address`, from what `find` has found. Never one in adopted memory.
  [[nodiscard]] Region& near(uint64_t address) { return *near_[zone(address)]; }

  /// Whether the bytes are host memory, or inside an allocation that has no shadow just now.
  [[nodiscard]] bool is_unwatched(const void* pointer, uint64_t bytes) {
    const auto address = reinterpret_cast<uint64_t>(pointer);
    const Allocation* allocation = find(address);
    if (allocation == nullptr) return true;
    const Region& region = allocation->region;
    return region.writes == nullptr && address >= region.address && address + bytes <= region.address + region.size;
  }

  void view(const TensorView& view);
  /// Makes each viewed allocation whole again, and unchecked. Its last tensor stays known to `last_write`.
  void close_views();
  [[nodiscard]] Stamp last_write(uint64_t address) const;
  /// Makes every stamp ancient, so that the history can restart.
  void age();

 private:
  struct ClosedView {
    uint64_t address;
    uint64_t size;
    const Stamp* writes;
    int cell_shift;
    const Journal* journal;  ///< In place of `writes`, if not null.
  };
  static constexpr size_t kZones = 1 << 13;
  static constexpr uint64_t kZoneBytes = 16ULL << 30;
  static size_t zone(uint64_t address) { return address / kZoneBytes % kZones; }
  Allocation* search(uint64_t address);
  void forget_zones(const Allocation& allocation);
  Allocation& reserve(uint64_t bytes);
  void open(Allocation& allocation, MemoryKind kind, int device, std::string name);
  static void expose(Allocation& allocation);

  History& history_;
  std::map<uint64_t, std::unique_ptr<Allocation>> allocations_;  // By the end of the reservation.
  std::map<uint64_t, Allocation*> adopted_;                      // By the end of the data.
  std::vector<Allocation*> freed_;                               // Oldest first.
  std::vector<Allocation*> viewed_;
  std::vector<ClosedView> closed_;
  std::array<Allocation*, kZones> recent_{};
  std::array<Region*, kZones> near_;
  Region nowhere_;
};

}  // namespace wavefuzz::sim
