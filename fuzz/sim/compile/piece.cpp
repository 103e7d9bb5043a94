#include "fuzz/sim/compile/piece.h"

namespace wavefuzz::sim {
namespace {

/// A longer piece would make for a long pause.
constexpr ptrdiff_t kMostOps = 384;
constexpr size_t kTinyBlock = 6;

}  // namespace

bool is(const Op& op, const char* primitive) { return op.primitive == find_primitive(primitive); }

std::span<const Edge> edges_of(const Program& program, const Op& op) {
  if (!is(op, "jump") && !is(op, "branch")) return {};
  return {&program.edges[op.immediate], op.operands + 1U};
}

const Op* end_of(const Program& program, uint32_t block) {
  return program.ops.data() +
         (block + 1 < program.blocks.size() ? program.blocks[block + 1].first_op : program.ops.size());
}

std::span<const Op> stretch_from(const Program& program, uint32_t block, const Op* first) {
  const Op* last = first + std::min(end_of(program, block) - first, kMostOps) - 1;
  return {first, std::ranges::find(first, last, find_primitive("barrier"), &Op::primitive) + 1};
}

void Piece::extend() {
  for (uint32_t next = parts[0].block + 1; next < program.blocks.size(); ++next) {
    const Block& block = program.blocks[next];
    const auto edges = edges_of(program, last_op());
    if (block.yields || edges.empty() ||
        std::ranges::any_of(edges, [&](const Edge& edge) { return edge.block < next; }))
      return;
    // Edges are in the order of their blocks.
    const Edge* own_edges = edges_of(program, parts[0].ops.back()).data();
    if (std::any_of(program.edges.data(), own_edges, [&](const Edge& edge) { return edge.block == next; })) return;
    const std::span<const Op> ops = stretch_from(program, next, &program.ops[block.body_op]);
    const bool is_common = 4 * block.entries >= program.blocks[parts[0].block].entries;
    if ((!is_common && ops.size() > kTinyBlock) || &ops.back() - &first_op() >= kMostOps) return;
    parts.push_back({next, ops});
  }
}

const Edge* Piece::own_loop() const {
  const auto edges = edges_of(program, last_op());
  const auto found = std::ranges::find(edges, parts[0].block, &Edge::block);
  return found != edges.end() && &first_op() == &program.ops[program.blocks[parts[0].block].body_op] ? &*found
                                                                                                     : nullptr;
}

bool Piece::keeps(Slot slot) const {
  const auto is_it = [&](Slot other) { return other.offset == slot.offset; };
  const auto copies_to_it = [&](const Edge& edge) { return std::ranges::any_of(edge.copies, is_it, &Copy::to); };
  return own_loop() != nullptr && std::ranges::none_of(parts, [&](const Part& part) {
           return std::ranges::any_of(edges_of(program, part.ops.back()), copies_to_it) ||
                  std::ranges::any_of(
                      part.ops, [&](const Op& op) { return std::any_of(op.slots, op.slots + op.results, is_it); });
         });
}

std::optional<Pattern> expected_pattern(const Program& program, const Op& op) {
  if (!op.effect || op.primitive->stencil == nullptr) return std::nullopt;
  const auto [runs, rows, spots, scattered] = program.accesses[op.immediate].seen.patterns;
  const uint64_t all = runs + rows + spots + scattered;
  // A refusal costs about as much as thirty runs save.
  for (const auto& [pattern, fitting] :
       {std::pair(Pattern::kRun, runs), {Pattern::kRows, runs + rows}, {Pattern::kSpots, spots}}) {
    if (32 * (all - fitting) < all) return pattern;
  }
  return std::nullopt;
}

LoadGroup Piece::group_loads(std::span<const Op> ops) {
  const auto traits = [&](const Op& op) {
    const Access& access = program.accesses[op.immediate];
    return std::tuple(op.slots[op.results].offset, op.slots[op.results + 1].offset, expected_pattern(program, op),
                      access.indexing, access.bytes, access.scale, access.speculative, access.buffer, op.chunks,
                      op.results);
  };
  const Access& first = program.accesses[ops[0].immediate];
  const std::span address(ops[0].slots + ops[0].results, 2);
  LoadGroup group{{{},
                   0,
                   first.bytes,
                   first.scale,
                   first.alignment,
                   *expected_pattern(program, ops[0]),
                   first.space(),
                   first.speculative,
                   false}};
  std::vector<Member>& members = groups.emplace_back();
  for (const Op& op : ops) {
    if (expected_pattern(program, op) && traits(op) == traits(ops[0])) {
      const Access& access = program.accesses[op.immediate];
      uint64_t delta = access.displacement - first.displacement;
      if (access.indexing == Indexing::kLocal) delta = static_cast<uint32_t>(delta);
      if (delta < kLargestDelta && access.alignment <= first.alignment &&
          delta % std::max(access.alignment, access.bytes) == 0) {
        members.push_back({op.site, static_cast<uint32_t>(delta)});
        group.ops.push_back(&op);
        group.reading.span = std::max(group.reading.span, members.back().delta + access.bytes);
        group.reading.expects_gaps |= access.seen.gaps;
      }
    }
    const auto is_address = [&](Slot slot) { return std::ranges::count(address, slot.offset, &Slot::offset) > 0; };
    if (first.buffer || !groups_loads || std::any_of(op.slots, op.slots + op.results, is_address)) break;
  }
  group.reading.members = members;
  return group;
}

}  // namespace wavefuzz::sim
