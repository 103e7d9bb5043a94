#include "fuzz/case/shrink.h"

#include <algorithm>
#include <bit>
#include <set>
#include <span>
#include <utility>

namespace wavefuzz {
namespace {

using Kind = Parameter::Kind;

/// The values to try in place of `value`, the simplest first.
std::vector<int64_t> simpler_values(const Parameter& parameter, int64_t value) {
  if (parameter.kind == Kind::kChoice) return {parameter.values.begin(), std::ranges::find(parameter.values, value)};
  std::set<int64_t> values;
  for (int64_t step = 0; step < 8; ++step) values.insert(parameter.low + step * parameter.multiple);
  for (int64_t power = 1; parameter.kind != Kind::kSeed && power < value; power *= 2) {
    // Remainders and differences keep the low bits, which is often what the finding needs.
    values.insert({power, power + parameter.multiple, value % power, value - power, value / power});
  }
  std::vector<int64_t> usable;
  std::ranges::copy_if(values, std::back_inserter(usable),
                       [&](int64_t v) { return v < value && parameter.contains(v); });
  return usable;
}

class Shrinker {
 public:
  Shrinker(const Space& space, Case start, const Oracle& oracle)
      : space_(space), oracle_(oracle), best_(std::move(start)) {}

  Case run() {
    reset_knobs();
    while (lower_each() || reset_knobs() || lower_pairs()) {
    }
    return best_;
  }

 private:
  /// Compared in dictionary order. Seeds come last, since the oracle may change them.
  [[nodiscard]] std::vector<int64_t> complexity(const Case& values) const {
    std::vector<int64_t> ranks;
    for (const bool seeds : {false, true}) {
      for (size_t i = 0; i < space_.size(); ++i) {
        const Parameter& parameter = space_[i];
        if ((parameter.kind == Kind::kSeed) != seeds) continue;
        ranks.push_back(parameter.kind == Kind::kChoice
                            ? std::ranges::find(parameter.values, values[i]) - parameter.values.begin()
                            : values[i]);
      }
    }
    return ranks;
  }

  bool attempt(Case candidate) {
    if (!tried_.insert(candidate).second || oracle_(candidate) != Answer::kFails ||
        complexity(candidate) >= complexity(best_))
      return false;
    best_ = std::move(candidate);
    return true;
  }

  /// Lowers the parameter at `index` as far as it goes, with `adjust` changing others to suit.
  template <class Adjust>
  bool lower(size_t index, Adjust adjust) {
    const auto works = [&](int64_t value) {
      Case candidate = best_;
      candidate[index] = value;
      adjust(candidate);
      return attempt(std::move(candidate));
    };
    bool any = false;
    while (std::ranges::any_of(simpler_values(space_[index], best_[index]), works)) any = true;
    return any;
  }

  bool lower_each() {
    bool any = false;
    for (size_t i = 0; i < space_.size(); ++i) any |= lower(i, [](Case&) {});
    return any;
  }

  /// Knobs that are declared together often go together, as a tile's sides do.
  bool reset_knobs() {
    for (size_t first = 0; first < space_.size(); ++first) {
      Case candidate = best_;
      for (size_t i = first; i < space_.size() && space_[i].owner == Parameter::Owner::kKnob; ++i) {
        candidate[i] = space_[i].simplest();
        if (candidate != best_ && attempt(candidate)) return true;
      }
    }
    return false;
  }

  /// Two parameters may be tied: by their difference, their ratio, or their product, as rows and stride are.
  bool lower_pairs() {
    for (size_t i = 0; i < space_.size(); ++i) {
      for (size_t j = 0; j < space_.size(); ++j) {
        const Parameter& other = space_[j];
        if (i == j || other.fixed() || other.kind == Kind::kSeed || space_[i].kind == Kind::kSeed) continue;
        if (other.kind == Kind::kChoice) {
          const auto with = [&](int64_t value) { return j > i && lower(i, [&](Case& c) { c[j] = value; }); };
          if (other.owner != Parameter::Owner::kDevice && std::ranges::any_of(other.values, with)) return true;
        } else if (best_[j] != 0 && space_[i].words.empty() && lower_tied(i, j)) {
          return true;
        }
      }
    }
    return false;
  }

  bool lower_tied(size_t i, size_t j) {
    const auto scaled = [&](int64_t times, int64_t over) {
      return space_[j].clamp(static_cast<int64_t>(
          std::min<__int128_t>(__int128_t{best_[j]} * times / std::max<int64_t>(over, 1), INT64_MAX)));
    };
    return lower(i, [&](Case& c) { c[j] = space_[j].clamp(best_[j] + c[i] - best_[i]); }) ||
           lower(i, [&](Case& c) { c[j] = scaled(c[i], best_[i]); }) ||
           (j > i && lower(i, [&](Case& c) { c[j] = scaled(best_[i], c[i] - 1); }));
  }

  const Space& space_;
  const Oracle& oracle_;
  Case best_;
  std::set<Case> tried_;
};

/// Gives `candidate` the values that `start` has at `count` of the `choices`, in each way until one fails.
bool restore_some(Case& candidate, const Case& start, std::span<const size_t> choices, int count,
                  const Oracle& oracle) {
  if (count == 0) {
    Case asked = candidate;
    if (oracle(asked) != Answer::kFails) return false;
    candidate = std::move(asked);
    return true;
  }
  for (size_t i = 0; i < choices.size(); ++i) {
    const int64_t simplest = std::exchange(candidate[choices[i]], start[choices[i]]);
    if (restore_some(candidate, start, choices.subspan(i + 1), count - 1, oracle)) return true;
    candidate[choices[i]] = simplest;
  }
  return false;
}

}  // namespace

Case keep_few(const Space& space, const Case& start, const Oracle& oracle) {
  constexpr int kMostKept = 4;
  Case candidate = space.simplest();
  std::vector<size_t> differing;
  for (size_t i = 0; i < space.size(); ++i) {
    if (start[i] != candidate[i]) differing.push_back(i);
  }
  for (int count = 0; count <= kMostKept; ++count) {
    if (restore_some(candidate, start, differing, count, oracle)) return candidate;
  }
  return start;
}

Case shrink(const Space& space, Case start, const Oracle& oracle) {
  return Shrinker(space, std::move(start), oracle).run();
}

}  // namespace wavefuzz
