// The page's figures, as SVG. All cells of one colour are one path, which keeps a page of many findings light.
#include <fmt/format.h>

#include "reports/page.h"

namespace wavefuzz::page {
namespace {

struct Colour {
  char cell;
  const char* style;
  const char* meaning;
};

constexpr std::array<Colour, 6> kHeatColours{{{HeatMap::kRight, "right", "right"},
                                              {HeatMap::kSlightest, "error1", "off by under 0.1%"},
                                              {HeatMap::kSlightest + 1, "error2", "off by under 3%"},
                                              {HeatMap::kSlightest + 2, "error3", "off by under 50%"},
                                              {HeatMap::kGravest, "error4", "off by 50% or more"},
                                              {HeatMap::kNotANumber, "nan", "NaN, infinite or unwritten"}}};
constexpr std::array<Colour, 3> kShapeColours{{{ShapeMap::kPasses, "right", "passes"},
                                               {ShapeMap::kFails, "error3", "has this finding"},
                                               {ShapeMap::kFailsOtherwise, "other", "has another"}}};

std::string number(double value) { return fmt::format("{:.5g}", value); }

/// A grid of cells with room for labels above it and at its left, and under it a caption that explains what is drawn.
class Grid {
 public:
  Grid(Node parent, const char* style, const std::string& title, std::span<const std::string> cells,
       std::span<const Colour> colours, double cell_width, double cell_height)
      : figure(add(parent, "figure", "", {{"class", style}})),
        columns_(static_cast<double>(cells[0].size())),
        rows_(static_cast<double>(cells.size())),
        cell_width_(cell_width),
        cell_height_(cell_height) {
    add(figure, "b", title);
    const double width = kLeft + columns_ * cell_width + 8;
    const double height = kTop + rows_ * cell_height + 6;
    picture_ = add(figure, "svg", "",
                   {{"role", "img"},
                    {"aria-label", title},
                    {"width", number(width)},
                    {"viewBox", fmt::format("{} {} {:.5g} {:.5g}", -kLeft, -kTop, width, height)}});
    area_ = add(picture_, "g", "",
                {{"class", "cells"}, {"transform", fmt::format("scale({:.5g} {:.5g})", cell_width, cell_height)}});
    caption_ = add(figure, "figcaption");
    for (const Colour& colour : colours) {
      std::string path;
      for (size_t row = 0; row < cells.size(); ++row) {
        const std::string& line = cells[row];
        for (size_t at = 0, end = 0; (at = line.find(colour.cell, end)) != std::string::npos;) {
          end = std::min(line.find_first_not_of(colour.cell, at), line.size());
          path += fmt::format("M{0} {1}H{2}v1H{0}", at, row, end);
        }
      }
      add_path(path, colour.style, "■", colour.meaning);
    }
  }

  /// Positions count cells.
  void rule(std::span<const double> rows, std::span<const double> columns, const char* style, const char* meaning) {
    std::string path;
    for (const double row : rows) path += fmt::format("M0 {:.5g}H{}", row, columns_);
    for (const double column : columns) path += fmt::format("M{:.5g} 0V{}", column, rows_);
    add_path(path, style, "│", meaning);
  }
  void label_row(double row, const std::string& text) {
    add(picture_, "text", text, {{"x", "-4"}, {"y", number(row * cell_height_ + 3.5)}, {"text-anchor", "end"}});
  }
  void label_column(double column, const std::string& text) {
    add(picture_, "text", text,
        {{"transform", fmt::format("translate({:.5g} -3) rotate(-60)", column * cell_width_ + 2)}});
  }
  void remark(const std::string& text) { add(caption_, "div", text); }

  Node figure;

 private:
  static constexpr int kLeft = 44;
  static constexpr int kTop = 34;

  void add_path(const std::string& path, const char* style, const char* sign, const char* meaning) {
    if (path.empty()) return;
    add(area_, "path", "", {{"class", style}, {"d", path}});
    if (meaning == nullptr) return;
    const Node key = add(caption_, "span", "", {{"class", "key"}});
    add(key, "i", sign, {{"class", style}});
    add(key, "span", meaning);
    add(caption_, "span", " ");
  }

