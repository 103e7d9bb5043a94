// Dead-code removal and register allocation.
//
// Ops write all lanes, and a split wave runs both sides of a branch, so a register is busy from its first write to its
// last read in program order, and for the whole of any loop that this span enters or leaves. A linear scan does the
// rest.
//
// Ops that follow from the arguments and the thread's index alone go first in their block. Workgroups reuse each
// other's frames, so a wave runs those once a launch, and the results that other ops read keep their places for good.
#include <algorithm>
#include <numeric>

#include "fuzz/sim/decode/builder.h"
#include "fuzz/sim/exec/cross_lane.h"

namespace wavefuzz::sim {

class FrameLayout {
 public:
  explicit FrameLayout(Builder& builder)
      : builder_(builder),
        program_(builder.program_),
        uses_(builder.registers_.size()),
        kept_(builder.instructions_.size()) {}

  void run() {
    mark_live();
    hoist_invariants();
    measure_spans();
    allocate();
    write_ops();
    find_merges();
  }

 private:
  struct Use {
    bool live = false;
    bool invariant = false;
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    Slot slot{};
    Regs sources;  // Of a phi.
  };

  Use& use(Reg reg) { return uses_[static_cast<uint32_t>(reg)]; }

  void mark_live() {
    for (const auto& [instruction, assignments] : builder_.edges_) {
      for (const auto& [phi, value] : assignments) use(phi).sources.push_back(value);
    }
    Regs pending;
    const auto keep = [&](size_t index) {
      if (kept_[index]) return;
      kept_[index] = true;
      const Builder::Instruction& instruction = builder_.instructions_[index];
      pending.insert(pending.end(), instruction.operands.begin(), instruction.operands.end());
      pending.insert(pending.end(), instruction.results.begin(), instruction.results.end());
    };
    for (size_t i = 0; i < kept_.size(); ++i) {
      if (builder_.instructions_[i].primitive->kind == Primitive::Kind::kEffect) keep(i);
    }
    while (!pending.empty()) {
      const Reg reg = pending.back();
      pending.pop_back();
      if (use(reg).live) continue;
      use(reg).live = true;
      if (builder_[reg].definition >= 0) keep(builder_[reg].definition);
      pending.insert(pending.end(), use(reg).sources.begin(), use(reg).sources.end());
    }
  }

  void hoist_invariants() {
    // More would push a frame out of the cache.
    size_t room = 48 << 10;
    std::vector<Builder::Instruction>& instructions = builder_.instructions_;
    const auto is_invariant = [&](Reg reg) { return use(reg).invariant || !builder_[reg].constant.empty(); };
    for (size_t block = 0; block < program_.blocks.size(); ++block) {
      const size_t end = block + 1 < program_.blocks.size() ? builder_.block_starts_[block + 1] : instructions.size();
      size_t next = builder_.block_starts_[block];
      std::vector<std::pair<Builder::Instruction, bool>> others;
      for (size_t i = next; i < end; ++i) {
        Builder::Instruction instruction = std::move(instructions[i]);
        const bool source = instruction.name.starts_with("argument.") || instruction.name == "thread.id";
        const bool follows = instruction.primitive->kind == Primitive::Kind::kLanewise &&
                             std::ranges::all_of(instruction.operands, is_invariant);
        if (!kept_[i] || !(source || follows) || lines(instruction.results[0]) * sizeof(Line) > room) {
          others.emplace_back(std::move(instruction), kept_[i]);
          continue;
        }
        room -= lines(instruction.results[0]) * sizeof(Line);
        use(instruction.results[0]).invariant = true;
        kept_[next] = true;
        instructions[next++] = std::move(instruction);
      }
      body_starts_.push_back(next);
      for (auto& [instruction, kept] : others) {
        kept_[next] = kept;
        instructions[next++] = std::move(instruction);
      }
    }
  }

  [[nodiscard]] uint32_t lines(Reg reg) const {
    return builder_.chunks(builder_[reg].uniform) * builder_[reg].lane_bytes / 4;
  }

