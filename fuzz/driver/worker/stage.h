// Runs one call of the case in hand on the device, with every check that needs no reference.
#pragma once

#include "fuzz/device/rank_threads.h"
#include "fuzz/driver/worker/subject.h"

namespace wavefuzz {

struct Variation {
  uint8_t poison;
  bool first_call;
  sim::Conditions conditions;
  std::optional<int64_t> isolated_row;
};

struct Execution {
  std::vector<Symptom> symptoms;
  std::optional<std::string> refusal;
  bool postponed = false;
  bool complete = true;  ///< Whether the outputs are worth judging.
  bool fatal = false;
  bool straddled = false;
};

class Stage {
 public:
  Stage(const Subject& subject, Device& device, bool white_box)
      : subject_(subject), device_(device), white_box_(white_box) {}

  /// Makes room for the case in hand. False if the device has none.
  bool set();
  [[nodiscard]] Images images() const { return images_; }
  /// Throws "cannot check" at the executor's limits.
  Execution execute(const Variation& variation);

  [[nodiscard]] bool white_box() const { return white_box_; }
  /// The store that wrote the wrong element in the latest execution, where the device knows.
  [[nodiscard]] std::optional<sim::Site> writer(const Mismatch& mismatch) const;

 private:
  void describe_tensors(const Variation& variation) const;
  void overwrite_input(int rank);
  void launch(link::Occasion occasion, uint8_t poison, Execution& execution);
  [[nodiscard]] bool is_reused(const TensorSpec& spec) const {
    return spec.role == Role::kInput && subject_.reuses_input();
  }
  std::span<Mirror> mirrors() { return std::span(mirrors_).first(images_.size()); }

  const Subject& subject_;
  Device& device_;
  bool white_box_;
  std::vector<Mirror> mirrors_;  // May hold spares.
  std::vector<Image> images_;
  RankThreads threads_;
};

}  // namespace wavefuzz
