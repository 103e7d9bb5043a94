// Lanewise ops, quick loads and stores, and branches are inlined. Any other op is a call of its handler, before which
// all that is live is committed to the frame. So a check that fails can hand back at the op after the latest such call.
//
// A piece's blocks all run, in order, each under the mask of the lanes that have come to it. The wave hears of those
// masks only when the code leaves.
#include "fuzz/sim/compile/translator.h"

#include <llvm/ADT/MapVector.h>

#include "fuzz/sim/compile/registers.h"
#include "fuzz/sim/exec/control.h"
#include "fuzz/sim/exec/helpers.h"

namespace wavefuzz::sim {
namespace {

using llvm::Value;
using Register = Registers::Register;

class Translator {
 public:
  Translator(Piece& piece, HandBack hand_back, llvm::Function& function, Stencils& stencils)
      : piece_(piece),
        hand_back_(hand_back),
        program_(piece.program),
        chunks_(program_.wave_size / kChunkLanes),
        stencils_(stencils),
        code_(function, stencils),
        frame_(function.getArg(1)),
        wave_(function.getArg(2)),
        registers_(program_, code_, frame_) {}

  void run() {
    begin();
    for (const Piece::Part& part : piece_.parts) {
      if (&part != piece_.parts.data()) enter(part.block);
      for (std::span ops = part.ops; !ops.empty(); ops = ops.subspan(1)) {
        const Op& op = ops.front();
        if (&op == &piece_.last_op() && !edges_of(program_, op).empty()) {
          branch_out(op);
        } else if (&op == &piece_.last_op()) {
          stop_at(op);
        } else if (ops.size() == 1) {
          branch_within(op);
        } else {
          translate(ops.first(ops.size() - 1));
        }
      }
    }
    code_.inline_stencils();
  }

 private:
  /// Where a wave's lanes are.
  struct Flow {
    Value* lanes;                        ///< In the current block.
    Value* entered;                      ///< How many blocks have had any, after the first.
    std::map<uint32_t, Value*> waiting;  ///< By block.
  };
  struct OpenLoad {
    Value* opened;
    Value* kept;
    uint32_t delta;
    Pattern pattern;
    bool tests_gaps;
  };

  [[nodiscard]] uint32_t number(const Op& op) const { return static_cast<uint32_t>(&op - program_.ops.data()); }
  static bool is_comparison(const Op& op) { return is(op, "compared.i32") || is(op, "compared.i64"); }
  bool is_inlined(const Op& op) {
    if (op.effect) return is_comparison(op) || expected_pattern(program_, op);
    return op.primitive->stencil != nullptr &&
           (is(op, "gather.lanes") || stencils_.is_straight(*op.primitive->stencil));
  }

  void begin() {
    for (const Piece::Part& part : std::span(piece_.parts).subspan(1)) {
      const Block& block = program_.blocks[part.block];
      if (block.first_op == block.body_op) continue;
      Value* index = code_.getInt32(part.block);
      code_.when(code_.CreateNot(code_.call(kHelpers.is_prepared, {wave_, index})),
                 [&] { code_.call_out(prepare_block, {wave_, frame_, index}); });
    }
    exec_ = code_.call(kHelpers.active_lanes, {wave_});
    entry_end_ = code_.CreateBr(top_ = code_.new_block());
    code_.SetInsertPoint(top_);
    code_.count(piece_.runs, code_.number(1));
    flow_ = {exec_, code_.number(0)};
    restart_ = {&piece_.first_op(), flow_};
  }

  /// The first of `ops`, which are the rest of a block's before its last.
  void translate(std::span<const Op> ops) {
    const Op& op = ops.front();
    if (!is_inlined(op)) {
      call_handler(op);
    } else if (is_comparison(op)) {
      note_comparison(op);
    } else if (op.effect && op.results == 0) {
      store(op);
    } else if (op.effect) {
      load(ops);
    } else if (is(op, "gather.lanes")) {
      gather_lanes(op);
    } else {
      lanewise(op);
    }
  }

  void if_any_lanes(llvm::function_ref<void()> body) {
    if (flow_.lanes == exec_) return body();
    code_.when(code_.CreateIsNotNull(flow_.lanes), body);
  }

  /// Tells the wave where its lanes are.
  void publish(const Flow& flow) {
    code_.call(kHelpers.take_up, {wave_, flow.lanes, flow.entered});
    for (const auto& [block, lanes] : flow.waiting)
      code_.when(code_.CreateIsNotNull(lanes), [&] { code_.call_out(park, {wave_, code_.getInt32(block), lanes}); });
  }

  /// Hands back unless `condition` holds.
  void require(Value* condition) {
    if (refusal_ == nullptr) {
      refusal_ = code_.aside([&] {
        publish(restart_.second);
        code_.CreateRet(
            code_.call_out(hand_back_, {code_.pointer(&piece_), code_.pointer(restart_.first), frame_, wave_}));
      });
    }
    code_.require(condition, refusal_);
  }

