// The cards that ranks run on. Written against the HIP API, and built once for each of its implementations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reports/finding.h"

namespace wavefuzz {

/// The unit in which device memory is mapped.
inline constexpr int64_t kGranuleBytes = 2 << 20;

/// Bytes with the function that frees them.
using Memory = std::unique_ptr<std::byte, void (*)(std::byte*)>;

/// Queues copies and fills on a stream. Functions throw "cannot check" if the runtime fails them.
struct Queue {
  void upload(std::byte* to, const std::byte* from, int64_t bytes) const;
  void download(std::byte* to, const std::byte* from, int64_t bytes) const;
  void fill(std::byte* to, uint8_t value, int64_t bytes) const;
  /// `count` pieces of `bytes` each, which lie back to back on the host and a granule apart on the device.
  void scatter(std::byte* to, const std::byte* from, int64_t bytes, int64_t count) const;
  void gather(std::byte* to, const std::byte* from, int64_t bytes, int64_t count) const;
  /// Whether all its work is done.
  [[nodiscard]] bool idle() const;

  void* stream;
};

/// A place in a queue. It counts as reached when the device has stopped, too.
class Marker {
 public:
  /// Always in queues of one card, which is the selected one.
  void put(Queue queue);
  [[nodiscard]] bool reached() const;
  /// False if the device has stopped.
  [[nodiscard]] bool wait() const;

 private:
  std::shared_ptr<void> event_;
};

/// What the runtime has to say about a launcher's calls.
struct LaunchStatus {
  std::optional<Symptom> error;
  bool out_of_memory = false;
};

/// Functions throw "cannot check" if the runtime fails them.
class Device {
 public:
  /// Rank 0 runs on the card with this number, counted round and round the visible ones.
  explicit Device(int first_card = 0);

  std::string architecture;  ///< As the compiler spells it.
  int most_ranks;

  /// Gives each rank a card of its own if there are enough, and otherwise a stream on the first.
  void set_world(int world);
  [[nodiscard]] int card(int rank, int world) const { return world <= cards_ ? (first_ + rank) % cards_ : first_; }
  /// How many cards the worlds up to this size use.
  [[nodiscard]] int cards_for(int most_world) const { return std::min(most_world, cards_); }
  /// Each rank's share, in a world of this size.
  [[nodiscard]] int compute_units(int world) const { return world <= cards_ ? compute_units_ : compute_units_ / world; }

  /// These make the card the calling thread's. A card's queue is that of its first rank.
  Queue queue_of_card(int card);
  [[nodiscard]] Queue queue_of_rank(int rank) const;

  /// Null if there is no room. Leaves `card` selected.
  static Memory allocate(int card, size_t bytes);
  /// Pinned if that is asked for and can be had. Throws std::bad_alloc.
  static Memory allocate_on_host(size_t bytes, bool pinned);

  /// Starts unrelated memory traffic beside a world of one, which shifts the timing of its waves. `amount` is any
  /// number.
  void disturb(uint64_t amount);

  /// Of the calling thread, since this was last asked.
  static LaunchStatus launch_status();
  /// Waits for all ranks. After a symptom from here the device is of no more use to this process.
  [[nodiscard]] std::optional<Symptom> synchronize() const { return synchronize(world_ <= cards_ ? world_ : 1); }
  /// The same, for every card that has been used.
  [[nodiscard]] std::optional<Symptom> synchronize_all() const { return synchronize(cards_used_); }

 private:
  [[nodiscard]] std::optional<Symptom> synchronize(int cards) const;
  void add_streams(int ranks);

  int cards_ = 0;
  int first_ = 0;
  int cards_used_ = 1;
  int compute_units_;
  int64_t cache_bytes_;
  int world_ = 1;
  std::map<int, void*> card_streams_;
  std::vector<void*> shared_streams_;  // Of the ranks after the first, when they are all on one card.
  Memory noise_{nullptr, nullptr};
};

}  // namespace wavefuzz
