#include "fuzz/driver/worker/subject.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "fuzz/case/mutator.h"
#include "fuzz/device/inspector.h"

namespace wavefuzz {
namespace {

using link::Occasion;
using Owner = Parameter::Owner;

constexpr int64_t kMostComputeUnits = 4096;
/// From a tensor's first byte to its last, padding included.
constexpr double kMostSpanBytes = 0x1p36;

/// Beside a tensor itself stand its two images and, on the executor, its shadow.
double most_tensor_bytes() {
  static const double kBytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                               static_cast<double>(sysconf(_SC_PAGESIZE)) / (inspector() != nullptr ? 8 : 3);
  return kBytes;
}

}  // namespace

Subject::Subject(const Declared& declared, const Device& device, const std::vector<std::string>& settings)
    : declared(declared),
      device_(device),
      domain_(declared.clauses),
      op(make_op(declared.op, domain_)),
      contracts(read_contracts(domain_)),
      deterministic(domain_.allows("deterministic")) {
  Space& space = domain_.space;
  // Only state that outlives a call makes a second call differ from the first.
  calls_ =
      domain_.number("calls", declared.hook(Occasion::kPersistentWorkspace) != nullptr ? std::vector<int64_t>{1, 2, 3}
                                                                                       : std::vector<int64_t>{1});
  if (declared.hook(Occasion::kWorkspace) != nullptr && declared.hook(Occasion::kPersistentWorkspace) != nullptr) {
    throw bad_input("a target takes .workspace() or .persistent_workspace(), not both");
  }
  reuse_ = space.find("reuse");
  domain_.knobs();
  if (const Clause* clause = domain_.take(link::Verb::kSet, "tile")) {
    for (const std::string& knob : clause->words) {
      const auto index = space.find(knob);
      if (!index) throw bad_input(fmt::format(".tile() names '{}'; the choices are {}", knob, space.names()));
      tile_.push_back(*index);
    }
  }
  add_device_parameters();
  seed_ = domain_.seed("seed");
  domain_.finish(declared.op);
  for (const std::string& setting : settings) space.pin(setting);
  require_a_case(!settings.empty());
}

void Subject::add_device_parameters() {
  std::vector<Parameter>& parameters = domain_.space.parameters;
  const sim::Architecture* simulated = inspector() != nullptr ? &inspector()->architecture() : nullptr;
  whole_share_ = simulated == nullptr && domain_.take(link::Verb::kRange, "compute_units") == nullptr &&
                 domain_.take(link::Verb::kChoose, "compute_units") == nullptr;
  const std::vector<std::string> unexplored = domain_.unexplored;
  compute_units_ =
      simulated != nullptr
          ? domain_.size("compute_units", simulated->least_compute_units, simulated->compute_units, kMostComputeUnits)
          : domain_.size("compute_units", device_.compute_units(1), device_.compute_units(1), kMostComputeUnits);
  domain_.unexplored = unexplored;
  const Domain::Words rules{"default", "byte", "dword"};
  straddle_ = domain_.word("straddle", rules, rules, {"default"});
  schedule_ = domain_.seed("schedule");
  for (const size_t index : {compute_units_, straddle_, schedule_}) parameters[index].owner = Owner::kDevice;
  if (simulated != nullptr) return;
  parameters[straddle_].pin(0);
  if (const auto world = domain_.space.find("world")) {
    Parameter& parameter = parameters[*world];
    if (std::erase_if(parameter.values, [&](int64_t ranks) { return ranks > device_.most_ranks; }) > 0 ||
        parameter.high > device_.most_ranks) {
      domain_.leaves_out(fmt::format("more than {} ranks, which this device cannot run at once", device_.most_ranks));
    }
    parameter.high = std::min<int64_t>(parameter.high, device_.most_ranks);
    if (parameter.kind == Parameter::Kind::kChoice ? parameter.values.empty() : parameter.low > parameter.high) {
      throw cannot_check(
          fmt::format("the target needs more than the {} ranks that this device can run at once", device_.most_ranks));
    }
  }
}

void Subject::require_a_case(bool pinned) {
  Case simplest = space().simplest();
  if (admit(simplest)) return;
  const std::string first_objection = objection();
  Mutator mutator(space(), [&](Case& values) { return admit(values); }, 1);
  for (int attempt = 0; attempt < 500; ++attempt) {
    if (mutator.draw()) return;
  }
  throw bad_input(fmt::format(
      "the target's domain is empty{}: no case was admitted in 100,000 tries, and the simplest is not because {}",
      pinned ? " under these --set values" : "", first_objection));
}

std::optional<uint64_t> Subject::admit(Case& values) {
  // The mutator has most often just had this case admitted.
  if (objection_ != Objection::kNone || values != in_hand_.values) objection_ = examine(values, in_hand_);
  return objection_ == Objection::kNone ? std::optional(in_hand_.work) : std::nullopt;
}

std::optional<uint64_t> Subject::admit(Case& values, Instance& instance) const {
  if (values.size() != space().size() || examine(values, instance) != Objection::kNone) return std::nullopt;
  return instance.work;
}

std::optional<size_t> Subject::outsider(const Case& values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    if (space()[i].owner != Owner::kDevice && !space()[i].contains(values[i])) return i;
  }
  return std::nullopt;
}

