#include "fuzz/case/mutator.h"

#include <algorithm>
#include <bit>

namespace wavefuzz {
namespace {

using Kind = Parameter::Kind;

constexpr int kAttempts = 200;
constexpr size_t kMostThresholds = 48;

int64_t next_prime(int64_t from) {
  const auto is_prime = [](int64_t number) {
    for (int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
      if (number % divisor == 0) return false;
    }
    return true;
  };
  while (!is_prime(from)) ++from;
  return from;
}

}  // namespace

Mutator::Mutator(const Space& space, Admit admit, uint64_t seed)
    : space_(space), admit_(std::move(admit)), random_(seed), thresholds_(space.size()) {
  for (size_t i = 0; i < space.size(); ++i) {
    if (!space[i].fixed()) free_.push_back(i);
    if (!space[i].fixed() && space[i].kind == Kind::kPadding && space[i].high >= 1 << 20) long_paddings_.push_back(i);
  }
}

int64_t Mutator::log_uniform(int64_t low, int64_t high) {
  const auto span = static_cast<uint64_t>(high - low + 1);
  const uint64_t octave = 1ULL << below(std::bit_width(span));
  return low - 1 + static_cast<int64_t>(octave + below(std::min(octave, span - octave + 1)));
}

/// Near another parameter's value or a multiple of it: a tile, the world size, the compute units.
int64_t Mutator::related_size(const Case& values, size_t index) {
  int64_t unit = int64_t{8} << below(6);
  for (int attempt = 0; attempt < 8; ++attempt) {
    const size_t other = below(space_.size());
    const Parameter& parameter = space_[other];
    if (other == index || !parameter.words.empty() || parameter.kind == Kind::kSeed ||
        parameter.kind == Kind::kPadding || values[other] < 1)
      continue;
    unit = values[other];
    if (chance(40)) return unit;
    break;
  }
  return give_or_take_one(unit * log_uniform(1, std::max<int64_t>(space_[index].high / unit, 1)));
}

int64_t Mutator::draw_size(const Case& values, size_t index) {
  const Parameter& parameter = space_[index];
  const std::vector<int64_t>& thresholds = thresholds_[index];
  const uint64_t way = below(100);
  if (way < 15) return parameter.low + static_cast<int64_t>(below(9)) * parameter.multiple;
  if (way < 25) return values[index] + (static_cast<int64_t>(below(9)) - 4) * parameter.multiple;
  if (way < 30) return next_prime(log_uniform(parameter.low, parameter.high));
  if (way < 33) return parameter.high - static_cast<int64_t>(below(3)) * parameter.multiple;
  if (way < 37) return parameter.low + static_cast<int64_t>(below(parameter.high - parameter.low + 1));
  if (way < 49)
    return give_or_take_one(static_cast<int64_t>(std::bit_floor<uint64_t>(log_uniform(parameter.low, parameter.high))));
  if (way < 67) return related_size(values, index);
  if (way < 79 && !thresholds.empty())
    return thresholds[below(thresholds.size())] + give_or_take_one(0) * parameter.multiple;
  return log_uniform(parameter.low, parameter.high);
}

int64_t Mutator::draw_padding(const Parameter& parameter) {
  const uint64_t way = below(100);
  if (way < 50) return 0;
  return way < 80 ? 1 + static_cast<int64_t>(below(8)) : log_uniform(1, std::min<int64_t>(parameter.high, 512));
}

void Mutator::stretch(Case& values) {
  constexpr uint64_t kMostWork = 1 << 20;
  const size_t padding = long_paddings_[below(long_paddings_.size())];
  const int64_t goal = int64_t{1} << (chance(70) ? 31 : 32);
  // Which size counts this tensor's rows is not known here, so any may be raised.
  Case stretched = values;
  stretched[padding] = space_[padding].clamp((goal >> below(3)) + static_cast<int64_t>(below(2)));
  const int64_t rows = goal / stretched[padding] + 2;
  for (const size_t index : free_) {
    const Parameter& parameter = space_[index];
    if (parameter.kind != Kind::kSize || parameter.owner != Parameter::Owner::kOp) continue;
    stretched[index] =
        parameter.clamp(rows <= 8 || chance(50) ? rows + parameter.multiple - 1 + static_cast<int64_t>(below(3))
                                                : std::min<int64_t>(values[index], 8));
  }
  if (admit_(stretched).value_or(kMostWork) < kMostWork) values = std::move(stretched);
}

int64_t Mutator::draw_value(const Case& values, size_t index) {
  const Parameter& parameter = space_[index];
  switch (parameter.kind) {
    case Kind::kSize: return parameter.clamp(draw_size(values, index));
    case Kind::kPadding: return parameter.clamp(draw_padding(parameter));
    case Kind::kSeed: return parameter.clamp(static_cast<int64_t>(below(1'000'000)));
    case Kind::kChoice: break;
  }
  return parameter.values[below(parameter.values.size())];
}

bool Mutator::fit(Case& values, size_t kept) {
  // Each tier of work is eight times the one before and a sixteenth as common, so small cases get most of the time.
  constexpr uint64_t kUsualWork = 1 << 14;
  const uint64_t budget = kUsualWork << (3 * std::min(std::countr_zero(random_()) / 4, 3));
  std::optional<uint64_t> work = admit_(values);
  for (int attempt = 0; work && *work > budget && attempt < kAttempts; ++attempt) {
    const size_t index = free_[below(free_.size())];
    const Parameter& parameter = space_[index];
    // The kept size gives way last, and only to a limit of its own, so that the top of its range is reached.
    const bool spared = index == kept && (attempt < kAttempts / 2 || *work < 4 * budget);
    if (parameter.kind != Kind::kSize || spared || values[index] == parameter.low) continue;
    Case smaller = values;
    smaller[index] = parameter.clamp(log_uniform(parameter.low, values[index] - 1));
    if (const auto less = admit_(smaller); less && *less < *work) {
      values = std::move(smaller);
      work = less;
    }
  }
  if (work && !long_paddings_.empty() && chance(4)) stretch(values);
  return work.has_value();
}

std::optional<Case> Mutator::draw() {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Case values = space_.simplest();
    if (free_.empty()) return admit_(values) ? std::optional(values) : std::nullopt;
    for (const size_t index : free_) values[index] = draw_value(values, index);
    // Once more for one size, which can now relate to the parameters after it.
    const size_t kept = free_[below(free_.size())];
    values[kept] = draw_value(values, kept);
    if (fit(values, kept)) return values;
  }
  return std::nullopt;
}

