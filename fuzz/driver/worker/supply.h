// Where cases come from on hardware, which gives no coverage: the seeds, and then their mutants and fresh cases by
// turns.
#pragma once

#include "fuzz/case/mutator.h"
#include "fuzz/driver/worker/subject.h"

namespace wavefuzz {

class Supply {
 public:
  Supply(const Subject& subject, const Fuzz& request, uint64_t own_seeded);
  Supply(const Supply&) = delete;
  Supply& operator=(const Supply&) = delete;

  /// Empty if the mutator found none just now. A seed may be outside the domain.
  std::optional<Case> next();
  /// Makes it the next.
  void put_back(Case values) { returned_ = std::move(values); }

  uint64_t seeded;  ///< How many seeds have been handed out.
  Mutator mutator;

 private:
  const std::vector<Case>& seeds_;
  std::vector<Case> parents_;
  std::optional<Case> returned_;
  Instance scratch_;
  uint64_t turn_ = 0;
};

}  // namespace wavefuzz