  void measure_spans() {
    const auto touch = [&](Reg reg, uint32_t at) {
      use(reg).first = std::min(use(reg).first, at);
      use(reg).last = std::max(use(reg).last, at);
    };
    for (uint32_t i = 0; i < kept_.size(); ++i) {
      if (!kept_[i]) continue;
      for (const Reg reg : builder_.instructions_[i].results) touch(reg, i);
      for (const Reg reg : builder_.instructions_[i].operands) touch(reg, i);
    }
    for (auto& [at, assignments] : builder_.edges_) {
      std::erase_if(assignments, [&](const Builder::Assignment& assignment) { return !use(assignment.phi).live; });
      for (const auto& [phi, value] : assignments) {
        touch(phi, at);
        touch(value, at);
      }
    }
    for (Use& span : uses_) {
      if (!span.invariant || span.last < *std::ranges::upper_bound(body_starts_, span.first)) continue;
      span.first = 0;
      span.last = UINT32_MAX;
    }
    // An inner loop's back edge comes before its outer loop's, so one pass is enough.
    for (size_t edge = 0; edge < builder_.edges_.size(); ++edge) {
      const uint32_t top = builder_.block_starts_[program_.edges[edge].block];
      const uint32_t bottom = builder_.edges_[edge].first;
      if (top > bottom) continue;
      for (Use& span : uses_) {
        if (span.first < top && span.last >= top) span.last = std::max(span.last, bottom);
        if (span.first <= bottom && span.last > bottom) span.first = std::min(span.first, top);
      }
    }
  }

  void allocate() {
    std::vector<Line>& frame = program_.initial_frame;
    std::vector<std::tuple<uint32_t, bool, Reg>> events;  // At each position, all starts come before all ends.
    const auto place = [&](Reg reg, size_t line) {
      use(reg).slot = {static_cast<uint32_t>(line * sizeof(Line)),
                       builder_[reg].uniform ? 0 : builder_[reg].lane_bytes * kChunkLanes};
    };
    for (uint32_t index = 0; index < uses_.size(); ++index) {
      const auto reg = static_cast<Reg>(index);
      const std::vector<Line>& constant = builder_[reg].constant;
      if (!use(reg).live) continue;
      if (constant.empty()) {
        events.emplace_back(use(reg).first, false, reg);
        events.emplace_back(use(reg).last, true, reg);
      } else {
        place(reg, frame.size());
        frame.insert(frame.end(), constant.begin(), constant.end());
      }
    }
    program_.constant_bytes = static_cast<uint32_t>(frame.size() * sizeof(Line));
    std::ranges::sort(events);
    // By size in lines. Invariant ops have places of their own, since compiled code runs them ahead of their turn.
    std::map<std::pair<uint32_t, bool>, std::vector<size_t>> vacant;
    for (const auto& [position, ends, reg] : events) {
      std::vector<size_t>& free = vacant[{lines(reg), use(reg).invariant}];
      if (ends) {
        free.push_back(use(reg).slot.offset / sizeof(Line));
      } else if (free.empty()) {
        place(reg, frame.size());
        frame.resize(frame.size() + lines(reg));
      } else {
        place(reg, free.back());
        free.pop_back();
      }
    }
  }

