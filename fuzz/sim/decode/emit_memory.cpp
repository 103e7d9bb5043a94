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

/// A descriptor has a 48-bit base, a stride that only indexed accesses use, its size in bytes or records, and flags.
/// The range checks are those of AMD's emulator (rocjitsu, addr_calc_buffer.h): the scalar offset counts in them,
/// whatever LLVM's comments say.
Place Emitter::buffer(const Regs& descriptor, Reg offset, Reg scalar_offset, std::optional<Reg> index) {
  // RDNA 3's OOB_SELECT and CDNA's ADD_TID choose other checks.
  const auto flags = known(descriptor[3]);
  if (flags && (architecture().wave_size == 32 ? !index && ((*flags >> 28) & 3) != 3 : ((*flags >> 23) & 1) != 0)) {
    throw Unsupported("a buffer descriptor whose flags do not ask for this architecture's raw range check");
  }
  Reg base = pair(descriptor[0], field(descriptor[1], 0, 16));
  Reg size = descriptor[2];
  if (known(scalar_offset) != 0U) {
    base = emit("index.unsigned", {scalar_offset, constant(1), base});
    size = emit("usub.sat.i32", {size, scalar_offset});
  }
  Reg room = emit("usub.sat.i32", {size, offset});
  if (index) {
    base = emit("index.unsigned", {*index, field(descriptor[1], 16, 14), base});
    room = structured_room(descriptor, *index, offset, room);
  }
  return {{.buffer = true}, {emit("index.unsigned", {offset, constant(1), base}), room}};
}

Reg Emitter::structured_room(const Regs& descriptor, Reg index, Reg offset, Reg raw_room) {
  const Reg stride = field(descriptor[1], 16, 14);
  const auto all_if = [&](Reg condition, Reg room) { return select(condition, room, constant(0)); };
  const Reg is_record = integer("ult", 32, {index, descriptor[2]});
  const Reg by_index = all_if(is_record, constant(~0U));
  if (architecture().wave_size == 64) return select(integer("eq", 32, {stride, constant(0)}), raw_room, by_index);
  const auto flags = known(descriptor[3]);
  if (!flags || known(field(descriptor[1], 16, 16)).value_or(0) >> 14 != 0)
    throw Unsupported("a structured buffer that is swizzled, or whose flags vary");
  switch ((*flags >> 28) & 3) {
    case 0: return all_if(is_record, emit("usub.sat.i32", {stride, offset}));
    case 1: return by_index;
    case 2: return all_if(integer("ne", 32, {descriptor[2], constant(0)}), constant(~0U));
    default: return raw_room;
  }
}

void Emitter::load_to_shared(const Place& from, Place to, uint32_t bytes) {
  to.address[0] = integer("mad", 32, {lane_id(), constant(bytes <= 4 ? 4 : 16), emit("readfirstlane", to.address)});
  store(to, std::max(bytes, 4U), load(from, bytes));
}

Regs Emitter::access(const char* operation, const Place& place, uint32_t bytes, const Regs& words, bool has_result) {
  const bool shared_result = words.empty() && !place.per_lane &&
                             std::ranges::all_of(place.address, [&](Reg reg) { return (*this)[reg].uniform; });
  Regs results;
  for (uint32_t at = 0; has_result && at < bytes; at += 4) results.push_back(fresh(4, shared_result));
  Access access = place.access;
  access.bytes = bytes;
  access.member = {site(), 0};
  Regs operands = address_operands(place.address[0], access);
  operands.insert(operands.end(), place.address.begin() + 1, place.address.end());
  operands.insert(operands.end(), words.begin(), words.end());
  program().accesses.push_back(access);
  emit_into(results, std::string(operation) + "." + std::to_string(bytes), operands, program().accesses.size() - 1);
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
