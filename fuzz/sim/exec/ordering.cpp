#include "fuzz/sim/exec/ordering.h"

#include <algorithm>
#include <utility>

namespace wavefuzz::sim {

uint32_t Clock::time(ActorId actor, Stage stage) const {
  const auto at = std::ranges::lower_bound(entries_, actor, {}, &Entry::actor);
  return at != entries_.end() && at->actor == actor ? at->times[stage] : 0;
}

void Clock::raise(ActorId actor, Stage stage, uint32_t time) {
  auto at = std::ranges::lower_bound(entries_, actor, {}, &Entry::actor);
  if (at == entries_.end() || at->actor != actor) at = entries_.insert(at, {actor, {}});
  at->times[stage] = std::max(at->times[stage], time);
}

void Clock::join(const Clock& other, Stage last) {
  const auto known = static_cast<ptrdiff_t>(entries_.size());
  ptrdiff_t at = 0;
  for (const Entry& entry : other.entries_) {
    if (at < known && entries_[at].actor < entry.actor) {
      const auto begin = entries_.begin();
      at = std::ranges::lower_bound(begin + at, begin + known, entry.actor, {}, &Entry::actor) - begin;
    }
    const bool found = at < known && entries_[at].actor == entry.actor;
    Entry& mine = found ? entries_[at++] : entries_.emplace_back(Entry{entry.actor, {}});
    for (int stage = 0; stage <= last; ++stage) mine.times[stage] = std::max(mine.times[stage], entry.times[stage]);
  }
  const auto added = entries_.begin() + known;
  if (known > 0 && added != entries_.end() && added->actor < added[-1].actor) {
    std::vector<Entry> merged(entries_.size());
    std::ranges::merge(entries_.begin(), added, added, entries_.end(), merged.begin(), {}, &Entry::actor,
                       &Entry::actor);
    entries_ = std::move(merged);
  }
}

void Clock::promote(Stage from, Stage to) {
  for (Entry& entry : entries_) entry.times[to] = std::max(entry.times[to], entry.times[from]);
}

void Clock::acquire(Scope scope) {
  if (scope >= Scope::kDevice) promote(kReleasedToDevice, kAcquiredOnDevice);
  if (scope == Scope::kSystem) promote(kReleasedToSystem, kAcquiredInSystem);
}

uint32_t Ordering::add(const Identity& identity) {
  identities_.push_back(identity);
  return static_cast<uint32_t>(identities_.size() - 1);
}

Gap Ordering::gap(const Moment& earlier, const Agent& later, Gap needed) const {
  if (earlier.identity == later.now.identity) return Gap::kNone;
  const Identity& first = identity(earlier);
  const Identity& second = identity(later.now);
  const bool neighbours = first.workgroup == second.workgroup;
  if (neighbours && earlier.barriers < later.now.barriers) return Gap::kNone;
  const Clock& clock = *later.clock;
  // A finished task has written its caches back.
  if (clock.time(first.stream, Clock::kOrdered) > first.task) return Gap::kNone;

  const auto reached = [&](Clock::Stage stage) {
    return clock.time(first.workgroup, stage) > earlier.barriers || clock.time(first.wave, stage) > earlier.time;
  };
  if (!reached(Clock::kOrdered)) return Gap::kOrder;
  // The waves of a workgroup share one cache.
  if (neighbours || needed == Gap::kOrder) return Gap::kNone;
  const bool local = first.device == second.device;
  if (!reached(local ? Clock::kReleasedToDevice : Clock::kReleasedToSystem)) return Gap::kRelease;
  if (needed == Gap::kRelease) return Gap::kNone;
  return reached(local ? Clock::kAcquiredOnDevice : Clock::kAcquiredInSystem) ? Gap::kNone : Gap::kAcquire;
}

void Ordering::stamp(Clock& clock, const Agent& agent, Clock::Stage stage) const {
  const Identity& self = identity(agent.now);
  if (agent.now.barriers > 0) clock.raise(self.workgroup, stage, agent.now.barriers);
  clock.raise(self.wave, stage, agent.now.time);
}

void Ordering::release(Agent& agent, Scope scope) const {
  if (scope < Scope::kDevice) return;
  ++agent.now.time;
  auto clock = std::make_shared<Clock>(*agent.clock);
  stamp(*clock, agent, Clock::kReleasedToDevice);
  if (scope == Scope::kSystem) {
    stamp(*clock, agent, Clock::kReleasedToSystem);
    // A release is cumulative: it also covers what reached this device's shared cache before it.
    clock->promote(Clock::kReleasedToDevice, Clock::kReleasedToSystem);
  }
  agent.clock = std::move(clock);
}

void Ordering::acquire(Agent& agent, Scope scope) {
  if (scope < Scope::kDevice) return;
  auto clock = std::make_shared<Clock>(*agent.clock);
  clock->acquire(scope);
  agent.clock = std::move(clock);
}

void Ordering::signal(Agent& agent, std::span<const uint64_t> addresses, bool adds) {
  ++agent.now.time;
  const auto own = std::make_shared<Clock>(*agent.clock);
  stamp(*own, agent, Clock::kOrdered);
  // Flags that are signalled together have mostly been so before, and go on sharing one clock.
  SharedClock replaced;
  SharedClock replacement;
  for (const uint64_t address : addresses) {
    SharedClock& flag = flags_[address];
    if (!adds || !flag || flag == own) {
      flag = own;
    } else if (flag == replaced || flag == replacement) {
      flag = replacement;
    } else {
      // Every clock is made non-const, so its only owner may change it in place.
      auto merged = flag.use_count() == 1 ? std::const_pointer_cast<Clock>(flag) : std::make_shared<Clock>(*flag);
      merged->join(*own);
      replaced = std::exchange(flag, replacement = std::move(merged));
    }
  }
}

void Ordering::observe(Agent& agent, std::span<const uint64_t> addresses) const {
  std::shared_ptr<Clock> clock;
  for (const uint64_t address : addresses) {
    const auto flag = flags_.find(address);
    if (flag == flags_.end() || flag->second == agent.last_observed) continue;
    agent.last_observed = flag->second;
    if (!clock) clock = std::make_shared<Clock>(*agent.clock);
    clock->join(*flag->second, Clock::kReleasedToSystem);
  }
  if (clock) agent.clock = std::move(clock);
}

}  // namespace wavefuzz::sim
