// Memory ops of any size, as pieces of the sizes that the executor has.
#include <algorithm>
#include <bit>

#include "fuzz/sim/decode/emitter.h"

namespace wavefuzz::sim {
namespace {

uint32_t piece_size(uint32_t remaining) { return std::min(std::bit_floor(remaining), 16U); }

void advance(Place& place, uint32_t bytes) {
  place.access.displacement += bytes;
  place.access.alignment = 1;  // The first piece has answered for it.
}

}  // namespace

Place Emitter::buffer(const Regs& descriptor, Reg offset, Reg scalar_offset) {
  // A raw buffer: a 48-bit base, a stride that only indexed accesses use, its size in bytes, and flags. The scalar
  // offset counts in the range check, as in AMD's emulator (rocjitsu, addr_calc_buffer.h), whatever LLVM's comments
  // say. RDNA 3's OOB_SELECT and CDNA's ADD_TID choose other checks.
  const auto flags = known(descriptor[3]);
  if (flags && (architecture().wave_size == 32 ? ((*flags >> 28) & 3) != 3 : ((*flags >> 23) & 1) != 0)) {
    throw Unsupported("a buffer descriptor whose flags do not ask for this architecture's raw range check");
  }
  Reg base = pair(descriptor[0], field(descriptor[1], 0, 16));
  Reg size = descriptor[2];
  if (known(scalar_offset) != 0U) {
    base = emit("index.unsigned", {scalar_offset, constant(1), base});
    size = emit("usub.sat.i32", {size, scalar_offset});
  }
  return {{.buffer = true},
          {emit("index.unsigned", {offset, constant(1), base}), emit("usub.sat.i32", {size, offset})}};
}

Regs Emitter::access(const char* operation, const Place& place, uint32_t bytes, const Regs& words, bool has_result) {
  const bool shared_result = words.empty() && !place.per_lane &&
                             std::ranges::all_of(place.address, [&](Reg reg) { return (*this)[reg].uniform; });
  Regs results;
  for (uint32_t at = 0; has_result && at < bytes; at += 4) results.push_back(fresh(4, shared_result));
  Regs operands = place.address;
  operands.insert(operands.end(), words.begin(), words.end());
  program().accesses.push_back(place.access);
  const std::string name =
      std::string(operation) + "." + std::to_string(bytes) + ".p" + std::to_string(8 * (*this)[operands[0]].lane_bytes);
  emit_into(results, name, operands, program().accesses.size() - 1);
  return results;
}

Regs Emitter::load(Place place, uint32_t bytes) {
  Regs words;
  for (uint32_t at = 0; at < bytes;) {
    const uint32_t size = piece_size(bytes - at);
    const Regs piece = access("load", place, size, {}, true);
    if (at % 4 == 0) {
      words.insert(words.end(), piece.begin(), piece.end());
    } else {
      words.back() = emit("shl_or.i32", {piece[0], constant(uint64_t{8} * (at % 4)), words.back()});
    }
    at += size;
    advance(place, size);
  }
  return words;
}

void Emitter::store(Place place, uint32_t bytes, const Regs& words) {
  for (uint32_t at = 0; at < bytes;) {
    const uint32_t size = piece_size(bytes - at);
    Regs piece(words.begin() + at / 4, words.begin() + (at + size + 3) / 4);
    if (at % 4 != 0) piece[0] = field(piece[0], static_cast<int>(8 * (at % 4)), 8);
    access("store", place, size, piece, false);
    at += size;
    advance(place, size);
  }
}

Regs Emitter::update(const Place& place, uint32_t bytes, const Regs& words) {
  return access("update", place, bytes, words, true);
}

}  // namespace wavefuzz::sim
