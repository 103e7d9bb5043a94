// Draws and mutates cases as structures. Sizes favour the values where kernels break: primes, powers of two and
// multiples of other parameters, each give or take one, and the thresholds that the target was seen to compare against.
//
// Most cases are small. Large ones are paid for from credit, which comes slowly with every case and quickly with those
// that reach new code. A case may run into debt, so that any size is in reach.
#pragma once

#include <functional>
#include <optional>

#include "fuzz/case/frontier.h"

namespace wavefuzz {

/// Makes a case consistent, and says how much work it is, in elements. Empty if it is outside the domain.
using Admit = std::function<std::optional<uint64_t>(Case&)>;

class Mutator {
  const Space& space_;

 public:
  Mutator(const Space& space, Admit admit, uint64_t seed);

  /// Each is empty if it found no case in the domain.
  std::optional<Case> draw();
  std::optional<Case> mutate(const Case& parent);

  /// Follows a run of `values`, whose comparisons the frontiers have noted.
  void learn(Case values, bool reached_new_code);

  Frontier launcher{space_};
  Frontier kernels{space_};

 private:
  int64_t related_size(const Case& values, size_t index);
  int64_t draw_size(const Case& values, size_t index);
  int64_t draw_padding(const Parameter& parameter);
  int64_t draw_value(const Case& values, size_t index);
  Case draw_all();
  /// Draws anew what a case does not pass on.
  void refresh(Case& values);
  /// Pads tensors so that their last rows start beyond what 31 or 32 bits can count.
  void stretch(Case& values);
  /// The same with the case's own sizes, by the longest strides that are admitted. False if that is too much work.
  bool spread(Case& values);
  /// Lowers sizes other than the one at `kept` until the work is near `budget`. Returns that work.
  std::optional<uint64_t> lower(Case& values, size_t kept, uint64_t budget);
  /// Gives sizes, strides and bases the alignment that fast paths ask for.
  void align(Case& values, uint64_t work);
  /// Raises sizes until the work is a good part of `budget`. Returns that work.
  uint64_t raise(Case& values, uint64_t work, uint64_t budget);
  /// Makes the case as small as a case mostly should be, or now and then as large.
  bool fit(Case& values, size_t kept);
  /// Changes a little, and keeps the case as large as it is if there is credit for that.
  bool vary(Case& values);
  void earn(uint64_t work);
  /// A case with most sizes about one tile, where the largest knob is taken for the tile.
  std::optional<Case> fill_tile();
  std::optional<Case> follow_lead();
  /// Now and then one of those two.
  std::optional<Case> draw_special();
  std::optional<Case> draw_afresh();

  Admit admit_;
  Random random_;
  std::vector<size_t> free_;   // The parameters that are not fixed.
  std::vector<size_t> sizes_;  // Those of them that are the op's sizes.
  std::vector<size_t> knobs_;
  std::vector<size_t> paddings_;
  std::vector<size_t> long_paddings_;
  std::vector<std::vector<int64_t>> thresholds_;
  // The work that may go into large cases of each kind.
  int64_t credit_for_leads_;
  int64_t credit_for_tiles_;
  int64_t credit_for_strides_;
  int64_t credit_for_size_ = 0;
  uint64_t turn_ = 0;
};

}  // namespace wavefuzz
