#include "fuzz/case/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wavefuzz {
namespace {

using link::Verb;
using Kind = Parameter::Kind;

std::vector<int64_t> whole_numbers(const Clause& clause, int64_t least, int64_t limit) {
  std::vector<int64_t> values;
  for (const double number : clause.numbers) {
    if (number != std::floor(number) || number < static_cast<double>(least) || number > static_cast<double>(limit)) {
      throw bad_input(fmt::format("the target gives {} for {}, which takes whole numbers from {} to {}", number,
                                  clause.name, least, limit));
    }
    values.push_back(static_cast<int64_t>(number));
  }
  return values;
}

}  // namespace

const Clause* Domain::take(Verb verb, const std::string& name) {
  const Clause* last = nullptr;
  for (size_t i = 0; i < clauses_.size(); ++i) {
    if (clauses_[i].verb != verb || clauses_[i].name != name) continue;
    used_[i] = true;
    last = &clauses_[i];
  }
  return last;
}

std::vector<const Clause*> Domain::take_all(Verb verb) {
  std::vector<const Clause*> taken;
  for (size_t i = 0; i < clauses_.size(); ++i) {
    if (clauses_[i].verb == verb && !used_[i]) taken.push_back(take(verb, clauses_[i].name));
  }
  return taken;
}

size_t Domain::add(Parameter parameter) {
  if (parameter.kind == Kind::kChoice ? parameter.values.empty() : parameter.low > parameter.high) {
    throw bad_input(fmt::format("the target's domain is empty: no value is left for {}", parameter.name));
  }
  if (space.find(parameter.name))
    throw bad_input(fmt::format("the target declares {}, which is the name of another parameter", parameter.name));
  if (space.size() == kMostParameters)
    throw bad_input(fmt::format("a case has at most {} parameters and knobs", kMostParameters));
  space.parameters.push_back(std::move(parameter));
  return space.size() - 1;
}

void Domain::restrict_range(Parameter& parameter, const Clause* range, int64_t least, int64_t limit) {
  if (range != nullptr) {
    const std::vector<int64_t> ends = whole_numbers(*range, least, limit);
    parameter.low = ends[0];
    parameter.high = ends[1];
  }
  if (const Clause* multiple = take(Verb::kMultiple, parameter.name))
    parameter.multiple = whole_numbers(*multiple, 1, limit)[0];
  parameter.low = (parameter.low + parameter.multiple - 1) / parameter.multiple * parameter.multiple;
  parameter.high = parameter.high / parameter.multiple * parameter.multiple;
}

size_t Domain::size(const std::string& name, int64_t low, int64_t high, int64_t limit) {
  const Clause* listed = take(Verb::kChoose, name);
  const Clause* range = take(Verb::kRange, name);
  if (listed != nullptr && (range == nullptr || listed > range))
    return add({.name = name, .kind = Kind::kChoice, .values = whole_numbers(*listed, 1, limit)});
  Parameter parameter{.name = name, .low = low, .high = high};
  if (range == nullptr && high > low && high < limit) leaves_out(fmt::format("{} above {}", name, high));
  restrict_range(parameter, range, 1, limit);
  return add(std::move(parameter));
}

size_t Domain::own_size(const Clause& clause) {
  const std::vector<int64_t> ends = whole_numbers(clause, 1, INT32_MAX);
  // The target chose this range, so what lies above it is not worth a word.
  const std::vector<std::string> before = unexplored;
  const size_t index = size(clause.name, ends[0], ends[1]);
  unexplored = before;
  return index;
}

size_t Domain::number(const std::string& name, const std::vector<int64_t>& defaults) {
  const Clause* listed = take(Verb::kChoose, name);
  return add({.name = name,
              .kind = Kind::kChoice,
              .values = listed != nullptr ? whole_numbers(*listed, 0, INT32_MAX) : defaults});
}

size_t Domain::word(const std::string& name, const Words& vocabulary, const Words& allowed, const Words& defaults) {
  Parameter parameter{.name = name, .kind = Kind::kChoice, .words = vocabulary};
  const Clause* listed = take(Verb::kChoose, name);
  Words wanted = listed != nullptr ? listed->words : defaults;
  if (listed != nullptr) {
    for (const double number : listed->numbers) wanted.push_back(fmt::to_string(number));
  }
  for (const std::string& text : wanted) {
    const auto value = parameter.parse(text);
    if (!value || std::ranges::count(allowed, vocabulary[*value]) == 0) {
      throw bad_input(
          fmt::format("the target gives '{}' for {}; the choices are {}", text, name, fmt::join(allowed, ", ")));
    }
    parameter.values.push_back(*value);
  }
  return add(std::move(parameter));
}

size_t Domain::padding(const std::string& name, int64_t high) {
  Parameter parameter{.name = name, .kind = Kind::kPadding, .high = high};
  restrict_range(parameter, take(Verb::kRange, name), 0, std::max<int64_t>(high, INT32_MAX));
  return add(std::move(parameter));
}

size_t Domain::seed(const std::string& name) { return add({.name = name, .kind = Kind::kSeed, .high = INT32_MAX}); }

void Domain::knobs() {
  for (const Clause& clause : clauses_) {
    if ((clause.verb != Verb::kKnob && clause.verb != Verb::kKnobRange) || take(clause.verb, clause.name) != &clause)
      continue;
    Parameter parameter{.name = clause.name, .owner = Parameter::Owner::kKnob};
    if (clause.verb == Verb::kKnob) {
      parameter.kind = Kind::kChoice;
      parameter.values = whole_numbers(clause, INT32_MIN, INT32_MAX);
    } else {
      restrict_range(parameter, &clause, 0, INT32_MAX);
    }
    add(std::move(parameter));
  }
}

bool Domain::allows(const std::string& name, const std::string& unexplored) {
  const bool allowed = take(Verb::kAllow, name) != nullptr;
  if (!allowed && !unexplored.empty()) leaves_out(unexplored);
  return allowed;
}

void Domain::leaves_out(const std::string& what) {
  if (std::ranges::count(unexplored, what) == 0) unexplored.push_back(what);
}

void Domain::finish(const std::string& op) const {
  const auto unused = std::ranges::find(used_, false);
  if (unused == used_.end()) return;
  const Clause& clause = clauses_[unused - used_.begin()];
  if (clause.verb == Verb::kAllow || clause.verb == Verb::kSet)
    throw bad_input(fmt::format("{} does not take .{}()", op, clause.name));
  if (clause.verb >= Verb::kSize)
    throw bad_input(fmt::format("only a Custom op takes sizes, scalars, tensors or a reference; {} has its own", op));
  if (const auto index = space.find(clause.name); index && space[*index].name == clause.name) {
    throw bad_input(
        fmt::format("{} takes {}", clause.name,
                    space[*index].kind == Kind::kChoice ? "a list of values, not a range or a multiple" : "a range"));
  }
  throw bad_input(fmt::format("{} has no parameter '{}'; the choices are {}", op, clause.name, space.names()));
}

}  // namespace wavefuzz
