#include "fuzz/sim/decode/builder.h"

#include <algorithm>
#include <cstring>

#include "fuzz/sim/exec/context.h"

namespace wavefuzz::sim {
namespace {

const Primitive& primitive_named(const std::string& name) {
  const Primitive* primitive = find_primitive(name);
  if (primitive == nullptr) throw Unsupported("the operation " + name);
  return *primitive;
}

std::byte* bytes_of(std::vector<Line>& lines) { return reinterpret_cast<std::byte*>(lines.data()); }

}  // namespace

Reg Builder::fresh(uint8_t lane_bytes, bool uniform) {
  registers_.push_back({lane_bytes, uniform});
  return static_cast<Reg>(registers_.size() - 1);
}

Reg Builder::intern(uint8_t lane_bytes, std::vector<Line> contents) {
  const std::byte* bytes = bytes_of(contents);
  const size_t size = contents.size() * sizeof(Line);
  const bool uniform = std::memcmp(bytes, bytes + lane_bytes, size - lane_bytes) == 0;
  const auto [at, added] =
      constants_.try_emplace({lane_bytes, {reinterpret_cast<const char*>(bytes), uniform ? lane_bytes : size}});
  if (!added) return at->second;
  if (uniform) contents.resize(lane_bytes / 4);
  at->second = fresh(lane_bytes, uniform);
  registers_.back().constant = std::move(contents);
  return at->second;
}

Reg Builder::constant(uint64_t bits, uint8_t lane_bytes) {
  std::vector<Line> contents(lane_bytes / 4);
  for (size_t lane = 0; lane < kChunkLanes; ++lane)
    std::memcpy(bytes_of(contents) + lane * lane_bytes, &bits, lane_bytes);
  return intern(lane_bytes, std::move(contents));
}

Reg Builder::lane_constant(const std::array<uint32_t, kMaxLanes>& lanes) {
  std::vector<Line> contents(chunks(false));
  std::memcpy(contents.data(), lanes.data(), contents.size() * sizeof(Line));
  return intern(4, std::move(contents));
}

std::optional<uint64_t> Builder::known(Reg reg) const {
  const Register& info = (*this)[reg];
  if (info.constant.empty() || !info.uniform) return std::nullopt;
  uint64_t value = 0;
  std::memcpy(&value, info.constant.data(), info.lane_bytes);
  return value;
}

std::optional<Regs> Builder::made_by(Reg reg, std::string_view name) const {
  const int definition = (*this)[reg].definition;
  if (definition < 0 || instructions_[definition].name != name) return std::nullopt;
  return instructions_[definition].operands;
}

Reg Builder::fold(const Primitive& primitive, const Regs& operands, bool uniform) {
  const size_t result_lines = size_t{chunks(uniform)} * primitive.result_bytes / 4;
  std::vector<Line> frame(result_lines);
  std::vector<Slot> slots{{0, primitive.result_bytes * kChunkLanes}};
  for (const Reg operand : operands) {
    const Register& info = (*this)[operand];
    slots.push_back(
        {static_cast<uint32_t>(frame.size() * sizeof(Line)), info.uniform ? 0 : info.lane_bytes * kChunkLanes});
    frame.insert(frame.end(), info.constant.begin(), info.constant.end());
  }
  // A lanewise op never looks at its wave.
  static const Program kNoProgram;
  static Context no_context;
  static Workgroup no_workgroup(kNoProgram, no_context);
  static Wave no_wave(kNoProgram, no_workgroup, no_context);
  const Op op{primitive.run,
              &primitive,
              slots.data(),
              0,
              0,
              static_cast<uint8_t>(chunks(uniform)),
              1,
              static_cast<uint8_t>(operands.size()),
              false};
  op.run(&op, bytes_of(frame), no_wave);
  frame.resize(result_lines);
  return intern(primitive.result_bytes, std::move(frame));
}

Reg Builder::emit(const std::string& name, const Regs& operands, uint64_t immediate) {
  const Primitive& primitive = primitive_named(name);
  const bool lanewise = primitive.kind == Primitive::Kind::kLanewise;
  if (lanewise && operands.size() != primitive.operands)
    throw Unsupported("the operation " + name + " with these operands");
  const auto all = [&](auto test) {
    return std::ranges::all_of(operands, [&](Reg reg) { return test((*this)[reg]); });
  };
  const bool uniform =
      lanewise ? all([](const Register& info) { return info.uniform; }) : primitive.kind == Primitive::Kind::kUniform;
  if (lanewise && all([](const Register& info) { return !info.constant.empty(); }))
    return fold(primitive, operands, uniform);
  const auto [at, added] = computed_.try_emplace({&primitive, operands, immediate});
  if (added) {
    at->second = fresh(primitive.result_bytes, uniform);
    emit_into({at->second}, name, operands, immediate);
  }
  return at->second;
}

void Builder::emit_into(const Regs& results, const std::string& name, const Regs& operands, uint64_t immediate) {
  instructions_.push_back({name, &primitive_named(name), results, operands, immediate, site_});
  for (const Reg result : results)
    registers_[static_cast<uint32_t>(result)].definition = static_cast<int>(instructions_.size() - 1);
}

void Builder::begin_block(bool cooperates) {
  block_starts_.push_back(static_cast<uint32_t>(instructions_.size()));
  program_.blocks.push_back({0, 0, cooperates});
  computed_.clear();
}

void Builder::end_block(const Regs& condition, std::vector<Successor> successors) {
  // All assignments happen at once, so a phi that is both read and written here is read through a copy.
  std::vector<Reg> written;
  for (const Successor& successor : successors) {
    for (const Assignment& assignment : successor.assignments) written.push_back(assignment.phi);
  }
  std::ranges::sort(written);
  for (Successor& successor : successors) {
    std::erase_if(successor.assignments, [](const Assignment& a) { return a.phi == a.value; });
    for (auto& [phi, value] : successor.assignments) {
      if (std::ranges::binary_search(written, value))
        value = emit((*this)[value].lane_bytes == 4 ? "copy.i32" : "copy.i64", {value});
    }
  }
  const size_t first_edge = program_.edges.size();
  for (Successor& successor : successors) {
    program_.edges.push_back({successor.block, 0, {}});
    edges_.emplace_back(instructions_.size(), std::move(successor.assignments));
  }
  emit_into({}, successors.size() == 2 ? "branch" : "jump", condition, first_edge);
}

}  // namespace wavefuzz::sim
