// Takes an address apart into a base that all lanes share and a scaled index. Every step is exact, also where the
// kernel's own arithmetic wraps.
#include <algorithm>

#include "fuzz/sim/decode/emitter.h"

namespace wavefuzz::sim {
namespace {

constexpr uint64_t kLargestScale = 1 << 16;

}  // namespace

Reg Emitter::scaled_index(const Sum& sum, int bits) {
  const Reg index = resize(*sum.index, 8 * (*this)[*sum.index].lane_bytes, bits, sum.is_signed);
  return sum.scale == 1 ? index : integer("mul", bits, {index, number(sum.scale, bits)});
}

Emitter::Sum Emitter::add_sums(const Sum& a, const Sum& b, int bits) {
  Sum sum = a.index ? a : b;
  sum.base = a.base && b.base ? integer("add", bits, {*a.base, *b.base}) : (a.base ? a.base : b.base);
  if (a.index && b.index) sum = {sum.base, integer("add", bits, {scaled_index(a, bits), scaled_index(b, bits)})};
  return sum;
}

Emitter::Sum Emitter::take_apart(Reg value, int depth) {
  if ((*this)[value].uniform) return {value};
  if (const auto known_sum = sums_.find(value); known_sum != sums_.end()) return known_sum->second;
  const int bits = 8 * (*this)[value].lane_bytes;
  const Sum whole{std::nullopt, value};
  if (depth == 0) return whole;
  const auto is = [&](const std::string& name) { return made_by(value, name + (bits == 32 ? ".i32" : ".i64")); };
  const auto times = [&](Sum sum, std::optional<uint64_t> factor) -> std::optional<Sum> {
    if (!factor || *factor == 0 || *factor > kLargestScale / sum.scale) return std::nullopt;
    if (sum.base && *factor != 1) sum.base = integer("mul", bits, {*sum.base, number(*factor, bits)});
    sum.scale *= static_cast<uint32_t>(*factor);
    return sum;
  };
  const auto part = [&](Reg reg) { return take_apart(reg, depth - 1); };
  const auto widened = [&](Reg narrow, bool is_signed) {
    return (*this)[narrow].uniform ? Sum{resize(narrow, 32, 64, is_signed)} : Sum{std::nullopt, narrow, 1, is_signed};
  };

  std::optional<Sum> sum;
  std::optional<Reg> rest;
  if (const auto x = is("add")) {
    sum = part((*x)[0]);
    rest = (*x)[1];
  } else if (const auto x = is("mad") ? is("mad") : is("mul")) {
    sum = times(part((*x)[0]), known((*x)[1]));
    if (x->size() == 3) rest = (*x)[2];
  } else if (const auto x = is("shl"); x && known((*x)[1]).value_or(32) < 32) {
    sum = times(part((*x)[0]), 1ULL << *known((*x)[1]));
  }
  for (const bool is_signed : {false, true}) {
    if (const auto x = made_by(value, is_signed ? "sext" : "zext")) sum = widened((*x)[0], is_signed);
    if (const auto x = made_by(value, is_signed ? "index.signed" : "index.unsigned")) {
      sum = times(widened((*x)[0], is_signed), known((*x)[1]));
      rest = (*x)[2];
    }
  }
  if (sum && rest) {
    const Sum other = part(*rest);
    // Two indices and no base to take out are best left as they are.
    sum = sum->base || other.base ? std::optional(add_sums(*sum, other, bits)) : std::nullopt;
  }
  // The parts are at hand wherever the value is only if they were made beside it.
  if (is_made_here(value)) sums_.emplace(value, sum.value_or(whole));
  return sum.value_or(whole);
}

Reg Emitter::without_constant(Reg value, uint64_t& constant, int depth) {
  const int bits = 8 * (*this)[value].lane_bytes;
  if (const auto fixed = known(value)) {
    constant += *fixed;
    return number(0, bits);
  }
  for (const char* name : {"index.signed", "index.unsigned"}) {
    if (const auto x = made_by(value, name); x && depth > 0) {
      const Reg base = without_constant((*x)[2], constant, depth - 1);
      return base == (*x)[2] ? value : emit(name, {(*x)[0], (*x)[1], base});
    }
  }
  for (const std::string name : {"add", "mul", "mad", "shl"}) {
    auto x = made_by(value, name + (bits == 32 ? ".i32" : ".i64"));
    if (!x || depth == 0 || (name != "add" && !known((*x)[1]))) continue;
    uint64_t factor = name == "add" ? 1 : *known((*x)[1]);
    if (name == "shl") factor = 1ULL << (factor % bits);
    uint64_t inner = 0;
    (*x)[0] = without_constant((*x)[0], inner, depth - 1);
    constant += inner * factor;
    if (name == "add" || name == "mad") x->back() = without_constant(x->back(), constant, depth - 1);
    if (x == made_by(value, name + (bits == 32 ? ".i32" : ".i64"))) return value;
    if (name == "add" && std::ranges::count(*x, number(0, bits)) > 0) return (*x)[known((*x)[0]) == 0U ? 1 : 0];
    return integer(name, bits, *x);
  }
  return value;
}

Regs Emitter::address_operands(Reg address, Access& access) {
  const int bits = 8 * (*this)[address].lane_bytes;
  const Sum sum = take_apart(address);
  Reg base = sum.base.value_or(number(0, bits));
  const Reg index = sum.index.value_or(constant(0));
  // Loads from one base can be checked together. A buffer's displacement also counts against its bound, so it stays.
  if (!access.buffer) base = without_constant(base, access.displacement);
  access.indexing = sum.is_signed ? Indexing::kSigned : Indexing::kUnsigned;
  if ((*this)[index].lane_bytes == 8) access.indexing = Indexing::kWide;
  if (bits == 32) access.indexing = Indexing::kLocal;
  access.scale = sum.index ? sum.scale : 1;
  access.step = access.bytes % access.scale == 0 ? access.bytes / access.scale : 0;
  return {base, index};
}

}  // namespace wavefuzz::sim
