// The loads and stores of inline assembly.
#include "fuzz/sim/decode/assembler.h"

namespace wavefuzz::sim {
namespace {

const llvm::StringMap<uint32_t> kSizes{
    {"byte", 1},     {"ubyte", 1}, {"b8", 1},    {"u8", 1},      {"short", 2},  {"ushort", 2},   {"b16", 2},
    {"u16", 2},      {"dword", 4}, {"b32", 4},   {"dwordx2", 8}, {"b64", 8},    {"dwordx3", 12}, {"b96", 12},
    {"dwordx4", 16}, {"b128", 16}, {"sbyte", 1}, {"i8", 1},      {"sshort", 2}, {"i16", 2},
};

}  // namespace

/// From the operands that start at `index`, and the instruction's offset.
Place Assembler::address(llvm::StringRef space, size_t index) {
  const auto wide = [&](size_t at) { return decoder_.from_words(source(at, 2), 64, 1)[0]; };
  const int64_t offset = take_number("offset", 0);
  if (space == "buffer") {
    // The instruction's offset and the lane's add up in 32 bits.
    const Reg own = take("offen") ? source(index)[0] : decoder_.constant(0);
    return decoder_.buffer(source(index + 1, 4), decoder_.integer("add", 32, {own, decoder_.number(offset)}),
                           source(index + 2)[0]);
  }
  const Access access{.displacement = static_cast<uint64_t>(offset), .aperture = space == "ds" ? kSharedAperture : 0};
  if (space == "ds") return {access, {decoder_.shared_address(source(index)[0])}};
  const size_t base = statement_.operands.size() - 1;
  if (space == "flat" || is_name(base, "off")) return {access, {wide(index)}, space == "flat"};
  return {access, {decoder_.emit("index.unsigned", {source(index)[0], decoder_.constant(1), wide(base)})}};
}

/// DS_READ2 and DS_WRITE2, whose two offsets count in `unit` bytes.
void Assembler::access_pair(bool loads, uint32_t bytes, uint32_t unit) {
  Place place = address("ds", loads ? 1 : 0);
  Regs words;
  for (const size_t i : {0, 1}) {
    place.access.displacement = unit * take_number(i == 0 ? "offset0" : "offset1", 0);
    if (loads) {
      llvm::append_range(words, decoder_.load(place, bytes));
    } else {
      decoder_.store(place, bytes, source(1 + i, bytes / 4));
    }
  }
  if (loads) assign(words);
}

bool Assembler::access_memory(llvm::StringRef name) {
  auto [space, rest] = name.split('_');
  const bool loads = rest.consume_front("load") || rest.consume_front("read");
  if (!llvm::is_contained({"global", "flat", "buffer", "ds"}, space) ||
      (!loads && !rest.consume_front("store") && !rest.consume_front("write")))
    return false;
  const bool twice = space == "ds" && (rest.consume_front("2") || rest.consume_front("_2addr"));
  const bool spaced = twice && (rest.consume_front("st64") || rest.consume_front("_stride64"));
  const bool to_shared = loads && (rest.consume_front("_lds") || take("lds"));
  const auto [size, transposed] = rest.drop_front(rest.empty() ? 0 : 1).split("_tr_b");
  const uint32_t bytes = kSizes.lookup(size);
  if (bytes == 0 || (twice && bytes < 4) || !llvm::is_contained({"", "4", "6", "8", "16"}, transposed)) return false;
  if (twice) {
    access_pair(loads, bytes, spaced ? 64 * bytes : bytes);
    return true;
  }
  const bool is_signed = llvm::is_contained({"sbyte", "i8", "sshort", "i16"}, size);
  if (to_shared && is_signed) return false;

  // A buffer instruction has its data first; the others have the address first when they store.
  const size_t first = (loads || space == "buffer") && !to_shared ? 1 : 0;
  const auto offset = statement_.modifiers.find("offset");
  const int64_t moved = offset != statement_.modifiers.end() && !offset->second.empty() ? offset->second[0] : 0;
  Place place = address(space, first);
  uint32_t policy = 0;
  for (const auto& [flag, bit] :
       {std::pair("glc", 1U), {"sc0", 1U}, {"slc", 2U}, {"nt", 2U}, {"dlc", 4U}, {"sc1", 16U}})
    policy |= take(flag) ? bit : 0;
  decoder_.apply_cache_policy(place.access, policy, bytes, call_);
  if (to_shared) {
    const Access shared{.displacement = static_cast<uint64_t>(moved), .aperture = kSharedAperture};
    decoder_.load_to_shared(place, {shared, {decoder_.shared_address(decoder_.setting(Setting::kM0))}}, bytes);
  } else if (loads) {
    Regs words = decoder_.load(place, bytes);
    if (is_signed) words[0] = decoder_.resize(words[0], static_cast<int>(8 * bytes), 32, true);
    assign(transposed.empty() ? words : decoder_.transpose(words, std::stoi(transposed.str())));
  } else {
    decoder_.store(place, bytes, source(1 - first, (bytes + 3) / 4));
  }
  return true;
}

}  // namespace wavefuzz::sim
