#include "fuzz/sim/exec/region.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "reference/simd.h"

namespace wavefuzz::sim {

void Region::set_flat(uint64_t bytes) {
  size = row_bytes = stride = bytes;
  rows = 1;
  has_reads = false;
  journal.close();
  element_bits = 0;
  isolated_row.reset();
  cell_shift = static_cast<uint8_t>(std::countr_zero(bytes | 4));
  if (!tainted.empty()) tainted.clear();
}

void Region::stamp_all(Stamp stamp) {
  if (!padded()) {
    std::fill_n(writes, (rows * row_bytes) >> cell_shift, stamp);
    return;
  }
  for (uint64_t row = 0; row < rows; ++row) {
    std::fill_n(writes + ((row * stride) >> cell_shift), row_bytes >> cell_shift, stamp);
  }
}

void Region::stamp_journal() {
  journal.close();
  uint32_t edges = 1U << cell_shift;
  for (const Journal::Entry& entry : journal.entries()) edges |= entry.offset | entry.size;
  cell_shift = static_cast<uint8_t>(std::countr_zero(edges));
  stamp_all(kNeverStamp);
  for (const Journal::Entry& entry : journal.entries()) {
    simd::for_each_chunk(entry.size >> cell_shift, [&](size_t cell, size_t count) {
      simd::store<Stamp>(writes + (entry.offset >> cell_shift) + cell,
                         lanes_of_cells(entry.at + (cell << cell_shift), cell_shift, entry.lane_shift) | entry.stamp,
                         simd::first(count));
    });
  }
}

void Region::halve_cells() {
  using Eight [[clang::ext_vector_type(8)]] = Stamp;
  for (Stamp* cells : {writes, has_reads ? reads : nullptr}) {
    // Backwards, because the finer cells take the place of the coarser.
    for (uint64_t row = rows; cells != nullptr && row-- > 0;) {
      const uint64_t first = (row * stride) >> cell_shift;
      uint64_t end = first + (row_bytes >> cell_shift);
      for (; end >= first + 8; end -= 8) {
        const auto old = simd::load<Eight>(cells + end - 8);
        simd::store(cells + 2 * (end - 8),
                    __builtin_shufflevector(old, old, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7));
      }
      while (end-- > first) cells[2 * end] = cells[2 * end + 1] = cells[end];
    }
  }
  --cell_shift;
}

std::string Region::place(int64_t offset) const {
  if (element_bits == 0) {
    const auto own = space == Space::kPrivate && offset >= 0 ? offset % static_cast<int64_t>(size) : offset;
    return fmt::format("byte {} of {}", own, name);
  }
  const int64_t row = offset < 0 ? 0 : static_cast<int64_t>(std::min(static_cast<uint64_t>(offset) / stride, rows - 1));
  const int64_t column = (offset - row * static_cast<int64_t>(stride)) * 8 / element_bits;
  return rows == 1 ? fmt::format("{}[{}]", name, column) : fmt::format("{}[{}][{}]", name, row, column);
}

}  // namespace wavefuzz::sim
