#include "fuzz/case/mutator.h"

#include <algorithm>
#include <bit>

namespace wavefuzz {
namespace {

using Kind = Parameter::Kind;

constexpr int kAttempts = 200;
constexpr size_t kMostThresholds = 48;
constexpr uint64_t kUsualWork = 1 << 14;
constexpr uint64_t kMostWork = 1 << 23;
constexpr int64_t kMostCredit = 1 << 24;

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
    : space_(space),
      admit_(std::move(admit)),
      random_(seed),
      thresholds_(space.size()),
      credit_for_leads_(kMostCredit),
      credit_for_tiles_(kMostCredit),
      credit_for_strides_(kMostCredit / 2) {
  for (size_t i = 0; i < space.size(); ++i) {
    if (space[i].owner == Parameter::Owner::kKnob) knobs_.push_back(i);
    if (space[i].fixed()) continue;
    free_.push_back(i);
    if (space[i].kind == Kind::kSize && space[i].owner == Parameter::Owner::kOp) sizes_.push_back(i);
    if (space[i].kind == Kind::kPadding) paddings_.push_back(i);
    if (space[i].kind == Kind::kPadding && space[i].high >= 1 << 20) long_paddings_.push_back(i);
  }
}

/// Near another parameter's value or a multiple of it: a tile, the world size, the compute units.
int64_t Mutator::related_size(const Case& values, size_t index) {
  int64_t unit = int64_t{8} << random_.below(6);
  for (int attempt = 0; attempt < 8; ++attempt) {
    const size_t other = random_.below(space_.size());
    const Parameter& parameter = space_[other];
    if (other == index || !parameter.words.empty() || parameter.kind == Kind::kSeed ||
        parameter.kind == Kind::kPadding || values[other] < 1)
      continue;
    unit = values[other];
    if (random_.chance(40)) return unit;
    break;
  }
  return random_.between(-1, 1) + unit * random_.log_uniform(1, std::max<int64_t>(space_[index].high / unit, 1));
}

int64_t Mutator::draw_size(const Case& values, size_t index) {
  const Parameter& parameter = space_[index];
  const std::vector<int64_t>& thresholds = thresholds_[index];
  const uint64_t way = random_.below(100);
  if (way < 15) return parameter.low + random_.between(0, 8) * parameter.multiple;
  if (way < 25) return values[index] + random_.between(-4, 4) * parameter.multiple;
  if (way < 30) return next_prime(random_.log_uniform(parameter.low, parameter.high));
  if (way < 33) return parameter.high - random_.between(0, 2) * parameter.multiple;
  if (way < 37) return random_.between(parameter.low, parameter.high);
  if (way < 49)
    return random_.between(-1, 1) +
           static_cast<int64_t>(std::bit_floor<uint64_t>(random_.log_uniform(parameter.low, parameter.high)));
  if (way < 67) return related_size(values, index);
  if (way < 79 && !thresholds.empty()) return random_.one_of(thresholds) + random_.between(-1, 1) * parameter.multiple;
  return random_.log_uniform(parameter.low, parameter.high);
}

int64_t Mutator::draw_padding(const Parameter& parameter) {
  const uint64_t way = random_.below(100);
  if (way < 50) return 0;
  return way < 80 ? random_.between(1, 8) : random_.log_uniform(1, std::min<int64_t>(parameter.high, 512));
}

void Mutator::stretch(Case& values) {
  constexpr uint64_t kMostStretchedWork = 1 << 20;
  for (int attempt = 0; attempt < 6; ++attempt) {
    const int64_t goal = int64_t{1} << (random_.chance(70) ? 31 : 32);
    const int64_t padding = (goal >> random_.below(3)) + random_.between(0, 1);
    Case stretched = values;
    const size_t chosen = random_.one_of(long_paddings_);
    const bool all = random_.chance(75);
    for (const size_t index : long_paddings_) {
      if (all || index == chosen) stretched[index] = space_[index].clamp(padding);
    }
    // Which size counts a tensor's rows is not known here, so any may be raised.
    const int64_t rows = goal / stretched[chosen] + 1;
    // An unrolled loop has code of its own for each of several rows.
    const int64_t spare = random_.chance(30) ? 12 : 2;
    for (const size_t index : sizes_) {
      const Parameter& parameter = space_[index];
      const bool raised = rows <= 8 ? attempt < 2 || random_.chance(70) : random_.chance(50);
      stretched[index] = parameter.clamp(raised ? rows + parameter.multiple - 1 + random_.between(0, spare)
                                                : std::min<int64_t>(values[index], rows <= 8 ? 1 : 8));
    }
    if (admit_(stretched).value_or(kMostStretchedWork) >= kMostStretchedWork) continue;
    values = std::move(stretched);
    return;
  }
}

bool Mutator::spread(Case& values) {
  Case apart = values;
  for (const size_t index : sizes_) {
    if (apart[index] == 1) apart[index] = space_[index].clamp(random_.between(2, 3));
  }
  for (const size_t index : long_paddings_) {
    const int64_t own = apart[index];
    int64_t padding = (int64_t{1} << 31) + random_.between(0, 1);
    for (; padding >= 1 << 20; padding /= 2) {
      apart[index] = space_[index].clamp(padding);
      if (admit_(apart)) break;
    }
    if (padding < 1 << 20) apart[index] = own;
  }
  if (admit_(apart).value_or(kMostWork) > 12 * kUsualWork) return false;
  values = std::move(apart);
  return true;
}

void Mutator::align(Case& values, uint64_t work) {
  const int64_t unit = int64_t{8} << random_.below(4);
  Case aligned = values;
  for (const size_t index : sizes_) {
    if (space_[index].high >= 4 * unit && random_.chance(values[index] >= unit ? 75 : 30))
      aligned[index] = space_[index].clamp(std::max(values[index] / unit, int64_t{1}) * unit);
  }
  // Rows of that width then have an aligned stride and still a tail.
  const int64_t width = sizes_.empty() ? 0 : aligned[random_.one_of(sizes_)];
  for (const size_t index : paddings_) {
    const bool pads_rows = space_[index].high >= 2 * unit;
    aligned[index] = space_[index].clamp(pads_rows ? (-width & (unit - 1)) + (random_.chance(20) ? unit : 0) : 0);
  }
  if (const auto own = admit_(aligned); own && *own <= std::max(work, kUsualWork) * 5 / 4) values = std::move(aligned);
}

int64_t Mutator::draw_value(const Case& values, size_t index) {
  const Parameter& parameter = space_[index];
  switch (parameter.kind) {
    case Kind::kSize: return parameter.clamp(draw_size(values, index));
    case Kind::kPadding: return parameter.clamp(draw_padding(parameter));
    case Kind::kSeed: return parameter.clamp(random_.between(0, 999'999));
    case Kind::kChoice: break;
  }
  return random_.one_of(parameter.values);
}

Case Mutator::draw_all() {
  Case values = space_.simplest();
  for (const size_t index : free_) values[index] = draw_value(values, index);
  return values;
}

void Mutator::refresh(Case& values) {
  for (const size_t index : free_) {
    const Kind kind = space_[index].kind;
    // Huge strides are slow.
    if (kind == Kind::kSeed || (kind == Kind::kPadding && values[index] > 512))
      values[index] = draw_value(values, index);
  }
}

std::optional<uint64_t> Mutator::lower(Case& values, size_t kept, uint64_t budget) {
  std::optional<uint64_t> work = admit_(values);
  for (int attempt = 0; work && *work > budget && attempt < kAttempts; ++attempt) {
    const size_t index = random_.one_of(free_);
    const Parameter& parameter = space_[index];
    // The kept size gives way last, and only to a limit of its own, so that the top of its range is reached.
    const bool spared = index == kept && (attempt < kAttempts / 2 || *work < 4 * budget);
    if (parameter.kind != Kind::kSize || spared || values[index] == parameter.low) continue;
    Case smaller = values;
    smaller[index] = parameter.clamp(random_.log_uniform(parameter.low, values[index] - 1));
    if (const auto less = admit_(smaller); less && *less < *work) {
      values = std::move(smaller);
      work = less;
    }
  }
  return work;
}

uint64_t Mutator::raise(Case& values, uint64_t work, uint64_t budget) {
  for (int attempt = 0; work < budget / 3 && !sizes_.empty() && attempt < kAttempts / 4; ++attempt) {
    const size_t index = random_.one_of(sizes_);
    Case larger = values;
    larger[index] = random_.chance(50) ? draw_value(values, index)
                                       : space_[index].clamp(random_.between(values[index], 4 * values[index] + 8));
    if (const auto more = admit_(larger); more > work && *more <= budget) {
      values = std::move(larger);
      work = *more;
    }
  }
  return work;
}

bool Mutator::fit(Case& values, size_t kept) {
  // Each tier of work is eight times the one before and a sixteenth as common, so small cases get most of the time.
  const bool earned = credit_for_size_ > 0 && random_.chance(30);
  const int doublings = earned ? 3 + random_.tails() : 3 * (random_.tails() / 4);
  const uint64_t budget = std::min(kUsualWork << std::min(doublings, 16), kMostWork);
  std::optional<uint64_t> work = lower(values, kept, budget);
  if (!work) return false;
  // Sizes that are each drawn by themselves are seldom all large.
  if (earned) {
    work = raise(values, *work, budget);
    credit_for_size_ -= static_cast<int64_t>(*work);
  }
  if (doublings == 0 && !long_paddings_.empty() && random_.chance(credit_for_strides_ > 0 ? 20 : 2)) {
    if (random_.chance(25) || !spread(values)) stretch(values);
    credit_for_strides_ -= static_cast<int64_t>(admit_(values).value_or(0));
  } else if (random_.chance(25)) {
    align(values, *work);
  }
  return true;
}

bool Mutator::vary(Case& values) {
  const uint64_t budget = std::clamp(credit_for_leads_ > 0 ? 2 * admit_(values).value_or(0) : 0, kUsualWork, kMostWork);
  for (const size_t index : free_) {
    const Parameter& parameter = space_[index];
    if (parameter.kind == Kind::kSize && random_.chance(40)) {
      const int64_t step = random_.log_uniform(1, 4 + values[index] / 8) * parameter.multiple;
      values[index] = parameter.clamp(values[index] + (random_.chance(55) ? step : -step));
    } else if (random_.chance(parameter.owner == Parameter::Owner::kKnob ? 8 : 18)) {
      values[index] = draw_value(values, index);
    }
  }
  const std::optional<uint64_t> work = lower(values, SIZE_MAX, budget);
  if (work > kUsualWork) credit_for_leads_ -= static_cast<int64_t>(*work);
  return work.has_value();
}

void Mutator::earn(uint64_t work) {
  for (int64_t* credit : {&credit_for_leads_, &credit_for_tiles_, &credit_for_strides_, &credit_for_size_})
    *credit = std::min(*credit + 2 * static_cast<int64_t>(work), kMostCredit);
}

std::optional<Case> Mutator::follow_lead() {
  const uint64_t budget = credit_for_leads_ > 0 ? kMostWork : kUsualWork;
  Frontier& frontier = random_.chance(60) ? launcher : kernels;
  std::optional<Frontier::Lead> lead = frontier.next(random_, budget);
  if (!lead) return std::nullopt;
  Case& values = lead->values;
  refresh(values);
  if (!lead->moved) return vary(values) ? std::optional(values) : std::nullopt;
  const std::optional<uint64_t> work = lower(values, *lead->moved, lead->may_shrink ? kUsualWork : kMostWork);
  if (!work) return std::nullopt;
  if (*work > 4 * budget) {
    frontier.postpone(*work);
    return std::nullopt;
  }
  if (*work > kUsualWork) credit_for_leads_ -= static_cast<int64_t>(*work);
  return std::move(values);
}

std::optional<Case> Mutator::fill_tile() {
  const auto tile_of = [&](const Case& values) {
    int64_t tile = 0;
    for (const size_t index : knobs_) tile = std::max(tile, values[index]);
    return tile;
  };
  // A larger tile has more code, and more edges.
  std::optional<Case> start;
  for (int attempt = 0, admitted = 0; attempt < kAttempts && admitted < 3; ++attempt) {
    Case other = draw_all();
    if (!admit_(other)) continue;
    ++admitted;
    if (!start || tile_of(other) > tile_of(*start)) start = std::move(other);
  }
  for (int attempt = 0; start && attempt < 8; ++attempt) {
    const int64_t tile = tile_of(*start) >= 16 && attempt < 6 ? tile_of(*start) : int64_t{16} << random_.below(4);
    Case values = *start;
    for (const size_t index : sizes_) {
      const uint64_t way = space_[index].high < tile ? 100 : random_.below(100);
      values[index] = space_[index].clamp(way < 55   ? random_.between(tile - 1, tile + tile / 4)
                                          : way < 90 ? random_.between(1, tile)
                                                     : random_.log_uniform(1, 3));
    }
    const std::optional<uint64_t> work = admit_(values);
    if (!work || *work > 8 * kUsualWork) continue;
    if (random_.chance(25)) align(values, *work);
    credit_for_tiles_ -= static_cast<int64_t>(*work);
    return values;
  }
  return std::nullopt;
}

std::optional<Case> Mutator::draw_special() {
  earn(kUsualWork / 128);
  // An index may overflow where no new code is reached, so even a short run has some large cases.
  if (++turn_ < 2048) credit_for_size_ += kUsualWork / 2;
  // With one or two sizes, ordinary cases fill tiles.
  if (sizes_.size() > 2 && credit_for_tiles_ > 0 && random_.chance(30)) return fill_tile();
  return random_.chance(35) ? follow_lead() : std::nullopt;
}

std::optional<Case> Mutator::draw() {
  if (auto values = draw_special()) return values;
  return draw_afresh();
}

std::optional<Case> Mutator::draw_afresh() {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Case values = draw_all();
    if (free_.empty()) return admit_(values) ? std::optional(values) : std::nullopt;
    // Once more for one size, which can now relate to the parameters after it.
    const size_t kept = random_.one_of(free_);
    values[kept] = draw_value(values, kept);
    if (fit(values, kept)) return values;
  }
  return std::nullopt;
}

std::optional<Case> Mutator::mutate(const Case& parent) {
  if (auto values = draw_special()) return values;
  if (free_.empty() || random_.chance(25)) return draw_afresh();
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Case values = parent;
    refresh(values);
    if (attempt == 0 && random_.chance(40)) {
      if (vary(values)) return values;
      continue;
    }
    size_t index = 0;
    do {
      index = random_.one_of(free_);
      if (space_[index].kind != Kind::kSize) index = random_.one_of(free_);
      values[index] = draw_value(values, index);
    } while (random_.chance(55));
    if (fit(values, index)) return values;
  }
  return draw_afresh();
}

void Mutator::learn(Case values, bool reached_new_code) {
  const uint64_t work = admit_(values).value_or(0);
  if (reached_new_code) earn(work);
  for (Frontier* frontier : {&launcher, &kernels}) {
    const std::optional<Frontier::Threshold> threshold = frontier->learn(values, work);
    if (!threshold) continue;
    std::vector<int64_t>& known = thresholds_[threshold->parameter];
    if (std::ranges::count(known, threshold->value) > 0) continue;
    (known.size() < kMostThresholds ? known.emplace_back() : known[random_.below(known.size())]) = threshold->value;
  }
}

}  // namespace wavefuzz