  Value* nonzero_lanes(Value* array, Value* among) {
    return code_.CreateAnd(among, code_.call(kHelpers.nonzero_lanes, {array, code_.number(chunks_)}));
  }

  /// Finishes the checks, and brings the frame up to date for op number `from`. `also` are made, but not stored.
  void commit(uint32_t from, llvm::ArrayRef<Register*> also = {}) {
    std::vector<std::array<Value*, kMaxChunks>> suspects(unchecked_.size());
    for (uint32_t chunk = 0; chunk < chunks_; ++chunk) {
      registers_.make_live(from, chunk);
      for (Register* reg : also) registers_.chunk(*reg, chunk);
      for (auto [tests, any] : llvm::zip_equal(unchecked_, suspects)) {
        any[chunk] = code_.CreateOr(llvm::map_to_vector(tests.second, [&](const auto& test) { return test(chunk); }));
      }
    }
    for (const auto [tests, any] : llvm::zip_equal(unchecked_, suspects)) {
      Value* array = code_.array_of(kMaxChunks, 4, [&](uint32_t chunk) { return any[chunk % chunks_]; });
      require(code_.CreateIsNull(nonzero_lanes(array, tests.first)));
    }
    unchecked_.clear();
    registers_.commit(from);
  }

  void call_handler(const Op& op) {
    commit(number(op));
    if_any_lanes([&] {
      if (piece_.parts.size() > 1) code_.call(kHelpers.take_up, {wave_, flow_.lanes, code_.number(0)});
      Value* next = code_.call_out(op.primitive->run, {code_.pointer(&op), frame_, wave_});
      if (!op.effect) return;
      code_.require(code_.CreateICmpEQ(next, code_.pointer(&op + 1)), code_.aside([&] {
        publish(flow_);
        code_.CreateRet(next);
      }));
    });
    restart_ = {&op + 1, flow_};
    refusal_ = nullptr;
  }

  void lanewise(const Op& op) {
    const Primitive& primitive = *op.primitive;
    const bool uniform = op.slots[0].step == 0;
    llvm::SmallVector<Register*> operands;
    for (uint32_t i = 0; i < op.operands; ++i)
      operands.push_back(&registers_.at(op.slots[1 + i], primitive.operand_bytes[i]));
    registers_.define(op.slots[0], primitive.result_bytes, [=, this, &primitive](uint32_t chunk) {
      llvm::SmallVector<Value*> arguments{code_.local(size_t{kChunkLanes} * primitive.result_bytes)};
      for (Register* operand : operands) {
        arguments.push_back(code_.array_of(1, operand->lane_bytes, [&](uint32_t) {
          if (!uniform) return registers_.chunk(*operand, chunk);
          // With one lane in use, the optimizer makes scalar code of it.
          return code_.CreateInsertElement(code_.chunk_type(operand->lane_bytes), registers_.scalar(*operand),
                                           uint64_t{0});
        }));
      }
      code_.call(primitive.stencil, arguments);
      Value* result = code_.chunk_at(arguments[0], primitive.result_bytes);
      return uniform ? code_.CreateExtractElement(result, uint64_t{0}) : result;
    });
  }

  void gather_lanes(const Op& op) {
    Register& from = registers_.at(op.slots[1], 4);
    Value* source = registers_.array_of(registers_.at(op.slots[2], 4));
    registers_.define(op.slots[0], 4, [=, this, &op, &from, lanes = flow_.lanes](uint32_t chunk) {
      Value* result = code_.array_of(1, 4, [&](uint32_t) { return registers_.chunk(from, chunk); });
      code_.call(op.primitive->stencil, {result, source, code_.number(chunks_), lanes});
      return code_.chunk_at(result, 4);
    });
  }

  void note_comparison(const Op& op) {
    const auto operand = [&](int i) {
      return registers_.scalar(registers_.at(op.slots[i], is(op, "compared.i32") ? 4 : 8));
    };
    const std::array operands{operand(0), operand(1)};
    if_any_lanes([&] { code_.call(kHelpers.note_comparison, {wave_, code_.pointer(&op), operands[0], operands[1]}); });
  }

  struct Addresses {
    Value* base;  ///< With the displacement.
    Value* shape;
    Value* lanes;  ///< As in the shape.
  };

