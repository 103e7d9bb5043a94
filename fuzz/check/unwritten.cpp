// An element is unwritten if it holds the poison after each of two runs with different poisons.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fuzz/check/diagnosis.h"
#include "fuzz/check/guards.h"

namespace wavefuzz {
namespace {

/// Columns `first` up to `end` of one row.
struct Run {
  int64_t row;
  int64_t first;
  int64_t end;
};

void add_poisoned(const Image& image, const Run& within, uint8_t poison, std::vector<Run>& runs) {
  const int bits = format(image.spec.dtype).bits;
  const std::byte* row = image.row_after(within.row);
  const std::byte* end = row + bytes_of(image.spec.dtype, within.end);
  for (const std::byte* at = row + within.first * bits / 8; (at = std::find(at, end, std::byte{poison})) != end;) {
    const int64_t first = ((at - row) * 8 + bits - 1) / bits;
    at = std::find_if(at, end, [&](std::byte byte) { return byte != std::byte{poison}; });
    if (const int64_t past = (at - row) * 8 / bits; past > first) runs.push_back({within.row, first, past});
  }
}

/// "row 3" or "rows 0-2, 7".
std::string list_ranges(const char* noun, std::vector<std::pair<int64_t, int64_t>> ranges) {
  constexpr size_t kListed = 6;
  std::ranges::sort(ranges);
  std::vector<std::string> texts;
  int64_t count = 0;
  for (size_t i = 0; i < ranges.size();) {
    auto [first, end] = ranges[i];
    for (; i < ranges.size() && ranges[i].first <= end; ++i) end = std::max(end, ranges[i].second);
    count += end - first;
    if (texts.size() <= kListed)
      texts.push_back(texts.size() == kListed
                          ? "..."
                          : (end - first == 1 ? fmt::to_string(first) : fmt::format("{}-{}", first, end - 1)));
  }
  return fmt::format("{}{} {}", noun, count > 1 ? "s" : "", fmt::join(texts, ", "));
}

std::string describe(const Evidence& evidence, const TensorSpec& spec, const std::vector<Run>& runs) {
  const auto [tile_rows, tile_columns] = evidence.tile;
  std::vector<std::pair<int64_t, int64_t>> rows;
  std::vector<std::pair<int64_t, int64_t>> columns;
  std::vector<std::pair<int64_t, int64_t>> ranks;
  std::set<std::pair<int64_t, int64_t>> tiles;
  int64_t count = 0;
  for (const Run& run : runs) {
    count += run.end - run.first;
    rows.emplace_back(run.row, run.row + 1);
    columns.emplace_back(run.first, run.end);
    const auto first = evidence.op.provenance(evidence.values, spec, run.first);
    const auto last = evidence.op.provenance(evidence.values, spec, run.end - 1);
    if (first && last) ranks.emplace_back(first->rank, last->rank + 1);
    // Each rank counts its tiles from its own first column, so only the first rank's are listed.
    if (tile_rows < 1 || tile_columns < 1 || (first && first->rank != ranks.front().first)) continue;
    const int64_t origin = first ? first->first_column : 0;
    for (int64_t tile = (run.first - origin) / tile_columns; origin + tile * tile_columns < run.end; ++tile) {
      if (first && evidence.op.provenance(evidence.values, spec, origin + tile * tile_columns).value_or(*first).rank !=
                       first->rank)
        break;
      tiles.emplace(run.row % (spec.rows / spec.batch) / tile_rows, tile);
    }
  }
  std::string text =
      fmt::format("nothing writes {} of the {} elements of {}, in {} and {}", count, spec.rows * spec.columns,
                  label(spec, evidence.world), list_ranges("row", rows), list_ranges("column", columns));
  if (!ranks.empty()) text += fmt::format(", which should come from {}", list_ranges("rank", ranks));
  if (tiles.empty()) return text;
  text += fmt::format("; that is in {}tile{}", ranks.empty() ? "" : fmt::format("rank {}'s ", ranks.front().first),
                      tiles.size() > 1 ? "s" : "");
  for (size_t listed = 0; const auto& [row, column] : tiles) {
    if (++listed > 4) return text + fmt::format(" and {} more", tiles.size() - 4);
    text += fmt::format(" ({}, {})", row, column);
  }
  return text;
}

}  // namespace

bool holds_poison(const Image& image, int64_t row, int64_t column, uint8_t poison) {
  std::vector<Run> runs;
  add_poisoned(image, {row, column, column + 1}, poison, runs);
  return !runs.empty();
}

std::optional<Mismatch> first_poisoned(const Image& image, uint8_t poison) {
  if (image.spec.role != Role::kOutput || image.spec.has_reference) return std::nullopt;
  std::vector<Run> runs;
  for (int64_t row = 0; row < image.spec.rows && runs.empty(); ++row)
    add_poisoned(image, {row, 0, image.spec.columns}, poison, runs);
  return runs.empty() ? std::nullopt : std::optional(Mismatch{&image, runs[0].row, runs[0].first});
}

std::optional<Symptom> find_unwritten(const Evidence& evidence, const Mismatch& mismatch) {
  const Image& image = *mismatch.image;
  std::vector<Run> once;
  for (int64_t row = 0; row < image.spec.rows; ++row)
    add_poisoned(image, {row, 0, image.spec.columns}, evidence.poison, once);
  const uint8_t other = kPoisons[evidence.poison == kPoisons[0] ? 1 : 0];
  evidence.rerun(other, std::nullopt);
  if (!holds_poison(image, mismatch.row, mismatch.column, other)) return std::nullopt;
  std::vector<Run> twice;
  for (const Run& run : once) add_poisoned(image, run, other, twice);
  return Symptom{"unwritten-output", image.spec.name, describe(evidence, image.spec, twice)};
}

}  // namespace wavefuzz
