#include "fuzz/sim/exec/ordering.h"

#include <algorithm>
#include <utility>

namespace wavefuzz::sim {

uint32_t Clock::time(ActorId actor, Stage stage) const {
  const auto at = std::ranges::lower_bound(entries_, actor, {}, &Entry::actor);
  return at != entries_.end() && at->actor() == actor ? at->words[stage] : 0;
}

void Clock::raise(ActorId actor, Stage stage, uint32_t time) {
  auto at = std::ranges::lower_bound(entries_, actor, {}, &Entry::actor);
  if (at == entries_.end() || at->actor() != actor)
    at = entries_.insert(at, {{0, 0, 0, 0, 0, 0, static_cast<uint32_t>(actor), static_cast<uint32_t>(actor >> 32)}});
  if (at->words[stage] < time) at->words[stage] = time;
}

void Clock::join(const Clock& other, Stage last) {
  const Times stages{0, 1, 2, 3, 4, 5, 0, 0};
  const auto taken = [&](const Entry& entry) { return stages <= uint32_t{last} ? entry.words : Times(0); };
  size_t added = 0;
  auto mine = entries_.begin();
  for (const Entry& entry : other.entries_) {
    const auto is_behind = [&] { return mine != entries_.end() && mine->actor() < entry.actor(); };
    if (is_behind()) ++mine;
    if (is_behind()) mine = std::ranges::lower_bound(mine, entries_.end(), entry.actor(), {}, &Entry::actor);
    if (mine == entries_.end() || mine->actor() != entry.actor()) {
      ++added;
    } else {
      mine->words = __builtin_elementwise_max(mine->words, taken(entry));
      ++mine;
    }
  }
  // The new actors are merged in from the back.
  size_t from = entries_.size();
  entries_.resize(from + added);
  for (auto theirs = other.entries_.rbegin(); added > 0; ++theirs) {
    for (; from > 0 && entries_[from - 1].actor() > theirs->actor(); --from)
      entries_[from - 1 + added] = entries_[from - 1];
    if (from == 0 || entries_[from - 1].actor() != theirs->actor()) entries_[from + --added] = {taken(*theirs)};
  }
}

void Clock::promote(Stage from, Stage to) {
  Times is_target = 0;
  is_target[to] = ~0U;
  for (Entry& entry : entries_) {
    const Times source = reinterpret_cast<const uint32_t*>(&entry.words)[from];
    entry.words = __builtin_elementwise_max(entry.words, source & is_target);
  }
}

bool Clock::can_acquire(Scope scope) const {
  return scope >= Scope::kDevice && std::ranges::any_of(entries_, [&](const Entry& entry) {
           return entry.words[kAcquiredOnDevice] < entry.words[kReleasedToDevice] ||
                  (scope == Scope::kSystem && entry.words[kAcquiredInSystem] < entry.words[kReleasedToSystem]);
         });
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

Clock& Ordering::own_clock(Agent& agent) {
  if (agent.clock.use_count() > 1) agent.clock = std::make_shared<Clock>(*agent.clock);
  // Every clock is made non-const, so its only owner may change it in place.
  return const_cast<Clock&>(*agent.clock);
}

void Ordering::stamp(Clock& clock, const Agent& agent, Clock::Stage stage) const {
  const Identity& self = identity(agent.now);
  if (agent.now.barriers > 0) clock.raise(self.workgroup, stage, agent.now.barriers);
  clock.raise(self.wave, stage, agent.now.time);
}

void Ordering::release(Agent& agent, Scope scope) const {
  if (scope < Scope::kDevice) return;
  ++agent.now.time;
  Clock& clock = own_clock(agent);
  stamp(clock, agent, Clock::kReleasedToDevice);
  if (scope == Scope::kSystem) {
    stamp(clock, agent, Clock::kReleasedToSystem);
    // A release is cumulative: it also covers what reached this device's shared cache before it.
    clock.promote(Clock::kReleasedToDevice, Clock::kReleasedToSystem);
  }
}

void Ordering::acquire(Agent& agent, Scope scope) {
  if (agent.clock->can_acquire(scope)) own_clock(agent).acquire(scope);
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
      auto merged = flag.use_count() == 1 ? std::const_pointer_cast<Clock>(flag) : std::make_shared<Clock>(*flag);
      merged->join(*own);
      replaced = std::exchange(flag, replacement = std::move(merged));
    }
  }
}

void Ordering::observe(Agent& agent, std::span<const uint64_t> addresses) const {
  for (const uint64_t address : addresses) {
    const auto flag = flags_.find(address);
    if (flag == flags_.end() || flag->second == agent.last_observed) continue;
    agent.last_observed = flag->second;
    own_clock(agent).join(*flag->second, Clock::kReleasedToSystem);
  }
}

}  // namespace wavefuzz::sim