std::optional<Case> Mutator::mutate(const Case& parent) {
  if (free_.empty() || chance(25)) return draw();
  if (!untried_.empty() && chance(10)) {
    const auto [index, threshold] = untried_.front();
    untried_.pop_front();
    Case values = parent;
    values[index] = space_[index].clamp(threshold);
    if (fit(values, index)) return values;
  }
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Case values = parent;
    for (const size_t index : free_) {
      const Kind kind = space_[index].kind;
      // Huge strides are slow, so they are not inherited.
      if (kind == Kind::kSeed || (kind == Kind::kPadding && values[index] > 512))
        values[index] = draw_value(values, index);
    }
    size_t index = 0;
    do {
      index = free_[below(free_.size())];
      if (space_[index].kind != Kind::kSize) index = free_[below(free_.size())];
      values[index] = draw_value(values, index);
    } while (chance(55));
    if (fit(values, index)) return values;
  }
  return draw();
}

void Mutator::learn(const Case& values, std::span<const std::array<uint64_t, 2>> comparisons) {
  constexpr uint64_t kWidestElement = 16;
  for (const size_t index : free_) {
    const Parameter& parameter = space_[index];
    const auto value = static_cast<uint64_t>(values[index]);
    if (parameter.kind != Kind::kSize || value < 2) continue;
    const auto consider = [&](uint64_t seen, uint64_t other) {
      // The size may be compared as it is, or in bytes.
      if (seen == other || seen < value || seen > kWidestElement * value || seen % value != 0) return;
      const auto threshold = static_cast<int64_t>(other / (seen / value));
      std::vector<int64_t>& known = thresholds_[index];
      if (threshold < parameter.low || threshold > parameter.high || std::ranges::count(known, threshold) > 0) return;
      if (untried_.size() < kMostThresholds) untried_.emplace_back(index, threshold);
      if (known.size() < kMostThresholds) return known.push_back(threshold);
      known[below(known.size())] = threshold;
    };
    for (const auto& [a, b] : comparisons) {
      consider(a, b);
      consider(b, a);
    }
  }
}

}  // namespace wavefuzz
