#include "fuzz/sim/exec/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "fuzz/sim/exec/race.h"

namespace wavefuzz::sim {
namespace {

constexpr uint64_t kWholeUnit = 1 << 20;
constexpr int64_t kLongSlice = 4096;
constexpr uint32_t kMostComparisons = 256;
// A wait with a bound of its own gets this long, with nothing else moving, to give up by itself.
constexpr uint64_t kPatientPolls = 20000;
constexpr uint64_t kPatientRounds = 256;

bool has_news(const Wave* wave) {
  return std::memcmp(wave->polled.region->data + wave->polled.offset, &wave->polled.value, wave->polled.bytes) != 0;
}

Wave& take(std::vector<Wave*>& waves, size_t index) {
  Wave* wave = waves[index];
  waves[index] = waves.back();
  waves.pop_back();
  return *wave;
}

}  // namespace

uint32_t Dispatcher::occupancy(const Architecture& architecture, uint32_t waves, uint64_t shared_bytes) {
  const uint64_t by_memory = architecture.shared_per_unit / std::max<uint64_t>(shared_bytes, 1);
  return static_cast<uint32_t>(std::min<uint64_t>(architecture.waves_per_unit / waves, by_memory));
}

void Dispatcher::reseed(uint64_t schedule) {
  random_ = schedule;
  burst_ = 1 + random(6);
  slice_ = random(4) == 3 ? static_cast<int64_t>(2 + random(30)) : kLongSlice;
}

uint64_t Dispatcher::random(uint64_t bound) {
  if (random_ == 0) return 0;
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  return ((random_ >> 32) * bound) >> 32;
}

uint64_t Dispatcher::footprint(const Launch& launch) const {
  return kWholeUnit / occupancy(*context_.architecture, launch.waves(), launch.shared_bytes());
}

bool Dispatcher::admit() {
  const size_t from = random(launches_.size());
  for (size_t i = 0; i < launches_.size(); ++i) {
    Launch& launch = *launches_[(from + i) % launches_.size()];
    uint64_t& load = load_[launch.identity.device];
    if (launch.started == launch.workgroups() || load + footprint(launch) > context_.compute_units() * kWholeUnit)
      continue;
    load += footprint(launch);
    start_workgroup(launch);
    return true;
  }
  return false;
}

void Dispatcher::start_workgroup(Launch& launch) {
  const Program& program = launch.program;
  std::vector<Workgroup*>& spare = spare_[&program];
  if (spare.empty()) {
    auto fresh = std::make_unique<Workgroup>(program, context_);
    spare.push_back(fresh.get());
    workgroups_.emplace(spare.back(), std::move(fresh));
  }
  Workgroup& workgroup = *spare.back();
  spare.pop_back();

  const uint64_t number = launch.started++;
  const uint64_t plane = number / launch.grid[0];
  workgroup.launch = &launch;
  workgroup.id = {static_cast<uint32_t>(number % launch.grid[0]), static_cast<uint32_t>(plane % launch.grid[1]),
                  static_cast<uint32_t>(plane / launch.grid[1])};
  workgroup.wave_count = workgroup.running = launch.waves();
  workgroup.at_barrier = 0;
  workgroup.crossed_barriers.reset();
  workgroup.shared.resize_first(launch.dynamic_shared_bytes);
  workgroup.shared.reset();
  while (workgroup.waves.size() < workgroup.wave_count)
    workgroup.waves.push_back(std::make_unique<Wave>(program, workgroup, context_));

  Identity identity = launch.identity;
  identity.workgroup = context_.ordering.new_actor();
  identity.workgroup_id = workgroup.id;
  for (uint32_t index = workgroup.wave_count; index-- > 0;) {
    Wave& wave = *workgroup.waves[index];
    identity.wave = context_.ordering.new_actor();
    identity.first_thread = index * program.wave_size;
    wave.exec = ~0ULL >> (64 - std::min<uint32_t>(program.wave_size, launch.threads() - identity.first_thread));
    wave.launch_number = launch.number;
    wave.next = wave.start_of(0);
    wave.parked.clear();
    wave.state = Wave::State::kRunning;
    wave.index = index;
    wave.blocks_run = 0;
    // The first wave's operands stand for all.
    wave.comparisons_left = number == 0 && index == 0 && context_.feedback.compared != nullptr ? kMostComparisons : 0;
    wave.has_stored = false;
    wave.racing_reads.clear();
    wave.agent = {{context_.ordering.add(identity), 0, 0}, launch.start_clock};
    wave.privates.reset();
    wave.twinned = false;
    wave.origin.site = nullptr;
    wave.polls = {};
    wave.settings = {};
    runnable_.push_back(&wave);
  }
}

Launch* Dispatcher::run() {
  idle_polls_ = idle_rounds_ = 0;
  while (true) {
    if (runnable_.empty()) {
      for (uint64_t i = 0; i < burst_ && admit(); ++i) {
      }
      if (runnable_.empty() && !wake_pollers()) return nullptr;
    } else if (!polling_.empty() && random_ != 0) {
      const size_t index = random(polling_.size());
      if (has_news(polling_[index])) runnable_.push_back(&take(polling_, index));
    }
    if (Launch* finished = step(take(runnable_, runnable_.size() - 1 - random(runnable_.size())))) return finished;
  }
}

bool Dispatcher::wake_pollers() {
  const auto woken = std::ranges::partition(polling_, std::not_fn(has_news));
  if (!woken.empty()) {
    runnable_.assign(woken.begin(), woken.end());
    polling_.erase(woken.begin(), woken.end());
    return true;
  }
  // Only one lane's flag is watched, so the others get their turn here.
  if (std::exchange(idle_changes_, context_.changes) != context_.changes) idle_polls_ = idle_rounds_ = 0;
  idle_polls_ += polling_.size();
  if (polling_.empty() || (++idle_rounds_ > kPatientRounds && idle_polls_ > kPatientPolls)) return false;
  runnable_.swap(polling_);
  return true;
}

Launch* Dispatcher::step(Wave& wave) {
  wave.state = Wave::State::kRunning;
  wave.slice = slice_;
  const uint64_t earlier_blocks = wave.blocks_run;
  context_.ticks += slice_ + 1;
  sim::run(wave);
  context_.ticks -= wave.slice;
  wave.blocks_run += slice_ - wave.slice;
  Workgroup& workgroup = wave.workgroup;
  if (wave.blocks_run > context_.conditions.wave_budget) {
    context_.report(FaultKind::kTimeout, wave.program.sites[0],
                    fmt::format("{} is still running after {} basic blocks, at {}",
                                context_.who(wave.agent.now, std::countr_zero(wave.exec)),
                                context_.conditions.wave_budget, wave.program.sites[wave.last_site].location));
    throw Abort{};
  }
  switch (wave.state) {
    case Wave::State::kRunning:
      // It may be spinning in a way that does not show as a poll, so everything else must get a turn.
      runnable_.insert(runnable_.begin(), &wave);
      if (wave.slice <= 0 && wave.blocks_run % (64 * kLongSlice) < wave.blocks_run - earlier_blocks) {
        admit();
        runnable_.insert(runnable_.end(), polling_.begin(), polling_.end());
        polling_.clear();
      }
      return nullptr;
    case Wave::State::kPolling: polling_.push_back(&wave); return nullptr;
    case Wave::State::kAtBarrier: ++workgroup.at_barrier; break;
    case Wave::State::kDone:
      ++context_.changes;
      // Waves that share a clock hold it until the last of them ends.
      if (wave.agent.clock.use_count() == 1) workgroup.launch->end_clock.join(*wave.agent.clock);
      wave.agent.clock.reset();
      if (--workgroup.running == 0) return retire(workgroup);
      break;
  }
  if (workgroup.at_barrier == workgroup.running) release_barrier(workgroup);
  return nullptr;
}

void Dispatcher::release_barrier(Workgroup& workgroup) {
  const std::span waves(workgroup.waves.data(), workgroup.wave_count);
  const std::vector<Site>& sites = workgroup.program.sites;
  const Wave* first = nullptr;
  std::shared_ptr<Clock> joined;
  for (const auto& wave : waves) {
    if (wave->state != Wave::State::kAtBarrier) continue;
    if (first == nullptr) first = wave.get();
    if (wave->last_site != first->last_site && !workgroup.crossed_barriers &&
        sites[wave->last_site].key != sites[first->last_site].key) {
      workgroup.crossed_barriers = {std::min(first->last_site, wave->last_site),
                                    std::max(first->last_site, wave->last_site)};
    }
    if (wave->agent.clock == first->agent.clock) continue;
    if (!joined) joined = std::make_shared<Clock>(*first->agent.clock);
    joined->join(*wave->agent.clock);
  }
  for (const auto& wave : waves) {
    if (wave->state != Wave::State::kAtBarrier) continue;
    ++wave->agent.now.barriers;
    if (joined) wave->agent.clock = joined;
    wave->state = Wave::State::kRunning;
    runnable_.push_back(wave.get());
  }
  workgroup.at_barrier = 0;
  workgroup.history.forget();
  for (Region& region : workgroup.shared.regions()) region.pass_barrier();
}

Launch* Dispatcher::retire(Workgroup& workgroup) {
  Launch& launch = *workgroup.launch;
  for (const auto& wave : std::span(workgroup.waves).first(workgroup.wave_count)) {
    if (!wave->has_stored) continue;
    for (const auto& [site, report] : wave->racing_reads) report();
  }
  workgroup.launch = nullptr;
  spare_[&workgroup.program].push_back(&workgroup);
  load_[launch.identity.device] -= footprint(launch);
  if (++launch.finished < launch.workgroups()) return nullptr;
  report_collisions(context_, launch);
  std::erase(launches_, &launch);
  return &launch;
}

void Dispatcher::report_deadlock() {
  if (polling_.empty()) return;
  constexpr size_t kListed = 3;
  std::ranges::sort(polling_, {}, [&](const Wave* wave) {
    const Identity& self = context_.ordering.identity(wave->agent.now);
    return std::tuple(wave->last_site, self.device, self.workgroup);
  });
  std::string message;
  for (const Wave* wave : std::span(polling_).first(std::min(kListed, polling_.size()))) {
    message += fmt::format("{}{} waits on {}, which stays {}", message.empty() ? "" : "; ",
                           context_.who(wave->agent.now, wave->polled.lane),
                           wave->polled.region->place(static_cast<int64_t>(wave->polled.offset)), wave->polled.value);
  }
  if (polling_.size() > kListed) message += fmt::format("; {} more waves wait", polling_.size() - kListed);
  const auto crowded =
      std::ranges::find_if(launches_, [](const Launch* launch) { return launch->started < launch->workgroups(); });
  if (crowded != launches_.end()) {
    const Launch& launch = **crowded;
    message += fmt::format(
        ". Only {} of the {} workgroups have started: the others do not fit on {} compute units while these wait",
        launch.started, launch.workgroups(), context_.compute_units());
  }
  context_.report(FaultKind::kDeadlock, polling_[0]->program.sites[polling_[0]->last_site], message);
}

void Dispatcher::abandon() {
  for (Launch* launch : launches_) report_collisions(context_, *launch);
  for (const auto& [key, workgroup] : workgroups_) {
    if (std::exchange(workgroup->launch, nullptr) != nullptr) spare_[&workgroup->program].push_back(workgroup.get());
  }
  launches_.clear();
  runnable_.clear();
  polling_.clear();
  load_ = {};
}

}  // namespace wavefuzz::sim