  void write_ops() {
    size_t slots = 0;
    for (const Builder::Instruction& instruction : builder_.instructions_)
      slots += instruction.results.size() + instruction.operands.size();
    program_.slots.reserve(slots);  // Ops point into it.
    std::vector<uint32_t> op_numbers(kept_.size());
    std::exclusive_scan(kept_.begin(), kept_.end(), op_numbers.begin(), 0U);
    const auto last_use = [&](Reg reg) {
      return use(reg).last < op_numbers.size() ? op_numbers[use(reg).last] : UINT32_MAX;
    };
    const auto add_slot = [&](Reg reg) {
      program_.slots.push_back(use(reg).slot);
      program_.last_uses.push_back(last_use(reg));
    };
    size_t block = 0;
    for (uint32_t i = 0; i < kept_.size(); ++i) {
      if (block < program_.blocks.size() && builder_.block_starts_[block] == i) {
        program_.blocks[block++].first_op = static_cast<uint32_t>(program_.ops.size());
      }
      if (body_starts_[block - 1] == i) program_.blocks[block - 1].body_op = static_cast<uint32_t>(program_.ops.size());
      if (!kept_[i]) continue;
      const auto& [name, primitive, results, operands, immediate, site] = builder_.instructions_[i];
      const bool uniform = !results.empty() && builder_[results[0]].uniform;
      program_.ops.push_back({primitive->run, primitive, program_.slots.data() + program_.slots.size(), immediate, site,
                              static_cast<uint8_t>(builder_.chunks(uniform)), static_cast<uint8_t>(results.size()),
                              static_cast<uint8_t>(operands.size()), primitive->kind == Primitive::Kind::kEffect});
      for (const Reg reg : results) add_slot(reg);
      for (const Reg reg : operands) add_slot(reg);
    }
    for (uint32_t index = 0; index < program_.edges.size(); ++index) {
      Edge& edge = program_.edges[index];
      // Each site has two counters and each edge two: the second is for a split wave.
      edge.coverage = program_.coverage + 2 * (static_cast<uint32_t>(program_.sites.size()) + index);
      for (const auto& [phi, value] : builder_.edges_[index].second) {
        edge.copies.push_back({use(phi).slot, use(value).slot, builder_[phi].lane_bytes, last_use(phi)});
      }
    }
  }

  /// All lanes come to a loop's header together. Any other block is empty when its first edge is taken, unless that
  /// leaves a loop, which lanes do round after round.
  void find_merges() {
    std::vector<uint32_t> loop_ends(program_.blocks.size());  // For each header, where its loop jumps back.
    const auto start = [&](size_t block) { return builder_.block_starts_[block]; };
    for (size_t i = 0; i < program_.edges.size(); ++i) {
      const uint32_t from = builder_.edges_[i].first;
      if (start(program_.edges[i].block) <= from) loop_ends[program_.edges[i].block] = from + 1;
    }
    // Without atomics or a clock, only a race shows how waves interleave, and that is found however they do.
    const bool can_tell = std::ranges::any_of(program_.accesses, &Access::atomic) ||
                          std::ranges::count(program_.ops, find_primitive("clock"), &Op::primitive) > 0;
    for (size_t block = 0; block < loop_ends.size(); ++block)
      program_.blocks[block].yields = can_tell || loop_ends[block] != 0;
    const bool reads_inactive_lanes = std::ranges::any_of(program_.ops, [](const Op& op) {
      return op.primitive == find_primitive("readlane") ||
             (op.primitive == find_primitive("move.lanes") && (op.immediate & kFetchInactive) != 0);
    });
    std::vector<bool> entered(program_.blocks.size());
    std::vector<uint32_t> open_loops;
    size_t block = 0;
    for (size_t i = 0; i < program_.edges.size(); ++i) {
      Edge& edge = program_.edges[i];
      const uint32_t from = builder_.edges_[i].first;
      for (; block < loop_ends.size() && start(block) <= from; ++block) {
        if (loop_ends[block] != 0) open_loops.push_back(loop_ends[block]);
      }
      std::erase_if(open_loops, [&](uint32_t end) { return end <= from; });
      const bool leaves_loop = !open_loops.empty() && open_loops.back() <= start(edge.block);
      edge.merges = reads_inactive_lanes || leaves_loop || (entered[edge.block] && loop_ends[edge.block] == 0);
      entered[edge.block] = true;
    }
  }

  Builder& builder_;
  Program& program_;
  std::vector<Use> uses_;
  std::vector<bool> kept_;
  std::vector<uint32_t> body_starts_;  // For each block, its first instruction that is not invariant.
};

void Builder::finish() { FrameLayout(*this).run(); }

}  // namespace wavefuzz::sim