Subject::Objection Subject::examine(Case& values, Instance& instance) const {
  Layout& layout = instance.layout;
  layout.tensors.clear();
  layout.world = 1;
  layout.products = 0;
  instance.values = values;
  if (outsider(values)) return Objection::kRange;
  if (!op->lay_out(values, layout)) return Objection::kShape;
  const int64_t share = inspector() != nullptr ? kMostComputeUnits : device_.compute_units(layout.world);
  values[compute_units_] = whole_share_ ? share : std::clamp<int64_t>(values[compute_units_], 1, share);
  const bool changed = values != instance.values;
  instance.values = values;
  if (changed && outsider(values)) return Objection::kRange;
  if (inspector() == nullptr && !whole_share_ && !space()[compute_units_].contains(values[compute_units_]))
    return Objection::kComputeUnits;
  instance.seed = values[seed_];
  instance.calls = static_cast<int>(values[calls_]);
  instance.compute_units = static_cast<int>(values[compute_units_]);
  instance.schedule = values[schedule_];
  instance.reuses_input = reuse_ && values[*reuse_] != 0;
  instance.repeats = instance.seed % (deterministic ? 2 : 16) == 0;
  if (const Objection objection = ask_hooks(instance); objection != Objection::kNone) return objection;

  double elements = 0;
  double bytes = 0;
  for (const TensorSpec& tensor : layout.tensors) {
    const double element_bytes = format(tensor.dtype).bits / 8.0;
    const auto rows = static_cast<double>(tensor.rows);
    if ((rows - 1) * static_cast<double>(tensor.stride) * element_bytes > kMostSpanBytes) return Objection::kMemory;
    bytes += rows * static_cast<double>(tensor.columns) * element_bytes;
    // A row takes about as long as this many elements do, and one on pages of its own far longer.
    const double row_cost = tensor.stride - tensor.columns > 4096 ? 2048 : 128;
    if (tensor.is_generated() || tensor.is_judged())
      elements += rows * (static_cast<double>(tensor.columns) + row_cost);
  }
  if (bytes > most_tensor_bytes()) return Objection::kMemory;
  // Each rank has a thread, hears from every other, and may fill its compute units.
  const double fleet = (layout.world - 1) * (1024 + 64.0 * layout.world + 32.0 * instance.compute_units);
  instance.work =
      static_cast<uint64_t>((elements / 2 + fleet + static_cast<double>(layout.products) / 32) * instance.calls);
  return Objection::kNone;
}

Subject::Objection Subject::ask_hooks(Instance& instance) const {
  const auto ask = [&](const link::Hook& hook, int rank) {
    const std::scoped_lock lock(hook_mutex);
    return hook(RankCall(*this, instance, rank));
  };
  const auto [first, last] = declared.hooks.equal_range(Occasion::kWhere);
  if (std::any_of(first, last, [&](const auto& hook) { return ask(hook.second, 0) == 0; })) return Objection::kWhere;
  for (const auto& [occasion, role] : {std::pair(Occasion::kWorkspace, Role::kScratch),
                                       std::pair(Occasion::kPersistentWorkspace, Role::kPersistent)}) {
    const link::Hook* size = declared.hook(occasion);
    for (int rank = 0; size != nullptr && rank < instance.layout.world; ++rank) {
      const int64_t bytes = ask(*size, rank);
      if (bytes < 0) return Objection::kMemory;
      if (bytes > 0) instance.layout.tensors.push_back({"workspace", role, DType::kByte, 1, bytes, rank});
    }
  }
  return Objection::kNone;
}

