#include "fuzz/sim/compile/registers.h"

namespace wavefuzz::sim {
namespace {

using llvm::Value;

constexpr llvm::Align kLineAlignment = llvm::Align::Of<Line>();

}  // namespace

Value* Registers::address(Slot slot, uint32_t chunk) {
  return code_.CreateInBoundsPtrAdd(frame_, code_.number(slot.offset + chunk * slot.step));
}

Registers::Register& Registers::at(Slot slot, uint32_t lane_bytes) {
  const auto known = current_.find(slot.offset);
  // A phi's place holds anything before its first copy.
  const bool computed =
      known != current_.end() && known->second->slot.step == slot.step && known->second->lane_bytes == lane_bytes;
  return computed ? *known->second : all_.emplace_back(Register{slot, lane_bytes});
}

void Registers::define(const Slot& slot, uint32_t lane_bytes, Make make) {
  const uint32_t last_use = program_.last_uses[&slot - program_.slots.data()];
  current_[slot.offset] = &all_.emplace_back(Register{slot, lane_bytes, std::move(make), last_use});
}

Value* Registers::value(Register& reg, uint32_t chunk) {
  if (reg.make) return reg.made[chunk] != nullptr ? reg.made[chunk] : reg.made[chunk] = reg.make(chunk);
  const bool uniform = reg.slot.step == 0;
  llvm::Type* lane = code_.getIntNTy(8 * reg.lane_bytes);
  if (reg.slot.offset >= program_.constant_bytes)
    return code_.CreateAlignedLoad(uniform ? lane : code_.chunk_type(reg.lane_bytes), address(reg.slot, chunk),
                                   kLineAlignment);
  const char* bytes =
      reinterpret_cast<const char*>(program_.initial_frame.data()) + reg.slot.offset + chunk * reg.slot.step;
  llvm::Constant* lanes = llvm::ConstantDataVector::getRaw({bytes, kChunkLanes * reg.lane_bytes}, kChunkLanes, lane);
  return uniform ? lanes->getAggregateElement(0U) : lanes;
}

Value* Registers::chunk(Register& reg, uint32_t chunk) {
  return reg.slot.step == 0 ? code_.CreateVectorSplat(kChunkLanes, scalar(reg)) : value(reg, chunk);
}

Value* Registers::array_of(Register& reg) {
  return code_.array_of(kMaxChunks, reg.lane_bytes, [&](uint32_t i) { return chunk(reg, i % chunks_); });
}

std::vector<Registers::Register*> Registers::sources_of(const Edge& edge) {
  std::vector<Register*> sources;
  sources.reserve(edge.copies.size());
  for (const Copy& copy : edge.copies) sources.push_back(&at(copy.from, copy.lane_bytes));
  return sources;
}

Registers::Make Registers::copied(const Copy& copy, bool merges, Register& source, Value* lanes) {
  return [=, this, &source, &old = at(copy.to, copy.lane_bytes)](uint32_t index) {
    if (copy.to.step == 0) {
      Value* shared = nullptr;
      if (source.slot.step == 0) {
        shared = scalar(source);
      } else {
        llvm::Type* lane = code_.getIntNTy(8 * copy.lane_bytes);
        Value* first =
            code_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, code_.CreateOr(lanes, 1ULL << 63), code_.getTrue());
        shared = code_.CreateLoad(lane, code_.CreateGEP(lane, array_of(source), first));
      }
      return code_.CreateSelect(code_.CreateIsNull(lanes), scalar(old), shared);
    }
    if (!merges) return chunk(source, index);
    // Volatile, or the optimizer would make a masked store of this; those are slow on AMD's processors.
    Value* others = old.make ? chunk(old, index)
                             : code_.CreateAlignedLoad(code_.chunk_type(copy.lane_bytes), address(copy.to, index),
                                                       kLineAlignment, true);
    Value* mask = code_.CreateTrunc(code_.CreateLShr(lanes, uint64_t{index} * kChunkLanes), code_.getInt16Ty());
    return code_.CreateSelect(code_.CreateBitCast(mask, llvm::FixedVectorType::get(code_.getInt1Ty(), kChunkLanes)),
                              chunk(source, index), others);
  };
}

void Registers::cross(const Edge& edge, Value* lanes) {
  for (const auto [copy, source] : llvm::zip_equal(edge.copies, sources_of(edge))) {
    Register& phi =
        all_.emplace_back(Register{copy.to, copy.lane_bytes, copied(copy, edge.merges, *source, lanes), copy.last_use});
    current_[copy.to.offset] = &phi;
  }
}

void Registers::cross_in_frame(const Edge& edge, llvm::ArrayRef<Register*> sources, Value* lanes) {
  for (const auto [copy, source] : llvm::zip_equal(edge.copies, sources)) {
    Register phi{copy.to, copy.lane_bytes, copied(copy, edge.merges, *source, lanes)};
    write(phi);
  }
}

void Registers::make_live(uint32_t from, uint32_t chunk) {
  for (const auto& [offset, reg] : current_) {
    if (reg->last_use >= from) value(*reg, reg->slot.step == 0 ? 0 : chunk);
  }
}

void Registers::commit(uint32_t from) {
  for (const auto& [offset, reg] : std::exchange(current_, {})) {
    if (reg->last_use >= from) write(*reg);
  }
}

void Registers::write(Register& reg) {
  for (uint32_t i = 0; i < (reg.slot.step == 0 ? 1 : chunks_); ++i)
    code_.CreateAlignedStore(chunk(reg, i), address(reg.slot, i), kLineAlignment);
}

}  // namespace wavefuzz::sim