  Addresses addresses_of(const Op& op, Pattern pattern) {
    const Access& access = program_.accesses[op.immediate];
    const Slot* slots = op.slots + op.results;
    Value* chunks = code_.number(chunks_);
    Value* base = registers_.scalar(registers_.at(slots[0], access.indexing == Indexing::kLocal ? 4 : 8));
    base = code_.CreateAdd(code_.CreateZExt(base, code_.getInt64Ty()), code_.number(access.displacement));
    Value* shape = code_.local(sizeof(Shape));
    Value* lanes = flow_.lanes;

    const Code::InsertPointGuard guard(code_);
    if (!access.buffer && lanes == exec_ && piece_.keeps(slots[1])) code_.SetInsertPoint(entry_end_);
    code_.call(kHelpers.begin_shape, {shape, lanes});
    if (access.buffer) {
      lanes = code_.call(kHelpers.apply_bound, {shape, registers_.array_of(registers_.at(slots[2], 4)), chunks,
                                                code_.number(access.displacement), code_.number(access.bytes)});
    }
    Value* index = registers_.array_of(registers_.at(slots[1], access.indexing == Indexing::kWide ? 8 : 4));
    if (access.indexing == Indexing::kWide) {
      Value* wide = std::exchange(index, code_.local(kMaxLanes * sizeof(uint32_t)));
      code_.call(kHelpers.narrow_indices, {shape, index, wide, chunks});
    }
    code_.call(kHelpers.find_pattern,
               {shape, index, chunks, code_.number(static_cast<uint64_t>(pattern)), code_.number(access.step)});
    return {base, shape, lanes};
  }

  void store(const Op& op) {
    const Access& access = program_.accesses[op.immediate];
    const Addresses addresses = addresses_of(op, Pattern::kRun);
    const auto data = std::span(op.slots, op.operands).subspan(access.buffer ? 3 : 2);
    Value* words = code_.array_of(kMaxChunks * data.size(), 4, [&](uint32_t i) {
      return registers_.chunk(registers_.at(data[i % data.size()], 4), i / data.size() % chunks_);
    });
    require(code_.call(op.primitive->stencil, {wave_, code_.constant(access), addresses.shape, addresses.base,
                                               code_.number(chunks_), words, spare_for(access)}));
  }

  Value* spare_for(const Access& access) { return code_.local(size_t{kMaxLanes + 1} * access.bytes); }

  /// Checks the group of loads that `ops` start with.
  void open_group(std::span<const Op> ops) {
    const Op& op = ops.front();
    const Access& access = program_.accesses[op.immediate];
    const LoadGroup group = piece_.group_loads(
        {ops.begin(), std::ranges::find_if_not(ops, [&](const Op& later) { return is_inlined(later); })});
    const Addresses addresses = addresses_of(op, group.reading.pattern);
    Value* opened = code_.local(sizeof(Opened));
    require(code_.call(kHelpers.open_reading, {opened, wave_, code_.constant(group.reading), addresses.shape,
                                               addresses.base, code_.number(chunks_), spare_for(access)}));
    Value* kept = access.buffer ? addresses.lanes : code_.number(~0ULL);
    // A result that all lanes share has one chunk, whichever are active.
    if (op.chunks == 1) kept = code_.CreateSExt(code_.CreateIsNotNull(kept), code_.getInt64Ty());
    for (const auto [member, own] : llvm::zip_equal(group.ops, group.reading.members))
      opened_[member] = {opened, kept, own.delta, group.reading.pattern, group.reading.expects_gaps};
  }

  void load(std::span<const Op> ops) {
    const Op& op = ops.front();
    if (!opened_.contains(&op)) open_group(ops);
    const OpenLoad source = opened_[&op];
    const bool uniform = op.chunks == 1;
    // The words, and then what the gap test makes of them.
    const auto fetch = [=, this, &op, arrays = std::make_shared<std::array<Value*, kMaxChunks>>()](uint32_t chunk,
                                                                                                   uint32_t word) {
      Value*& array = (*arrays)[chunk];
      if (array == nullptr) {
        array = code_.local((op.results + 1U) * sizeof(U32));
        code_.call(op.primitive->stencil,
                   {array, code_.chunk_address(array, 4, op.results), source.opened, code_.number(chunk),
                    code_.number(source.delta), code_.number(static_cast<uint64_t>(source.pattern)),
                    code_.CreateLShr(source.kept, uint64_t{chunk} * kChunkLanes)});
      }
      return code_.chunk_at(array, 4, word);
    };
    for (uint32_t word = 0; word < op.results; ++word) {
      registers_.define(op.slots[word], 4, [=, this](uint32_t chunk) {
        return uniform ? code_.CreateExtractElement(fetch(0, word), uint64_t{0}) : fetch(chunk, word);
      });
    }
    if (source.tests_gaps)
      unchecked_[flow_.lanes].emplace_back([=, &op](uint32_t chunk) { return fetch(uniform ? 0 : chunk, op.results); });
  }

