// A stretch of memory that accesses are checked against: an allocation or the tensor in it, a shared or private array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "fuzz/sim/exec/journal.h"

namespace wavefuzz::sim {

/// What memory holds until something writes it: NaN in the IEEE formats.
inline constexpr uint8_t kDefaultFill = 0xff;
/// How far past its end the executor's own memory can be read: one wave's widest load.
inline constexpr uint64_t kSlackBytes = kMaxLanes * 16;

/// The load that brought in a value which the kernel must not depend on.
struct Origin {
  const Site* site = nullptr;
  FaultKind kind = FaultKind::kUninitializedRead;
  std::string what;
};

/// Loads from shared memory whose cells are stamped only if a store comes near them before the next barrier.
struct DeferredRead {
  std::span<const Member> members;
  uint64_t lanes;
  Moment moment;
  uint8_t bytes;
  Pattern pattern;
  /// The offset of each chunk's first lane. Scattered lanes have theirs in `Region::scattered`, at the first of these.
  std::array<uint32_t, kMaxChunks> starts;
};

struct Region {
  enum class Space : uint8_t { kGlobal, kShared, kPrivate };
  using Role = TensorView::Role;

  uint64_t address = 0;
  uint64_t size = 0;  ///< For one lane, if private.
  std::byte* data = nullptr;
  Space space = Space::kGlobal;
  Role role = Role::kState;
  bool uncached = false;
  /// Whether each byte without a value holds `fill`, so that a load which finds none needs no closer look.
  bool filled = true;
  uint8_t fill = kDefaultFill;
  /// Whether any byte can be without a value.
  bool has_gaps = false;

  // Shadow: for each cell of 2^cell_shift bytes, its last write and its reads since. Null where nothing can race.
  uint8_t cell_shift = 2;
  Stamp* writes = nullptr;
  Stamp* reads = nullptr;
  History* history = nullptr;
  bool has_reads = false;  ///< Without any, all of `reads` is settled.
  Journal journal;         ///< While it is open, `writes` is not in use.

  uint64_t rows = 1;
  uint64_t row_bytes = 0;
  uint64_t stride = 0;
  int element_bits = 0;  ///< 0 unless it is a tensor.
  std::optional<uint64_t> isolated_row;
  std::string name;

  // Shared memory, in 64 zones: where waves have written, and read, since the last barrier.
  uint8_t zone_shift = 0;
  uint64_t written_zones = 0;
  uint64_t read_zones = 0;
  std::vector<DeferredRead> deferred;  ///< Only the first `deferred_count` are in use.
  size_t deferred_count = 0;
  std::vector<std::array<uint32_t, kMaxLanes>> scattered;
  uint64_t unwritten = 0;  ///< Bytes. Once there are none, it has no gaps.

  /// Bytes computed from values that the kernel must not depend on, with the bits that would otherwise differ.
  std::unordered_map<uint64_t, std::byte> tainted;
  Origin taint_origin;

  [[nodiscard]] bool padded() const { return stride != row_bytes; }
  [[nodiscard]] bool is_input() const { return role == Role::kInput || role == Role::kReusedInput; }
  [[nodiscard]] bool is_output() const { return role == Role::kOutput || role == Role::kUpdated; }
  /// The zones that bytes `first` to `last` touch.
  [[nodiscard]] uint64_t zones(uint64_t first, uint64_t last) const {
    return (~0ULL << (first >> zone_shift)) & (~0ULL >> (63 - (last >> zone_shift)));
  }

  /// The place for a read of bytes `first` to `last`. Null if a store has come near them, or if there is no room.
  [[gnu::always_inline]] DeferredRead* defer(uint64_t first, uint64_t last) {
    const uint64_t touched = zones(first, last);
    if ((touched & written_zones) != 0 || deferred_count == deferred.size()) return nullptr;
    read_zones |= touched;
    return &deferred[deferred_count++];
  }
  void drop_deferred() {
    read_zones = deferred_count = 0;
    scattered.clear();
  }
  void pass_barrier() {
    written_zones = 0;
    drop_deferred();
  }
  /// Makes `writes` say all that the journal knows.
  void catch_up() {
    if (journal.is_open()) stamp_journal();
  }
  void stamp_journal();

  /// Leaves only its bounds to be checked.
  void unwatch() {
    role = Role::kState;
    writes = reads = nullptr;
    has_gaps = false;
  }
  /// Makes it one row of `bytes`.
  void set_flat(uint64_t bytes);
  /// Gives every cell of every row the write stamp `stamp`.
  void stamp_all(Stamp stamp);
  /// Makes cells small enough that each offset whose low bits are in `edges` starts one.
  void refine(uint64_t edges) {
    while ((edges & ((1U << cell_shift) - 1)) != 0) halve_cells();
  }
  void halve_cells();
  /// "out[1][0]" in a tensor, "byte 12 of tile" elsewhere. The offset may lie outside.
  [[nodiscard]] std::string place(int64_t offset) const;
};

}  // namespace wavefuzz::sim
