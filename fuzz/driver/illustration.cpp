#include "fuzz/driver/illustration.h"

#include <cmath>
#include <set>

#include "fuzz/driver/capture.h"
#include "fuzz/driver/interruption.h"
#include "reports/files.h"
#include "reports/saved.h"

namespace wavefuzz {
namespace {

using Clock = std::chrono::steady_clock;

/// The sizes that are most worth varying: first those that the finding's conditions name.
std::vector<size_t> telling_sizes(const Space& space, const std::string& conditions) {
  std::vector<size_t> sizes;
  for (size_t i = 0; i < space.size(); ++i) {
    const Parameter& parameter = space[i];
    const bool is_size = parameter.kind == Parameter::Kind::kSize && parameter.owner == Parameter::Owner::kOp;
    if (!parameter.fixed() && (is_size || parameter.name == "world")) sizes.push_back(i);
  }
  const auto breadth = [&](size_t i) { return std::pair(space[i].name == "world" ? 0 : space[i].high, i); };
  std::ranges::sort(sizes, std::greater(), [&](size_t i) {
    return std::pair((" " + conditions).find(" " + space[i].name + " ") != std::string::npos, breadth(i));
  });
  sizes.resize(std::min<size_t>(sizes.size(), 2));
  // The one with more values goes across.
  std::ranges::sort(sizes, std::greater(), breadth);
  return sizes;
}

/// The values next to `own`, the lowest, and those at powers of two; of these the `most` nearest.
ShapeMap::Axis axis_around(const Parameter& parameter, int64_t own, size_t most) {
  std::set<int64_t> all(parameter.values.begin(), parameter.values.end());
  for (int64_t step = 0; step <= 8; ++step)
    all.insert({parameter.low + step * parameter.multiple, own + (step - 4) * parameter.multiple});
  for (int64_t power = 16; power <= 4096; power *= 2)
    all.insert({power - parameter.multiple, power, power + parameter.multiple});
  ShapeMap::Axis axis{parameter.name};
  std::ranges::copy_if(all, std::back_inserter(axis.values), [&](int64_t value) { return parameter.contains(value); });
  std::ranges::sort(axis.values, {}, [&](int64_t value) { return std::abs(std::log1p(value) - std::log1p(own)); });
  axis.values.resize(std::min(axis.values.size(), most));
  std::ranges::sort(axis.values);
  return axis;
}

char try_shape(Examiner& examiner, const Case& values, std::span<const size_t> varied, const std::string& key) {
  const Verdict verdict = examiner.run({values});
  const auto is_kept = [&](size_t i) { return verdict.values[i] == values[i]; };
  if (verdict.state != Verdict::State::kChecked || !std::ranges::all_of(varied, is_kept)) return ShapeMap::kUntried;
  if (std::ranges::count(verdict.symptoms, key, &Symptom::key) > 0) return ShapeMap::kFails;
  if (std::ranges::any_of(verdict.symptoms, may_be_the_machine)) return ShapeMap::kUntried;
  return verdict.symptoms.empty() ? ShapeMap::kPasses : ShapeMap::kFailsOtherwise;
}

/// Works outwards from the finding's own case, for as long as there is time.
void map_shapes(Finding& finding, Examiner& examiner, const Space& space, const Case& own) {
  const std::vector<size_t> sizes = telling_sizes(space, finding.conditions);
  if (sizes.empty()) return;
  ShapeMap& map = finding.exhibits.shapes;
  map.across = axis_around(space[sizes[0]], own[sizes[0]], 24);
  if (sizes.size() > 1) map.down = axis_around(space[sizes[1]], own[sizes[1]], 10);
  map.cells.assign(std::max<size_t>(map.down.values.size(), 1),
                   std::string(map.across.values.size(), ShapeMap::kUntried));
  const auto steps = [&](const ShapeMap::Axis& axis, size_t at, size_t parameter) {
    return std::abs(std::ranges::find(axis.values, own[parameter]) - axis.values.begin() - static_cast<int64_t>(at));
  };
  std::set<std::tuple<int64_t, size_t, size_t>> order;
  for (size_t row = 0; row < map.cells.size(); ++row) {
    for (size_t column = 0; column < map.across.values.size(); ++column)
      order.emplace(std::max(steps(map.down, row, sizes.back()), steps(map.across, column, sizes[0])), row, column);
  }
  const auto deadline = Clock::now() + std::chrono::seconds(2);
  for (const auto& [distance, row, column] : order) {
    if (interrupted != 0 || (distance > 1 && Clock::now() > deadline)) return;
    Case values = own;
    values[sizes[0]] = map.across.values[column];
    if (sizes.size() > 1) values[sizes[1]] = map.down.values[row];
    map.cells[row][column] =
        distance == 0 ? ShapeMap::kFails : try_shape(examiner, values, sizes, finding.symptom.key());
  }
}

}  // namespace

void illustrate(Finding& finding, Examiner& examiner) {
  if (finding.entry.empty() || may_be_the_machine(finding.symptom)) return;
  try {
    const Entry entry = read_entry(finding.entry);
    const Space space = examiner.opened().space;
    const Case values = case_of(entry, space, true);
    const ScratchFolder folder;
    examiner.run({.values = values, .inputs = entry.inputs, .capture = folder.path()});
    if (std::filesystem::exists(folder.path() / kCapturedMaps))
      finding.exhibits.outputs = read_heat_maps(folder.path() / kCapturedMaps);
    map_shapes(finding, examiner, space, values);
  } catch (const Error&) {
    return;
  }
}

}  // namespace wavefuzz
