// Puts into words which of a parameter's values fail. A rule is given only if it fits every value that was tried.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "fuzz/case/shrink.h"

namespace wavefuzz {
namespace {

using Kind = Parameter::Kind;
/// Whether each value tried fails.
using Samples = std::map<int64_t, bool>;

std::set<int64_t> values_to_try(const Parameter& parameter, int64_t own) {
  if (parameter.kind == Kind::kChoice) return {parameter.values.begin(), parameter.values.end()};
  constexpr int64_t kRun = 34;
  constexpr int64_t kReach = 8192;
  std::set<int64_t> values;
  for (int64_t step = 0; step < kRun; ++step)
    values.insert({parameter.low + step * parameter.multiple, own + (step - 4) * parameter.multiple});
  for (int64_t power = 64; power <= kReach; power *= 2) {
    for (int64_t step = -2; step <= 1; ++step) values.insert(parameter.clamp(power + step * parameter.multiple));
  }
  std::erase_if(values, [&](int64_t value) { return !parameter.contains(value); });
  return values;
}

std::vector<int64_t> failing(const Samples& samples) {
  std::vector<int64_t> values;
  for (const auto& [value, fails] : samples) {
    if (fails) values.push_back(value);
  }
  return values;
}

/// Empty unless the remainder modulo `modulus` decides all samples, and the remainders were seen to repeat.
std::string residue_rule(const std::string& name, const Samples& samples, int64_t modulus,
                         const std::string& modulus_name) {
  Samples residues;
  for (const auto& [value, fails] : samples) {
    if (residues.try_emplace(value % modulus, fails).first->second != fails) return "";
  }
  const std::vector<int64_t> bad = failing(residues);
  const size_t failures = failing(samples).size();
  if (failures < 2 * bad.size() && samples.size() - failures < 3 * (residues.size() - bad.size())) return "";
  if (modulus_name == "2") return name + (bad[0] == 1 ? " is odd" : " is even");
  if (bad == std::vector<int64_t>{0}) return fmt::format("{} is a multiple of {}", name, modulus_name);
  if (bad[0] != 0 && bad.size() + 1 == residues.size() && residues.contains(0))
    return fmt::format("{} is not a multiple of {}", name, modulus_name);
  return bad.size() <= 8 ? fmt::format("{} % {} is {}", name, modulus_name, fmt::join(bad, ", ")) : "";
}

class Prober {
 public:
  Prober(const Space& space, const Case& smallest, const Oracle& oracle)
      : space_(space), smallest_(smallest), oracle_(oracle) {}

  std::string run() {
    for (size_t i = 0; i < space_.size(); ++i) {
      if (!space_[i].fixed() && space_[i].kind != Kind::kSeed && !tied_.contains(i)) probe(i);
    }
    return rules_.empty() ? "anything nearby is tried" : fmt::to_string(fmt::join(rules_, " and "));
  }

 private:
  /// Runs the smallest case with the parameters at `indices` set to each value.
  [[nodiscard]] Samples sample(std::initializer_list<size_t> indices, const std::set<int64_t>& values) const {
    Samples samples;
    for (const int64_t value : values) {
      Case wanted = smallest_;
      for (const size_t index : indices) wanted[index] = value;
      Case ran = wanted;
      const Answer answer = ran == smallest_ ? Answer::kFails : oracle_(ran);
      // If a size had to change to suit this choice, the answer may be about that.
      bool faithful = answer != Answer::kOutside && ran[*indices.begin()] == value;
      for (size_t i = 0; space_[*indices.begin()].kind == Kind::kChoice && i < space_.size(); ++i)
        faithful &=
            space_[i].kind != Kind::kSize || space_[i].owner == Parameter::Owner::kDevice || ran[i] == wanted[i];
      if (faithful) samples[value] = answer == Answer::kFails;
    }
    return samples;
  }

  void probe(size_t index) {
    const Parameter& parameter = space_[index];
    const Samples samples = sample({index}, values_to_try(parameter, smallest_[index]));
    const std::vector<int64_t> bad = failing(samples);
    if (bad.size() == 1 && parameter.kind == Kind::kSize && find_tie(index)) return;
    if (bad.size() == samples.size()) return;
    if (parameter.kind != Kind::kChoice && bad.size() > 1) return describe_sizes(index, samples, bad);
    const bool list_failing = bad.size() <= 2 || 2 * bad.size() <= samples.size();
    std::vector<std::string> texts;
    for (const auto& [value, fails] : samples) {
      if (fails == list_failing) texts.push_back(parameter.text(value));
    }
    rules_.push_back(fmt::format("{} is {}{}", parameter.name, list_failing ? "" : "not ", fmt::join(texts, " or ")));
  }

  /// Whether the parameter fails only at this value because another has it too.
  bool find_tie(size_t index) {
    for (size_t other = 0; other < space_.size(); ++other) {
      if (other == index || space_[other].kind != Kind::kSize || smallest_[other] != smallest_[index]) continue;
      std::set<int64_t> values;
      for (const int64_t step : {1, 2, 3, 7, 20}) values.insert(smallest_[index] + step);
      const Samples together = sample({index, other}, values);
      if (together.size() < 3 || failing(together).size() != together.size()) continue;
      // If each fails alone as well, moving them together has shown nothing.
      const Samples alone = sample({other}, values);
      if (!failing(alone).empty()) continue;
      rules_.push_back(fmt::format("{} equals {}", space_[index].name, space_[other].name));
      tied_.insert(other);
      return true;
    }
    return false;
  }

  void describe_sizes(size_t index, const Samples& samples, const std::vector<int64_t>& bad) {
    const std::string& name = space_[index].name;
    const Samples between(samples.find(bad.front()), samples.upper_bound(bad.back()));
    const auto bounds = [&](bool lower, bool upper) {
      if (lower) rules_.push_back(fmt::format("{} >= {}", name, bad.front()));
      if (upper) rules_.push_back(fmt::format("{} <= {}", name, bad.back()));
    };
    if (between.size() == bad.size())
      return bounds(samples.begin()->first<bad.front(), samples.rbegin()->first> bad.back());

    std::vector<std::pair<int64_t, std::string>> moduli;
    if (const auto world = space_.find("world"); world && *world != index)
      moduli.emplace_back(smallest_[*world], "world");
    for (const int64_t modulus : {2, 3, 4, 8, 16, 32, 64}) moduli.emplace_back(modulus, std::to_string(modulus));
    const Samples upwards(samples.find(bad.front()), samples.end());
    for (const Samples* scope : {&samples, &upwards, &between}) {
      for (const auto& [modulus, modulus_name] : moduli) {
        std::string rule = residue_rule(name, *scope, modulus, modulus_name);
        if (rule.empty()) continue;
        rules_.push_back(std::move(rule));
        return bounds(scope != &samples && samples.begin()->first < bad.front(), scope == &between);
      }
    }
    const std::span first(bad.data(), std::min<size_t>(bad.size(), 6));
    rules_.push_back(fmt::format("{} is {}{} ({} of {} tried)", name, fmt::join(first, ", "),
                                 first.size() < bad.size() ? ", ..." : "", bad.size(), samples.size()));
  }

  const Space& space_;
  const Case& smallest_;
  const Oracle& oracle_;
  std::vector<std::string> rules_;
  std::set<size_t> tied_;
};

}  // namespace

std::string describe_conditions(const Space& space, const Case& smallest, const Oracle& oracle) {
  return Prober(space, smallest, oracle).run();
}

}  // namespace wavefuzz
