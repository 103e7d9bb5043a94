// Happens-before between waves, workgroups, streams and devices.
//
// Order is cheap to establish: a barrier, a stream, or any flag that is atomic or volatile. It is enough for a read
// before a later write, and for data that bypasses the caches. A plain store is visible to another workgroup only once
// it was released and acquired at a wide enough scope, so a clock keeps those stages apart for each actor.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "fuzz/sim/exec/program.h"

namespace wavefuzz::sim {

/// A wave, a workgroup or a stream. Never reused.
using ActorId = uint64_t;

/// For each actor, the time below which its accesses have reached each stage, as far as the clock's owner knows.
class Clock {
 public:
  enum Stage : uint8_t {
    kOrdered,
    kReleasedToDevice,
    kReleasedToSystem,
    kAcquiredOnDevice,
    kAcquiredInSystem,
    kStages
  };

  [[nodiscard]] uint32_t time(ActorId actor, Stage stage) const;
  void raise(ActorId actor, Stage stage, uint32_t time);
  /// Takes in `other`'s stages up to and including `last`.
  void join(const Clock& other, Stage last = kAcquiredInSystem);
  /// Raises stage `to` of every actor to its stage `from`.
  void promote(Stage from, Stage to);
  void acquire(Scope scope);
  /// Whether `acquire` would change anything.
  [[nodiscard]] bool can_acquire(Scope scope) const;

 private:
  using Times [[clang::ext_vector_type(8)]] = uint32_t;
  /// The first `kStages` are times, and the last two the actor. So the maximum of two for one actor is their join.
  struct Entry {
    Times words;
    [[nodiscard]] ActorId actor() const { return (ActorId{words[7]} << 32) | words[6]; }
  };
  std::vector<Entry> entries_;  // Sorted by actor.
};

using SharedClock = std::shared_ptr<const Clock>;

/// Who made an access: a wave, or a copy or fill on a stream.
struct Identity {
  ActorId wave;
  ActorId workgroup;
  ActorId stream;
  uint32_t task;  ///< The position in its stream.
  int device;
  const Program* program;  ///< Null for a copy or fill.
  std::array<uint32_t, 3> workgroup_id;
  uint32_t first_thread;
};

/// A point in the life of an `Identity`.
struct Moment {
  uint32_t identity = 0;
  uint32_t time = 0;      ///< Advances whenever the wave signals or releases.
  uint32_t barriers = 0;  ///< That its workgroup had passed.

  bool operator==(const Moment&) const = default;
};

struct Agent {
  Moment now;
  SharedClock clock;
  SharedClock last_observed{};  ///< A wave that polls meets the same one again and again.
};

/// What stands between an earlier access and a later one.
enum class Gap : uint8_t { kNone, kOrder, kRelease, kAcquire };

class Ordering {
 public:
  ActorId new_actor() { return ++actors_; }
  uint32_t add(const Identity& identity);
  [[nodiscard]] const Identity& identity(const Moment& moment) const { return identities_[moment.identity]; }
  [[nodiscard]] size_t identities() const { return identities_.size(); }

  /// The first thing missing, where `needed` is the last that counts.
  [[nodiscard]] Gap gap(const Moment& earlier, const Agent& later, Gap needed) const;

  void release(Agent& agent, Scope scope) const;
  static void acquire(Agent& agent, Scope scope);

  /// Passes what `agent` knows to the flags at `addresses`. A read-modify-write adds to what a flag carries; a store
  /// replaces it.
  void signal(Agent& agent, std::span<const uint64_t> addresses, bool adds);
  /// Takes in what the flags at `addresses` carry.
  void observe(Agent& agent, std::span<const uint64_t> addresses) const;

  /// Everything so far is ordered before everything to come.
  void forget_flags() { flags_.clear(); }
  void forget_identities() { identities_.clear(); }

 private:
  /// The agent's clock, which it then shares with nobody.
  static Clock& own_clock(Agent& agent);
  void stamp(Clock& clock, const Agent& agent, Clock::Stage stage) const;

  ActorId actors_ = 0;
  std::vector<Identity> identities_;
  std::unordered_map<uint64_t, SharedClock> flags_;
};

}  // namespace wavefuzz::sim
