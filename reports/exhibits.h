// What a report shows beside its words.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace wavefuzz {

/// Where an output is wrong. The ranks' tensors of one name are stacked.
struct HeatMap {
  static constexpr char kAbsent = ' ';
  static constexpr char kRight = '.';
  static constexpr char kNotANumber = 'n';
  /// Between these stand the errors, from the slightest to the gravest.
  static constexpr char kSlightest = '1';
  static constexpr char kGravest = '4';

  struct Element {
    std::string name;
    std::string expected;
    std::string actual;
  };

  std::string tensor;
  int64_t rows = 0;
  int64_t columns = 0;
  std::array<int64_t, 2> cell{1, 1};  ///< The rows and columns that a cell stands for. It shows the worst of them.
  std::vector<std::string> cells;     ///< A character for each.
  std::array<int64_t, 2> tile{};      ///< Zeros if the target names none.
  std::vector<int64_t> matrix_rows;   ///< Where each matrix starts, of a batch or of a rank.
  std::vector<int64_t> rank_rows;     ///< Where each rank's tensor starts.
  std::vector<int64_t> rank_columns;  ///< Where each rank's contribution starts.
  int64_t wrong = 0;
  bool complete = true;  ///< Whether every row was judged.
  std::vector<Element> samples;
};

/// A finding's case, run again with two of its parameters changed.
struct ShapeMap {
  static constexpr char kUntried = ' ';
  static constexpr char kPasses = '.';
  static constexpr char kFails = 'x';
  static constexpr char kFailsOtherwise = 'o';

  struct Axis {
    std::string name;
    std::vector<int64_t> values;
  };

  Axis down;
  Axis across;
  std::vector<std::string> cells;
};

struct Exhibits {
  std::map<uint32_t, std::string> excerpt;  ///< Source lines, by number.
  std::vector<HeatMap> outputs;
  ShapeMap shapes;
};

/// The lines of one kernel's file that have code.
struct FileCoverage {
  std::string file;
  std::vector<uint32_t> reached;
  std::map<uint32_t, std::string> missed;  ///< With their text.
};

/// How many cases had reached something new after so much fuzzing.
struct Milestone {
  double seconds = 0;
  uint64_t discoveries = 0;
};

}  // namespace wavefuzz
