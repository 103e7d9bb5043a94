#include "fuzz/sim/exec/context.h"

#include <fmt/core.h>

#include <utility>

namespace wavefuzz::sim {

void Context::report(FaultKind kind, const Site& site, std::string message) {
  outcome.faults.push_back({kind, site, std::move(message)});
}

Outcome Context::take_outcome() {
  reported_.clear();
  return std::exchange(outcome, {});
}

void Context::forget() {
  history.forget();
  ordering.forget_identities();
  if (!history.half_spent()) return;
  heap.age();
  history.restart();
}

const Site& Context::site(const Record& record) const {
  static const Site kHost{"", "copy or fill", {}};
  const Program* program = ordering.identity(record.moment).program;
  return program != nullptr ? program->sites[record.site] : kHost;
}

std::string Context::who(const Moment& moment, uint32_t lane) const {
  const Identity& self = ordering.identity(moment);
  const std::string device = self.device != 0 ? fmt::format(" on device {}", self.device) : "";
  if (self.program == nullptr) return "a copy or fill" + device;
  const auto [x, y, z] = self.workgroup_id;
  const std::string workgroup = y == 0 && z == 0 ? std::to_string(x) : fmt::format("({}, {}, {})", x, y, z);
  return fmt::format("thread {} of workgroup {}{}", self.first_thread + lane, workgroup, device);
}

void report_dependence(Wave& wave, uint32_t site, uint32_t lane, const std::string& use) {
  const Origin& origin = wave.origin;
  // While a row is isolated, the other rows' own work depends on them, rightly.
  if (origin.site == nullptr || !wave.context.is_new(origin.kind, *origin.site)) return;
  wave.context.report(origin.kind, *origin.site,
                      fmt::format("{}, and the value decides {} in {} at {}", origin.what, use,
                                  wave.context.who(wave.agent.now, lane), wave.program.sites[site].location));
}

}  // namespace wavefuzz::sim
