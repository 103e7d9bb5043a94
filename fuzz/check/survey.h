// Every element's bounds and every wrong element, where an op's judgement stops at the first wrong row.
#pragma once

#include <array>

#include "reference/op.h"
#include "reports/exhibits.h"

namespace wavefuzz {

/// One tensor, row after row as it is stored.
struct Surveyed {
  const Image* image;
  /// They take in each rounding that the op allows. NaN where nothing is demanded, or the survey did not get to.
  std::vector<float> low;
  std::vector<float> high;
  std::vector<Mismatch> wrong_rows;
};

struct Survey {
  std::vector<Surveyed> outputs;
  bool complete = false;
};

/// Judges again and again, excusing the rows that have been found wrong, until the rest passes or it takes too long.
Survey survey(const Op& op, const Case& values, Source source, Images images, Contracts contracts);

/// One for each output with a wrong element, or else for the first.
std::vector<HeatMap> heat_maps(const Survey& survey, const Op& op, const Case& values, int world,
                               std::array<int64_t, 2> tile);

}  // namespace wavefuzz
