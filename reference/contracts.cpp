#include "reference/contracts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wavefuzz {

Contracts read_contracts(Domain& domain) {
  Contracts contracts;
  if (const Clause* listed = domain.take(link::Verb::kSet, "contracts")) {
    std::array<std::string_view, kNamedContracts.size()> names;
    std::ranges::transform(kNamedContracts, names.begin(), &NamedContract::name);
    for (const std::string& word : listed->words) {
      const auto* name = std::ranges::find(names, word);
      if (name == names.end())
        throw bad_input(fmt::format("there is no contract '{}'; the choices are {}", word, fmt::join(names, ", ")));
      contracts.*kNamedContracts[name - names.begin()].flag = true;
    }
  }
  const auto number = [&](const char* name, size_t index) {
    const Clause* clause = domain.take(link::Verb::kSet, name);
    const double value = clause != nullptr ? clause->numbers[index] : 0;
    if (!std::isfinite(value) || value < 0) throw bad_input(fmt::format(".{}() takes no {}", name, value));
    return value;
  };
  contracts.amax_floor = number("amax_floor", 0);
  contracts.quant_max = number("quant_max", 0);
  contracts.relative_tolerance = number("tolerance", 0);
  contracts.absolute_tolerance = number("tolerance", 1);
  return contracts;
}

}  // namespace wavefuzz
