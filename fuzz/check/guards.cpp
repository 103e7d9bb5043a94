#include "fuzz/check/guards.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace wavefuzz {
namespace {

/// The index of the first byte that is not `poison`, or -1.
int64_t first_changed(const std::byte* bytes, int64_t count, uint8_t poison) {
  if (count == 0 || (bytes[0] == std::byte{poison} && std::memcmp(bytes, bytes + 1, count - 1) == 0)) return -1;
  return std::find_if(bytes, bytes + count, [&](std::byte byte) { return byte != std::byte{poison}; }) - bytes;
}

int64_t column_at(const TensorSpec& spec, int64_t byte) { return byte * 8 / format(spec.dtype).bits; }

}  // namespace

std::string label(const TensorSpec& spec, int world) {
  return world > 1 ? fmt::format("rank {}'s {}", spec.rank, spec.name) : spec.name;
}

std::string label(const TensorSpec& spec, int world, int64_t stored_row, int64_t stored_column) {
  if (spec.rows == 1 && !spec.isolated && spec.stride == spec.columns && world > 1)
    return fmt::format("{}[{}]", label(spec, world), stored_column);
  const int64_t rows = spec.rows / spec.batch;
  const std::string batch = spec.batch > 1 ? fmt::format("[{}]", stored_row / rows) : "";
  const int64_t row = stored_row % rows;
  return fmt::format("{}{}[{}][{}]", label(spec, world), batch, spec.transposed ? stored_column : row,
                     spec.transposed ? row : stored_column);
}

void check_guards(const Image& image, int world, Guards guards, uint8_t poison, std::vector<Symptom>& symptoms) {
  const TensorSpec& spec = image.spec;
  const int64_t row_bytes = spec.row_bytes();
  const auto written_after = [&](int64_t row, int64_t at) {
    return label(spec, world, row, column_at(spec, row_bytes + at));
  };
  if (const int64_t at = first_changed(image.after - guards.before, guards.before, poison); at >= 0) {
    symptoms.push_back(
        {"out-of-bounds", spec.name,
         fmt::format("something wrote {} bytes before the start of {}", guards.before - at, label(spec, world))});
  } else if (const int64_t past = first_changed(image.row_after(spec.rows - 1) + row_bytes, guards.after, poison);
             past >= 0) {
    symptoms.push_back(
        {"out-of-bounds", spec.name,
         fmt::format("something wrote {}, which is past the tensor's end", written_after(spec.rows - 1, past))});
  }
  for (int64_t row = 0; image.pitch > row_bytes && row < spec.rows - 1; ++row) {
    const int64_t at = first_changed(image.row_after(row) + row_bytes, image.pitch - row_bytes, poison);
    if (at < 0) continue;
    symptoms.push_back({"cross-row-write", spec.name,
                        fmt::format("something wrote {}, which is past the row's end, in its stride padding",
                                    written_after(row, at))});
    return;
  }
}

void check_unchanged(const Image& image, int world, std::vector<Symptom>& symptoms) {
  const int64_t row_bytes = image.spec.row_bytes();
  if (std::memcmp(image.before, image.after, (image.spec.rows - 1) * image.pitch + row_bytes) == 0) return;
  for (int64_t row = 0; row < image.spec.rows; ++row) {
    const std::byte* before = image.row_before(row);
    const int64_t same = std::mismatch(before, before + row_bytes, image.row_after(row)).first - before;
    if (same == row_bytes) continue;
    symptoms.push_back({"input-modified", image.spec.name,
                        fmt::format("something wrote {}, which is an input",
                                    label(image.spec, world, row, column_at(image.spec, same)))});
    return;
  }
}

}  // namespace wavefuzz