  double columns_;
  double rows_;
  double cell_width_;
  double cell_height_;
  Node picture_;
  Node area_;
  Node caption_;
};

/// The multiples of `step` that lie inside `length`; none if there would be more than `most`.
std::vector<int64_t> multiples(int64_t step, int64_t length, int64_t most) {
  std::vector<int64_t> all;
  for (int64_t at = step; step > 0 && length / step <= most && at < length; at += step) all.push_back(at);
  return all;
}

std::vector<double> in_cells(std::span<const int64_t> places, int64_t cell) {
  std::vector<double> positions;
  for (const int64_t place : places) {
    if (place > 0) positions.push_back(static_cast<double>(place) / static_cast<double>(cell));
  }
  return positions;
}

void add_boundaries(Grid& grid, const HeatMap& map) {
  constexpr int64_t kMostRules = 64;
  const auto rule = [&](std::span<const int64_t> rows, std::span<const int64_t> columns, const char* style,
                        const char* meaning) {
    grid.rule(in_cells(rows, map.cell[0]), in_cells(columns, map.cell[1]), style, meaning);
  };
  rule(multiples(1, map.rows, kMostRules), multiples(1, map.columns, kMostRules), "row", nullptr);
  // Each matrix has its own tiles.
  std::vector<int64_t> tile_rows;
  for (size_t i = 0; i < map.matrix_rows.size(); ++i) {
    const int64_t first = map.matrix_rows[i];
    const int64_t end = i + 1 < map.matrix_rows.size() ? map.matrix_rows[i + 1] : map.rows;
    for (const int64_t row : multiples(map.tile[0], end - first, kMostRules)) tile_rows.push_back(first + row);
  }
  // And so has each rank's part.
  std::vector<int64_t> tile_columns;
  for (size_t i = 0; i < std::max<size_t>(map.rank_columns.size(), 1); ++i) {
    const int64_t first = map.rank_columns.empty() ? 0 : map.rank_columns[i];
    const int64_t end = i + 1 < map.rank_columns.size() ? map.rank_columns[i + 1] : map.columns;
    for (const int64_t column : multiples(map.tile[1], end - first, kMostRules)) tile_columns.push_back(first + column);
  }
  rule(tile_rows, tile_columns, "tile", "tile");
  if (map.matrix_rows.size() > map.rank_rows.size()) rule(map.matrix_rows, {}, "matrix", "batch");
  rule(map.rank_rows, map.rank_columns, "rank", "rank");
}

}  // namespace

void draw(Node parent, const HeatMap& map) {
  if (map.cells.empty() || map.cells[0].empty()) return;
  const auto rows = static_cast<double>(map.cells.size());
  const auto columns = static_cast<double>(map.cells[0].size());
  const double cell_height = std::min(240 / rows, 20.0);
  Grid grid(parent, "heat",
            fmt::format("{}: {}{} wrong", map.tensor, map.complete ? "" : "at least ", count(map.wrong, "element")),
            map.cells, kHeatColours, std::min(480 / columns, 20.0), cell_height);
  add_boundaries(grid, map);
  const auto middle = [](int64_t at, int64_t cell) {
    return (static_cast<double>(at) + 0.5) / static_cast<double>(cell);
  };
  if (map.rank_rows.size() > 1) {
    for (size_t rank = 0; rank < map.rank_rows.size(); rank += map.rank_rows.size() / 17 + 1)
      grid.label_row(in_cells({{map.rank_rows[rank] + 1}}, map.cell[0])[0] - 0.5, fmt::format("rank {}", rank));
  } else {
    grid.label_row(middle(0, map.cell[0]), "0");
    if (map.rows > 1) grid.label_row(middle(map.rows - 1, map.cell[0]), std::to_string(map.rows - 1));
  }
  grid.label_column(middle(0, map.cell[1]), "0");
  if (map.columns > 1) grid.label_column(middle(map.columns - 1, map.cell[1]), std::to_string(map.columns - 1));
  if (map.cell[0] > 1 || map.cell[1] > 1)
    grid.remark(fmt::format("A cell shows the worst of {} × {} elements.", map.cell[0], map.cell[1]));
  if (map.samples.empty()) return;
  const Node table = add(grid.figure, "table");
  add_row(table, "th", {"element", "expected", "actual"});
  for (const auto& [name, expected, actual] : map.samples) add_row(table, "td", {name, expected, actual});
}

void draw(Node parent, const ShapeMap& map) {
  if (map.cells.empty()) return;
  constexpr double kSide = 14;
  Grid grid(parent, "shapes",
            "Shapes: " + map.across.name + " across" + (map.down.name.empty() ? "" : ", " + map.down.name + " down"),
            map.cells, kShapeColours, kSide, kSide);
  const auto all = [](size_t length) { return in_cells(multiples(1, static_cast<int64_t>(length), INT64_MAX), 1); };
  grid.rule(all(map.cells.size()), all(map.cells[0].size()), "row", nullptr);
  for (size_t i = 0; i < map.down.values.size(); ++i)
    grid.label_row(static_cast<double>(i) + 0.5, std::to_string(map.down.values[i]));
  for (size_t i = 0; i < map.across.values.size(); ++i)
    grid.label_column(static_cast<double>(i) + 0.5, std::to_string(map.across.values[i]));
  grid.remark("The rest is as in the smallest case. A blank is outside the domain, or was not tried.");
}

void draw(Node parent, std::span<const Milestone> timeline, double recent_seconds) {
  if (timeline.empty() || timeline.back().seconds <= 0) return;
  constexpr double kWidth = 150;
  constexpr double kHeight = 26;
  const auto [seconds, discoveries] = timeline.back();
  const std::string words = fmt::format("{} in {:.0f} s", with_commas(discoveries), seconds);
  const Node picture = add(parent, "svg", "",
                           {{"class", "timeline"},
                            {"role", "img"},
                            {"aria-label", words},
                            {"width", "240"},
                            {"viewBox", fmt::format("0 0 240 {}", kHeight)}});
  std::array<std::string, 2> paths;
  std::string last = fmt::format("0 {}", kHeight);
  for (const Milestone& milestone : timeline) {
    const double height = static_cast<double>(milestone.discoveries) / static_cast<double>(std::max(discoveries, 1UL));
    const std::string next = fmt::format("{:.1f} {:.1f}", milestone.seconds / seconds * kWidth, (1 - height) * kHeight);
    std::string& path = paths[milestone.seconds > seconds - recent_seconds + 1e-3 ? 1 : 0];
    if (path.empty()) path = "M" + last;
    path += "L" + next;
    last = next;
  }
  add(picture, "path", "", {{"class", "earlier"}, {"d", paths[0]}});
  add(picture, "path", "", {{"class", "recent"}, {"d", paths[1]}});
  add(picture, "text", words, {{"x", number(kWidth + 5)}, {"y", "8"}});
}

}  // namespace wavefuzz::page
