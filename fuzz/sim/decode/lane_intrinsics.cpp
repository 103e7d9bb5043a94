// Intrinsics that say where a lane is, or move data between lanes.
#include "fuzz/sim/decode/decoder.h"
#include "fuzz/sim/exec/cross_lane.h"

namespace wavefuzz::sim {
namespace {

/// Moves a value of any type word by word. `move` gets the word's index.
Regs each_word(Decoder& decoder, const llvm::CallInst& call, llvm::function_ref<Reg(size_t)> move) {
  Regs words((decoder.store_size(call.getType()) + 3) / 4);
  for (size_t i = 0; i < words.size(); ++i) words[i] = move(i);
  return decoder.as_value(words, call.getType());
}

Regs ballot(Decoder& decoder, const llvm::CallInst& call, Reg condition) {
  return {decoder.resize(decoder.emit("ballot", {condition}), 64, decoder.bits(call.getType()), false)};
}

/// llvm.amdgcn.icmp and fcmp: a comparison by its predicate's number, then a ballot.
Regs compare_lanes(Decoder& decoder, const llvm::CallInst& call, bool real) {
  const std::unique_ptr<llvm::Instruction, llvm::ValueDeleter> comparison(llvm::CmpInst::Create(
      real ? llvm::Instruction::FCmp : llvm::Instruction::ICmp,
      static_cast<llvm::CmpInst::Predicate>(immediate(call, 2)), call.getArgOperand(0), call.getArgOperand(1)));
  return ballot(decoder, call, decoder.decode(*comparison)[0]);
}

/// V_PERMLANE16 and V_PERMLANEX16: sixteen 4-bit selectors pick from the lane's own row, or the neighbouring one.
Reg permlane16_map(Decoder& decoder, const llvm::CallInst& call, bool cross) {
  const auto op = [&](const char* name, Reg a, uint32_t b) {
    return decoder.integer(name, 32, {a, decoder.constant(b)});
  };
  const Reg lane = decoder.lane_id();
  const Reg selectors =
      decoder.select(op("and", lane, 8), decoder.scalar(call.getArgOperand(3)), decoder.scalar(call.getArgOperand(2)));
  const Reg column = decoder.integer("ubfe", 32, {selectors, op("shl", op("and", lane, 7), 2), decoder.constant(4)});
  return decoder.integer("or", 32, {op("xor", op("and", lane, 48), cross ? 16 : 0), column});
}

}  // namespace

std::optional<Regs> decode_lane_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name) {
  const auto scalar = [&](unsigned index) { return decoder.scalar(call.getArgOperand(index)); };
  const auto word = [&](unsigned index, size_t i) { return decoder.words(call.getArgOperand(index))[i]; };
  const auto moved = [&](auto move) { return each_word(decoder, call, move); };

  if (name.starts_with("workitem.id.")) return Regs{decoder.emit("thread.id", {}, name.back() - 'x')};
  if (name.starts_with("workgroup.id.")) return Regs{decoder.emit("workgroup.id", {}, name.back() - 'x')};
  if (name == "wavefrontsize") return Regs{decoder.constant(decoder.program().wave_size)};
  if (name == "mbcnt.lo" || name == "mbcnt.hi")
    return Regs{decoder.count_lanes_below(scalar(0), name == "mbcnt.lo" ? 0 : 32, scalar(1))};
  if (name == "ballot") return ballot(decoder, call, scalar(0));
  if (name == "icmp" || name == "fcmp") return compare_lanes(decoder, call, name == "fcmp");
  if (name == "inverse.ballot")
    return Regs{decoder.lane_bit(decoder.resize(scalar(0), decoder.bits(call.getArgOperand(0)->getType()), 64, false))};
  if (name == "read_register") {
    const auto* node =
        llvm::cast<llvm::MDNode>(llvm::cast<llvm::MetadataAsValue>(call.getArgOperand(0))->getMetadata());
    const llvm::StringRef reg = llvm::cast<llvm::MDString>(node->getOperand(0))->getString();
    if (!reg.starts_with("exec")) throw Unsupported("the register " + reg.str());
    const Regs halves = decoder.to_words({decoder.emit("ballot", {decoder.constant(1)})}, 64);
    return decoder.as_value(reg == "exec_hi" ? Regs{halves[1]} : halves, call.getType());
  }
  if (name == "ds.bpermute") return Regs{decoder.emit("gather.lanes", {scalar(0), scalar(1)})};
  if (name == "ds.permute") return Regs{decoder.emit("scatter.lanes", {scalar(0), scalar(1)})};
  if (name == "ds.swizzle") return Regs{decoder.swizzle(scalar(0), immediate(call, 1))};
  if (name == "readfirstlane")
    return moved([&](size_t i) {
      return decoder[word(0, i)].uniform ? word(0, i) : decoder.emit("readfirstlane", {word(0, i)});
    });
  if (name == "readlane") return moved([&](size_t i) { return decoder.emit("readlane", {word(0, i), scalar(1)}); });
  if (name == "writelane")
    return moved([&](size_t i) { return decoder.write_lane(word(0, i), scalar(1), word(2, i)); });
  if (name == "update.dpp" || name == "mov.dpp") {
    const unsigned source = name == "update.dpp" ? 1 : 0;
    return moved([&](size_t i) {
      return decoder.dpp(word(0, i), word(source, i), immediate(call, source + 1), immediate(call, source + 2),
                         immediate(call, source + 3), immediate(call, source + 4) != 0);
    });
  }
  if (name == "mov.dpp8") {
    std::array<uint32_t, kMaxLanes> map{};
    for (uint32_t lane = 0; lane < kMaxLanes; ++lane)
      map[lane] = (lane & ~7U) | ((immediate(call, 1) >> (3 * (lane & 7))) & 7);
    return moved([&](size_t i) {
      return decoder.emit("move.lanes", {word(0, i), word(0, i), decoder.lane_constant(map)}, kZeroWithoutSource);
    });
  }
  if (name == "permlane16" || name == "permlanex16") {
    const Reg map = permlane16_map(decoder, call, name == "permlanex16");
    const uint32_t flags = immediate(call, 4) * kFetchInactive + immediate(call, 5) * kZeroWithoutSource;
    return moved([&](size_t i) { return decoder.emit("move.lanes", {word(0, i), word(1, i), map}, flags); });
  }
  // It swaps the halves of a wave of 64, and only RDNA has it, which runs here in waves of 32.
  if (name == "permlane64") return decoder.value(call.getArgOperand(0));
  if (name == "permlane16.swap" || name == "permlane32.swap")
    return decoder.swap_rows(scalar(0), scalar(1), name == "permlane16.swap" ? 16 : 32);
  return std::nullopt;
}

}  // namespace wavefuzz::sim
