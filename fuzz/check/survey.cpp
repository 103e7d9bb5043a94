#include "fuzz/check/survey.h"

#include <fmt/core.h>

#include <cmath>
#include <mutex>
#include <set>

#include "fuzz/check/guards.h"

namespace wavefuzz {
namespace {

class Surveyor final : public Witness {
 public:
  explicit Surveyor(Images images) {
    for (const Image& image : images) {
      if (!image.spec.is_judged() || !image.spec.has_reference) continue;
      const std::vector<float> unknown(image.spec.rows * image.spec.columns, NAN);
      survey.outputs.push_back({&image, unknown, unknown});
    }
  }

  bool excuses(const Image& image, int64_t row, int64_t first_column, std::span<const float> low,
               std::span<const float> high) override {
    const std::scoped_lock lock(mutex_);
    Surveyed& output = of(image);
    for (size_t i = 0, at = row * image.spec.columns + first_column; i < low.size(); ++i, ++at) {
      output.low[at] = std::fmin(output.low[at], low[i]);
      output.high[at] = std::fmax(output.high[at], high[i]);
    }
    return excused_.contains({&image, row});
  }

  /// False if the row was excused already, and so is wrong in a way that has no bounds.
  bool excuse(const Mismatch& mismatch) {
    if (!excused_.emplace(mismatch.image, mismatch.row).second) return false;
    of(*mismatch.image).wrong_rows.push_back(mismatch);
    return true;
  }

  Survey survey;

 private:
  Surveyed& of(const Image& image) { return *std::ranges::find(survey.outputs, &image, &Surveyed::image); }

  std::mutex mutex_;
  std::set<std::pair<const Image*, int64_t>> excused_;
};

char severity(float actual, float low, float high) {
  if (!std::isfinite(actual)) return HeatMap::kNotANumber;
  const float error = std::max(low - actual, actual - high) / std::max(std::abs(low), std::abs(high));
  constexpr std::array kSteps{0.001F, 0.03F, 0.5F};
  return static_cast<char>(HeatMap::kSlightest +
                           std::ranges::count_if(kSteps, [&](float step) { return !(error < step); }));
}

/// Draws the ranks' tensors of one name.
class Painter {
 public:
  Painter(std::span<const Surveyed* const> parts, int world) : world_(world) {
    constexpr int64_t kMostRows = 64;
    constexpr int64_t kMostColumns = 128;
    map.tensor = parts[0]->image->spec.name;
    for (const Surveyed* part : parts) {
      const TensorSpec& spec = part->image->spec;
      map.rank_rows.push_back(map.rows);
      for (int64_t matrix = 0; matrix < spec.batch; ++matrix)
        map.matrix_rows.push_back(map.rows + matrix * (spec.rows / spec.batch));
      map.rows += spec.rows;
      map.columns = std::max(map.columns, spec.columns);
    }
    const auto cells = [](int64_t length, int64_t each) { return std::max<int64_t>((length + each - 1) / each, 1); };
    map.cell = {cells(map.rows, kMostRows), cells(map.columns, kMostColumns)};
    map.cells.assign(cells(map.rows, map.cell[0]), std::string(cells(map.columns, map.cell[1]), HeatMap::kAbsent));
    for (size_t i = 0; i < parts.size(); ++i) paint(*parts[i], map.rank_rows[i]);
    if (std::ssize(map.matrix_rows) > kMostRows) map.matrix_rows.clear();
  }

  HeatMap map;

 private:
  void paint(const Surveyed& part, int64_t first_row) {
    const TensorSpec& spec = part.image->spec;
    std::vector<float> actual(spec.columns);
    for (int64_t row = 0; row < spec.rows; ++row) {
      const auto first_wrong = std::ranges::find(part.wrong_rows, row, &Mismatch::row);
      const bool is_wrong = first_wrong != part.wrong_rows.end();
      if (is_wrong) decode(spec.dtype, part.image->row_after(row), actual);
      for (int64_t column = 0; column < spec.columns; ++column) {
        float low = part.low[row * spec.columns + column];
        float high = part.high[row * spec.columns + column];
        const bool is_named = is_wrong && column == first_wrong->column;
        if (is_named) std::tie(low, high) = std::tie(first_wrong->low, first_wrong->high);
        char value = std::isnan(low) ? HeatMap::kAbsent : HeatMap::kRight;
        const bool fits = std::isnan(low) || (actual[column] >= low && actual[column] <= high);
        if (is_named || (is_wrong && !fits)) {
          value = severity(actual[column], low, high);
          count(spec, row, column, actual[column], low, high);
        }
        // The characters rise with the trouble.
        char& cell = map.cells[(first_row + row) / map.cell[0]][column / map.cell[1]];
        cell = std::max(cell, value);
      }
    }
  }

  void count(const TensorSpec& spec, int64_t row, int64_t column, float actual, float low, float high) {
    constexpr int64_t kSamples = 5;
    if (++map.wrong > kSamples) return;
    map.samples.push_back({label(spec, world_, row, column),
                           low == high ? fmt::format("{}", low) : fmt::format("{} to {}", low, high),
                           fmt::format("{}", actual)});
  }

  int world_;
};

}  // namespace

Survey survey(const Op& op, const Case& values, Source source, Images images, Contracts contracts) {
  constexpr int64_t kMostElementsJudged = 1 << 25;
  Surveyor surveyor(images);
  contracts.witness = &surveyor;
  int64_t elements = 1;
  for (const Image& image : images) elements += image.spec.rows * image.spec.columns;
  for (int64_t passes = 2 + kMostElementsJudged / elements; passes > 0; --passes) {
    const std::optional<Mismatch> mismatch = op.judge(values, source, images, contracts);
    surveyor.survey.complete = !mismatch;
    if (!mismatch || !surveyor.excuse(*mismatch)) break;
  }
  return std::move(surveyor.survey);
}

std::vector<HeatMap> heat_maps(const Survey& survey, const Op& op, const Case& values, int world,
                               std::array<int64_t, 2> tile) {
  std::map<std::string, std::vector<const Surveyed*>> by_name;
  for (const Surveyed& output : survey.outputs) by_name[output.image->spec.name].push_back(&output);
  std::vector<HeatMap> maps;
  for (const auto& [name, parts] : by_name) {
    HeatMap& map = maps.emplace_back(Painter(parts, world).map);
    map.tile = tile;
    map.complete = survey.complete;
    const TensorSpec& spec = parts[0]->image->spec;
    for (int64_t column = 0; column < spec.columns; ++column) {
      const auto from = op.provenance(values, spec, column);
      if (from && from->first_column == column) map.rank_columns.push_back(column);
    }
  }
  const auto is_right = [](const HeatMap& map) { return map.wrong == 0; };
  if (std::ranges::all_of(maps, is_right)) {
    maps.resize(std::min<size_t>(maps.size(), 1));
  } else {
    std::erase_if(maps, is_right);
  }
  return maps;
}

}  // namespace wavefuzz