std::string Subject::objection() const {
  switch (objection_) {
    case Objection::kShape: return "its sizes or strides do not fit its group, packing, world or row_stride";
    case Objection::kWhere: return "a .where() clause rejects it";
    case Objection::kMemory:
      return fmt::format("its tensors would hold more than {:.1f} GiB, or one would span more than 64 GiB",
                         most_tensor_bytes() / 0x1p30);
    case Objection::kComputeUnits:
      return fmt::format(
          "compute_units would be {} for each of its {} ranks on this device, where the target admits {}",
          values()[compute_units_], layout().world, space()[compute_units_].describe());
    case Objection::kNone:
    case Objection::kRange: break;
  }
  const size_t index = outsider(values()).value_or(0);
  const Parameter& parameter = space()[index];
  return fmt::format("{} is {}, where the target admits {}", parameter.name, parameter.text(values()[index]),
                     parameter.describe());
}

int Subject::most_world() const {
  const auto index = space().find("world");
  if (!index) return 1;
  const Parameter& world = space()[*index];
  return static_cast<int>(world.kind == Parameter::Kind::kChoice ? std::ranges::max(world.values) : world.high);
}

Opened Subject::describe() const {
  Opened opened{declared.op, space()};
  if (!domain_.unexplored.empty())
    opened.notes.push_back(fmt::format("not explored: {}", fmt::join(domain_.unexplored, "; ")));
  if (contracts.relative_tolerance > 0 || contracts.absolute_tolerance > 0) {
    opened.notes.push_back(fmt::format("judged with the target's own tolerance: relative {}, absolute {}",
                                       contracts.relative_tolerance, contracts.absolute_tolerance));
  }
  return opened;
}

std::array<int64_t, 2> Subject::tile() const {
  return tile_.empty() ? std::array<int64_t, 2>{} : std::array{values()[tile_[0]], values()[tile_[1]]};
}

sim::Conditions Subject::conditions() const {
  sim::Conditions conditions{static_cast<uint64_t>(values()[schedule_]), static_cast<int>(values()[compute_units_])};
  if (values()[straddle_] != 0) conditions.straddle = static_cast<sim::StraddleRule>(values()[straddle_] - 1);
  // Enough for one wave to do the whole case by itself, an element or a product at a time.
  conditions.wave_budget = 1'000'000 + 256 * in_hand_.work;
  return conditions;
}

double Subject::allowed_seconds(uint64_t work) {
  return 10 + static_cast<double>(work) * (inspector() != nullptr ? 1e-5 : 2e-9);
}

RankCall::RankCall(const Subject& subject, const Instance& instance, int own_rank, std::span<const Mirror> mirrors,
                   void* own_stream)
    : subject_(subject), instance_(instance), mirrors_(mirrors) {
  stream = own_stream;
  rank = own_rank;
  world = instance.layout.world;
  compute_units = instance.compute_units;
}

double RankCall::scalar(const char* name) const {
  const auto& scalars = instance_.layout.scalars;
  const auto found =
      std::ranges::find(scalars, std::string_view(name), [](const auto& scalar) { return scalar.first; });
  if (found == scalars.end()) link::fail_lookup("size or scalar", name);
  return found->second;
}

int RankCall::knob(const char* name) const {
  std::vector<std::string_view> knobs;
  const Space& space = subject_.space();
  for (size_t i = 0; i < space.size(); ++i) {
    if (space[i].owner == Owner::kKnob && space[i].name == name) return static_cast<int>(instance_.values[i]);
  }
  for (const Parameter& parameter : space.parameters) {
    if (parameter.owner == Owner::kKnob) knobs.push_back(parameter.name);
  }
  throw bad_input(fmt::format("the target asks for the knob '{}', but declares {}", name,
                              knobs.empty() ? "none" : fmt::to_string(fmt::join(knobs, ", "))));
}

Tensor RankCall::tensor(const char* name, int of_rank) const {
  const std::vector<TensorSpec>& tensors = instance_.layout.tensors;
  // Launchers walk the ranks in order, so the search starts where the last one ended.
  for (size_t tried = 0; tried < tensors.size(); ++tried, ++cursor_) {
    if (cursor_ >= tensors.size()) cursor_ = 0;
    const TensorSpec& spec = tensors[cursor_];
    if (spec.rank == of_rank && std::strcmp(spec.name, name) == 0)
      return view_of(spec, mirrors_.empty() ? nullptr : mirrors_[cursor_].address);
  }
  return {};
}

}  // namespace wavefuzz
