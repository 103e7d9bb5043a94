// Cases that go to the device together: one set of copies there, their launches back to back, one set of copies home.
#pragma once

#include "fuzz/driver/worker/stage.h"
#include "fuzz/driver/worker/supply.h"

namespace wavefuzz {

/// What came of a batch. It reports no finding: a case that looks wrong may have been spoilt by its neighbour.
struct Tally {
  struct Suspect {
    Case values;
    std::string complaint;
  };
  uint64_t passed = 0;
  std::vector<std::string> refusals;
  std::vector<Suspect> suspects;
  std::vector<Case> singles;  ///< That a batch cannot run or decide.
  uint64_t seeded = 0;        ///< As the supply had it after this batch.
};

/// Only the constructor and `launch` call the runtime. A batch is used again and again.
class Batch {
 public:
  Batch(const Subject& subject, Stage& stage);

  /// Takes up to `most` cases, and returns how many. All get the same fence, unless the user has set their schedule.
  uint64_t draw(Supply& supply, uint64_t most, Fence fence);
  void generate();
  /// Queues all of its work, with `marker` behind it. Returns what stopped the device, if that showed already.
  std::optional<Symptom> launch(Board& board, Board::Flight& flight);
  /// Once the marker is reached.
  Tally judge();

  Marker marker;

 private:
  struct Member {
    Instance instance;
    size_t first_mirror = 0;
    bool launched = false;
  };

  [[nodiscard]] bool has_room(const Mirrors::Need& taken, const Mirrors::Need& more, int executions) const;
  /// Of the member's first execution, or of its repeat.
  template <class T>
  static std::span<T> part_of(std::span<T> all, const Member& member, int execution);
  std::optional<Symptom> launch_member(Member& member);
  /// Empty if all is well.
  [[nodiscard]] std::string complaint(const Member& member) const;
  std::span<Member> members() { return std::span(members_).first(count_); }

  const Subject& subject_;
  Stage& stage_;
  bool has_peers_;
  Mirrors mirrors_;
  std::vector<Member> members_{kMostBatchCases};
  size_t count_ = 0;
  Tally tally_;
};

}  // namespace wavefuzz
