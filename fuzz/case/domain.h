// Reads what a target declared into a space. The op asks for each parameter that it has; a clause that nothing asked
// about is the target's mistake.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "fuzz/case/space.h"
#include "wavefuzz/link.h"

namespace wavefuzz {

struct Clause {
  link::Verb verb;
  std::string name;
  std::vector<double> numbers;
  std::vector<std::string> words;
  std::optional<link::Hook> hook;
};

/// Every function may throw bad input. Those that add a parameter return its index in a case.
class Domain {
 public:
  using Words = std::vector<std::string>;

  explicit Domain(std::vector<Clause> clauses) : clauses_(std::move(clauses)), used_(clauses_.size()) {}

  /// From `low` to `high`, unless the target gives another range, which must lie within 1 and `limit`.
  size_t size(const std::string& name, int64_t low, int64_t high, int64_t limit = INT32_MAX);
  /// A custom op's size, whose clause gives its range.
  size_t own_size(const Clause& clause);
  /// One of `defaults`, unless the target lists others.
  size_t number(const std::string& name, const std::vector<int64_t>& defaults);
  /// One of `defaults`, unless the target lists others from `allowed`. The value is the word's index in `vocabulary`.
  size_t word(const std::string& name, const Words& vocabulary, const Words& allowed, const Words& defaults);
  size_t padding(const std::string& name, int64_t high);
  size_t seed(const std::string& name);
  void knobs();

  /// Whether the target has the clause `.name()`. If not, `unexplored` goes into the summary.
  bool allows(const std::string& name, const std::string& unexplored = "");
  /// The last such clause.
  const Clause* take(link::Verb verb, const std::string& name);
  /// The last of each name, in the order in which the names first appear.
  std::vector<const Clause*> take_all(link::Verb verb);
  void leaves_out(const std::string& what);

  /// Checks that every clause was taken.
  void finish(const std::string& op) const;

  Space space;
  std::vector<std::string> unexplored;

 private:
  size_t add(Parameter parameter);
  void restrict_range(Parameter& parameter, const Clause* range, int64_t least, int64_t limit);

  std::vector<Clause> clauses_;
  std::vector<bool> used_;
};

}  // namespace wavefuzz