  /// The lanes that take each of a jump's or a branch's edges.
  std::array<Value*, 2> split(Register* condition) {
    Value* taken = flow_.lanes;
    if (condition != nullptr) {
      taken = condition->slot.step != 0
                  ? nonzero_lanes(registers_.array_of(*condition), taken)
                  : code_.CreateSelect(code_.CreateIsNull(registers_.scalar(*condition)), code_.number(0), taken);
    }
    return {taken, code_.CreateXor(flow_.lanes, taken)};
  }
  Register* condition_of(const Op& op) { return op.operands == 1 ? &registers_.at(op.slots[0], 4) : nullptr; }

  void branch_within(const Op& op) {
    const auto edges = edges_of(program_, op);
    const auto sides = split(condition_of(op));
    for (const auto [edge, lanes] : llvm::zip_first(edges, sides)) {
      registers_.cross(edge, lanes);
      Value*& waiting = flow_.waiting[edge.block];
      waiting = waiting != nullptr ? code_.CreateOr(waiting, lanes) : lanes;
    }
    code_.call(kHelpers.cover_sides,
               {wave_, code_.number(edges.front().coverage), code_.number(edges.back().coverage), sides[0], sides[1]});
  }

  void enter(uint32_t block) {
    flow_.lanes = flow_.waiting.extract(block).mapped();
    if (flow_.waiting.empty()) flow_.lanes = exec_;
    Value* entry = flow_.lanes == exec_ ? code_.number(1)
                                        : code_.CreateZExt(code_.CreateIsNotNull(flow_.lanes), code_.getInt64Ty());
    flow_.entered = code_.CreateAdd(flow_.entered, entry);
    // Reports list the lines that no wave has reached.
    if (program_.blocks[block].entries == 0) code_.count(program_.blocks[block].entries, entry);
  }

  void branch_out(const Op& op) {
    const auto edges = edges_of(program_, op);
    Register* condition = condition_of(op);
    const auto sources = llvm::map_to_vector(edges, [&](const Edge& edge) { return registers_.sources_of(edge); });
    std::vector<Register*> needed(condition != nullptr ? 1 : 0, condition);
    for (const auto& some : sources) llvm::append_range(needed, some);
    commit(number(op) + 1, needed);

    const auto sides = split(condition);
    const auto cross = [&](size_t side) { registers_.cross_in_frame(edges[side], sources[side], sides[side]); };
    if (const Edge* back = piece_.own_loop()) {
      llvm::BasicBlock* leaving = code_.new_block();
      code_.require(code_.CreateICmpEQ(sides[back - edges.data()], exec_), leaving);
      code_.require(code_.call(kHelpers.loop_again, {wave_, code_.number(back->coverage), flow_.entered}), leaving);
      cross(back - edges.data());
      code_.CreateBr(top_);
      code_.SetInsertPoint(leaving);
    }
    for (size_t side = 0; side < edges.size(); ++side) {
      if (!edges[side].copies.empty()) code_.when(code_.CreateIsNotNull(sides[side]), [&] { cross(side); });
    }
    publish(flow_);
    code_.CreateRet(code_.call_out(depart, {code_.pointer(&op), wave_, sides[0]}));
  }

  /// Leaves `op` to the interpreter.
  void stop_at(const Op& op) {
    commit(number(op));
    publish(flow_);
    code_.CreateRet(code_.call_out(go_on_at, {code_.pointer(&op), frame_, wave_}));
  }

  Piece& piece_;
  HandBack hand_back_;
  const Program& program_;
  uint32_t chunks_;
  Stencils& stencils_;
  Code code_;
  Value* frame_;
  Value* wave_;
  Registers registers_;

  Value* exec_ = nullptr;  // On entry.
  llvm::BasicBlock* top_ = nullptr;
  llvm::Instruction* entry_end_ = nullptr;  // What goes before it runs once, however often the piece loops.
  Flow flow_{};
  std::pair<const Op*, Flow> restart_;  // Where the frame is up to date.
  llvm::BasicBlock* refusal_ = nullptr;
  std::map<const Op*, OpenLoad> opened_;
  /// By the lanes that made them: the gap tests of the loads since the latest commit.
  llvm::MapVector<Value*, std::vector<Registers::Make>> unchecked_;
};

}  // namespace

llvm::Function& translate(Piece& piece, HandBack hand_back, llvm::Module& module, Stencils& stencils) {
  llvm::Type* pointer = llvm::PointerType::getUnqual(module.getContext());
  auto* function = llvm::Function::Create(llvm::FunctionType::get(pointer, {pointer, pointer, pointer}, false),
                                          llvm::GlobalValue::ExternalLinkage, "", module);
  // It may use the instructions that the stencils were built for, and no others. A handler's exception passes through.
  for (const char* name : {"target-cpu", "target-features"})
    function->addFnAttr(stencils.original(*kHelpers.find_pattern).getFnAttribute(name));
  function->setUWTableKind(llvm::UWTableKind::Default);
  Translator(piece, hand_back, *function, stencils).run();
  return *function;
}

}  // namespace wavefuzz::sim
