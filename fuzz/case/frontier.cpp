#include "fuzz/case/frontier.h"

#include <tuple>
#include <utility>

namespace wavefuzz {
namespace {

using Kind = Parameter::Kind;

constexpr uint32_t kMostCalls = 4096;  // For each case, which bounds what a long loop costs.
constexpr uint32_t kMostRounds = 2;    // Of a loop that count.
constexpr size_t kMostGoals = 1 << 14;
constexpr uint32_t kShare = 24;       // Cases for each goal, after which it gets few.
constexpr uint32_t kFixedAfter = 12;  // Cases, after which an operand that has not changed is taken for a constant.

}  // namespace

void Frontier::note(const void* place, int64_t left, int64_t right) {
  if (calls_ == kMostCalls) return;
  ++calls_;
  Place& own = places_[place];
  if (std::exchange(own.epoch, epoch_) != epoch_) {
    own.noted = 0;
    if (own.cases++ == 0) own.first = {left, right};
  }
  if (own.noted++ < kMostRounds) noted_.push_back({&own, {left, right}});
}

void Frontier::forget() {
  noted_.clear();
  calls_ = 0;
  ++epoch_;
}

/// A negative operand is not less than a positive one: it is how an unsigned comparison says "out of range".
double Frontier::distance_to(Outcome outcome, Operands operands) {
  const auto [left, right] = std::pair<long double, long double>(operands[0], operands[1]);
  if (outcome == kEqual) return static_cast<double>(std::abs(left - right));
  const auto [low, high] = outcome == kLess ? std::pair(left, right) : std::pair(right, left);
  return static_cast<double>(low < 0 && high >= 0 ? -low : std::max(low + 1 - high, 0.0L));
}

void Frontier::approach(Goal& goal, Operands operands, const Case& values, uint64_t work) {
  const double distance = distance_to(goal.outcome, operands);
  goal.hits += distance == 0 ? 1 : 0;
  goal.place->met[goal.outcome] |= distance == 0;
  // Once a goal is pursued, its own steps count, even one that changes nothing: a count of tiles stands still for a
  // while. Cases that come by would lead back to the same dead end.
  const bool is_pursued = pending_ && &goals_[pending_->goal] == &goal;
  const bool is_open = goal.tries == 0 || goal.values.empty() || distance == 0;
  const bool is_better = std::pair(distance, work) < std::pair(goal.distance, goal.work);
  if ((is_pursued && distance <= goal.distance) || (is_open && is_better))
    std::tie(goal.distance, goal.values, goal.work, goal.operands) = std::tie(distance, values, work, operands);
}

std::optional<Frontier::Threshold> Frontier::learn(const Case& values, uint64_t work) {
  unsigned history = 0;
  for (const auto& [place, operands] : noted_) {
    for (const int side : {0, 1}) place->varies[side] |= operands[side] != place->first[side];
    uint32_t& first = place->goals[history % place->goals.size()];
    if (first == 0 && goals_.size() < kMostGoals) {
      first = goals_.size() + 1;
      for (const Outcome outcome : {kLess, kEqual, kGreater}) goals_.push_back({place, outcome});
    }
    unsigned outcome = kOutcomes;
    for (const Outcome each : {kLess, kEqual, kGreater}) {
      if (first != 0) approach(goals_[first - 1 + each], operands, values, work);
      if (distance_to(each, operands) == 0) outcome = each;
    }
    history = history * 4 + outcome;
  }
  const std::optional<Attempt> attempt = std::exchange(pending_, std::nullopt);
  if (!attempt || attempt->move == nullptr) return std::nullopt;
  Goal& goal = goals_[attempt->goal];
  // What came before may have changed, which is not the move's fault.
  const auto same_place = std::ranges::find(noted_, goal.place, &Noted::place);
  const Operands now = goal.values == values || same_place == noted_.end() ? goal.operands : same_place->operands;
  const double before = distance_to(goal.outcome, attempt->operands);
  const double after = distance_to(goal.outcome, now);
  Move& move = *attempt->move;
  const bool gained = after <= before * 0.75 || (after < before && now[move.side] / 2 >= attempt->operands[move.side]);
  ++(gained ? move.gains : move.losses);
  if (gained && goal.values == values) goal.tries = goal.hits > 0 ? 0 : std::max(goal.tries - 1, 1U);
  if (after > 0 || goal.outcome != kEqual) return std::nullopt;
  return goal.place->solution = {move.parameter, values[move.parameter]};
}

void Frontier::postpone(uint64_t work) {
  Goal& goal = goals_[std::exchange(pending_, std::nullopt)->goal];
  --goal.tries;
  goal.work = work;
}

/// The goal with the least comes next. Empty if there is nothing to be done.
std::optional<uint32_t> Frontier::effort_on(const Goal& goal) {
  const Place& place = *goal.place;
  const bool is_fixed = place.cases >= kFixedAfter && !place.varies[0] && !place.varies[1];
  if (goal.values.empty() || (goal.hits == 0 && is_fixed)) return std::nullopt;
  return goal.hits > 0 ? 2 * goal.hits + goal.tries : goal.tries * (place.met[goal.outcome] ? 3 : 2);
}

/// The parameter's new value, if the move makes sense.
std::optional<int64_t> Frontier::apply(const Move& move, const Goal& goal) const {
  const Parameter& parameter = space_[move.parameter];
  const auto value = static_cast<double>(goal.values[move.parameter]);
  const auto operand = static_cast<double>(goal.operands[move.side]);
  const auto other = static_cast<double>(goal.operands[1 - move.side]);
  const double wanted = other + (goal.outcome - kEqual) * (move.side == 0 ? 1 : -1);
  const bool is_constant = !goal.place->varies[move.side] && goal.place->varies[1 - move.side];
  if (is_constant || (wanted < 0 && other >= 0) || (move.scales && (operand <= 0 || wanted <= 0))) return std::nullopt;
  // A move that has not proved itself takes short steps, since large cases are dear.
  const double most = move.gains > move.losses ? 64 : 4;
  const double exact =
      std::clamp(move.scales ? value * std::min(wanted / operand, most) : value + wanted - operand, -0x1p62, 0x1p62);
  auto moved = static_cast<int64_t>(exact > value ? std::ceil(exact) : std::floor(exact));
  if (parameter.kind == Kind::kChoice) {
    if (operand != value || !parameter.contains(moved)) return std::nullopt;
  } else {
    moved = parameter.clamp(exact > value ? moved + parameter.multiple - 1 : moved);
  }
  return moved != goal.values[move.parameter] || (!move.scales && exact < 1) ? std::optional(moved) : std::nullopt;
}

std::vector<Frontier::Move>& Frontier::moves_at(Place& place) const {
  if (!place.moves.empty()) return place.moves;
  for (size_t i = 0; i < space_.size(); ++i) {
    const Parameter& parameter = space_[i];
    if (parameter.fixed() || parameter.kind == Kind::kSeed || parameter.kind == Kind::kPadding) continue;
    for (const int side : {0, 1}) {
      place.moves.push_back({i, side, false});
      if (parameter.kind == Kind::kSize) place.moves.push_back({i, side, true});
    }
  }
  return place.moves;
}

std::optional<Frontier::Lead> Frontier::step_towards(size_t index, Random& random) {
  const Goal& goal = goals_[index];
  std::optional<Lead> lead;
  double total = 0;
  for (Move& move : moves_at(*goal.place)) {
    const std::optional<int64_t> moved = apply(move, goal);
    if (!moved) continue;
    const int64_t value = goal.values[move.parameter];
    const int64_t operand = goal.operands[move.side];
    const bool looks_right = move.scales ? value > 1 && operand % value == 0 : operand == value;
    const double weight = (looks_right ? 8 : 1) * std::pow((1.0 + 2 * move.gains) / (1.0 + move.losses), 2);
    total += weight;
    if (static_cast<double>(random.below(1 << 20)) * total >= weight * (1 << 20)) continue;
    lead = {goal.values, move.parameter, !move.scales && random.chance(40)};
    lead->values[move.parameter] = *moved;
    pending_ = {index, &move, goal.operands};
  }
  return lead;
}

std::optional<Frontier::Lead> Frontier::pursue(size_t index, Random& random) {
  Goal& goal = goals_[index];
  // Of every four tries, the first is what worked after other outcomes, and the third is a fresh start.
  if (const auto& solution = goal.place->solution; solution && goal.outcome == kEqual && goal.tries % 4 == 1) {
    Lead lead{goal.values, solution->parameter, random.chance(40)};
    lead.values[solution->parameter] = solution->value;
    pending_ = {index};
    return lead;
  }
  std::optional<Lead> lead = step_towards(index, random);
  if (lead && goal.tries % 4 != 3 && lead->values != goal.values &&
      (lead->values[*lead->moved] > 1 || random.chance(30)))
    return lead;
  // The closest case may be a dead end, as where a remainder is the whole of a size. The next starts elsewhere.
  if (lead && space_[*lead->moved].kind == Kind::kSize) {
    const Parameter& parameter = space_[*lead->moved];
    const int64_t value = goal.values[*lead->moved];
    lead->may_shrink = value < 16 || lead->values[*lead->moved] == 1 || random.chance(40);
    lead->values[*lead->moved] =
        parameter.clamp(lead->may_shrink ? random.between(parameter.low, parameter.high) >> random.below(4)
                                         : value + random.between(1, value / 4));
  }
  if (lead) pending_->move = nullptr;
  goal.values.clear();
  goal.distance = INFINITY;
  return lead;
}

std::optional<Frontier::Lead> Frontier::next(Random& random, uint64_t most_work) {
  pending_.reset();
  for (int attempt = 0; attempt < 4; ++attempt) {
    // Of equals the newest, since it lies deepest.
    size_t best = goals_.size();
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < goals_.size(); ++i) {
      const std::optional<uint32_t> effort = goals_[i].work <= most_work ? effort_on(goals_[i]) : std::nullopt;
      if (effort && *effort <= least) std::tie(best, least) = std::pair(i, *effort);
    }
    if (best == goals_.size() || (least > kShare && !random.chance(25))) return std::nullopt;
    Goal& goal = goals_[best];
    ++goal.tries;
    if (goal.hits > 0) return Lead{goal.values};
    if (auto lead = pursue(best, random)) return lead;
  }
  return std::nullopt;
}

}  // namespace wavefuzz
