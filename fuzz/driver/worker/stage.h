// Runs one call of the case in hand on the device, with every check that needs no reference.
#pragma once

#include "fuzz/device/mirrors.h"
#include "fuzz/driver/worker/ranks.h"

namespace wavefuzz {

struct Variation {
  uint8_t poison;
  bool first_call;
  sim::Conditions conditions;
  std::optional<int64_t> isolated_row;
};

/// Looks at the guards and the inputs of a call whose tensors have come back.
void check_mirrors(const Instance& instance, std::span<const Mirror> mirrors, std::vector<Symptom>& symptoms);

/// Whether two runs left the same bits in an output. All NaNs count as one.
bool same_results(const Image& first, const Image& second);

class Stage {
 public:
  Stage(const Subject& subject, Device& device, bool white_box);

  /// Makes room for the case in hand. False if the device has none.
  bool set();
  [[nodiscard]] Images images() const { return mirrors_.images(); }
  /// Throws "cannot check" at the executor's limits.
  Execution execute(const Variation& variation);

  [[nodiscard]] bool white_box() const { return white_box_; }
  /// The store that wrote the wrong element in the latest execution, where the device knows.
  [[nodiscard]] std::optional<sim::Site> writer(const Mismatch& mismatch) const;

  // Batches use these too.
  Arena arena;
  Ranks ranks;

 private:
  void describe_tensors(const Variation& variation) const;
  void add_faults(sim::Outcome outcome, Execution& execution) const;
  void await_copies() const;

  const Subject& subject_;
  Device& device_;
  bool white_box_;
  Mirrors mirrors_{arena};
};

}  // namespace wavefuzz
