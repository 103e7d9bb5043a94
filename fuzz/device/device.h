// The cards that ranks run on. Written against the HIP API, and built once for each of its implementations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reports/finding.h"

namespace wavefuzz {

/// Frees device memory.
struct DeviceFree {
  void operator()(std::byte* memory) const;
};
using DeviceMemory = std::unique_ptr<std::byte, DeviceFree>;

/// Functions throw "cannot check" if the runtime fails them.
class Device {
 public:
  Device();

  std::string architecture;  ///< As the compiler spells it.
  int most_ranks;

  /// Gives each rank a card of its own if there are enough, and otherwise a stream on the first.
  void set_world(int world);
  [[nodiscard]] int card(int rank) const { return separate_ ? rank : 0; }
  [[nodiscard]] void* stream(int rank) const { return streams_[separate_ ? 1 : 0][rank]; }
  /// Each rank's share, in a world of this size.
  [[nodiscard]] int compute_units(int world) const { return world <= cards_ ? compute_units_ : compute_units_ / world; }
  /// Makes the rank's card the calling thread's.
  void select(int rank) const;

  /// Null if there is no room. Leaves `card` selected.
  static DeviceMemory allocate(int card, size_t bytes);
  static void upload(std::byte* to, const std::byte* from, size_t bytes);
  static void download(std::byte* to, const std::byte* from, size_t bytes);
  static void fill(std::byte* to, uint8_t value, size_t bytes);
  void fill_after_work(int rank, std::byte* to, uint8_t value, size_t bytes) const;

  /// A failed launch on the calling thread since this was last asked.
  static std::optional<Symptom> launch_error();
  /// Waits for all ranks. After a symptom from here the device is of no more use to this process.
  [[nodiscard]] std::optional<Symptom> synchronize() const;

 private:
  int cards_ = 0;
  int compute_units_;
  int world_ = 1;
  bool separate_ = true;
  std::array<std::vector<void*>, 2> streams_;
};

}  // namespace wavefuzz
