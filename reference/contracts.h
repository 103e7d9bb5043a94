// Ways in which a target may promise less than fp32 sums and one rounding to nearest even.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "fuzz/case/domain.h"

namespace wavefuzz {

struct Image;

/// Is shown the bounds of each row that is checked, from any thread.
class Witness {
 public:
  /// True lets the row pass unchecked.
  virtual bool excuses(const Image& image, int64_t row, int64_t first_column, std::span<const float> low,
                       std::span<const float> high) = 0;

 protected:
  ~Witness() = default;
};

struct Contracts {
  bool truncation = false;
  bool flushed_subnormals = false;
  bool tf32 = false;
  bool narrow_sums = false;
  double amax_floor = 0;
  double quant_max = 0;  ///< 0 for the format's largest value.
  double relative_tolerance = 0;
  double absolute_tolerance = 0;
  Witness* witness = nullptr;
};

struct NamedContract {
  const char* name;
  bool Contracts::* flag;
  const char* meaning;
};

/// From the strictest to the loosest.
inline constexpr std::array<NamedContract, 4> kNamedContracts{{
    {"truncation", &Contracts::truncation, "rounding toward zero"},
    {"flushed_subnormals", &Contracts::flushed_subnormals, "flushing subnormals to zero"},
    {"tf32", &Contracts::tf32, "cutting operands to TF32"},
    {"narrow_sums", &Contracts::narrow_sums, "narrow accumulation, in 16 bits,"},
}};

/// Throws bad input.
Contracts read_contracts(Domain& domain);

}  // namespace wavefuzz
