// Turns a wrong element into a symptom, by asking what would explain it and by running the kernel again.
#pragma once

#include <array>
#include <functional>

#include "reference/op.h"
#include "reports/finding.h"

namespace wavefuzz {

/// NaN in the IEEE formats, and a large finite number.
inline constexpr std::array<uint8_t, 2> kPoisons{0xff, 0x7b};

/// A call that has been run and judged.
struct Evidence {
  const Op& op;
  const Case& values;
  Source source;
  Images images;
  const Contracts& contracts;
  int world;
  uint8_t poison;
  /// The output tile's rows and columns, or zeros.
  std::array<int64_t, 2> tile;
  /// Whether the device itself reports stores that cross a row.
  bool white_box;
  /// Whether it saw a store to the wrong element, which may have copied poison there.
  bool seen_written;
  /// Runs the call again on what `images` now hold. Where a row is given, the device may say which load brought it
  /// another row's data.
  std::function<std::vector<Symptom>(uint8_t poison, std::optional<int64_t> isolated_row)> rerun;
};

/// Leaves anything in the images.
Symptom diagnose(const Evidence& evidence, const Mismatch& mismatch);

/// The checks that otherwise start from a wrong element, for outputs that have no reference. Leaves anything in the
/// images.
std::optional<Symptom> probe_unreferenced(const Evidence& evidence);

/// The first element of an output without a reference that still holds the poison.
std::optional<Mismatch> first_poisoned(const Image& image, uint8_t poison);
/// Says which elements of an output nothing writes, if the wrong one is among them. Runs the call again.
std::optional<Symptom> find_unwritten(const Evidence& evidence, const Mismatch& mismatch);
bool holds_poison(const Image& image, int64_t row, int64_t column, uint8_t poison);

}  // namespace wavefuzz
