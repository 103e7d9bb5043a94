#include <algorithm>
#include <limits>
#include <set>

#include "fuzz/sim/decode/emitter.h"

namespace wavefuzz::sim {
namespace {

uint64_t ones(int bits) { return bits >= 64 ? ~0ULL : (1ULL << bits) - 1; }
int held_bits(int bits) { return bits <= 32 ? 32 : 64; }
std::string suffix(int bits) { return bits <= 32 ? ".i32" : ".i64"; }
bool is(Real a, Real b) { return std::string_view(a.name) == b.name; }

}  // namespace

std::optional<Real> Emitter::format(std::string_view name) const {
  const std::array<std::pair<std::string_view, Real>, 8> formats{{{"f32", kF32},
                                                                  {"f16", kF16},
                                                                  {"bf16", kBf16},
                                                                  {"fp8", fp8()},
                                                                  {"bf8", bf8()},
                                                                  {"fp6", kFp6},
                                                                  {"bf6", kBf6},
                                                                  {"fp4", kFp4}}};
  const auto* found = std::ranges::find(formats, name, &std::pair<std::string_view, Real>::first);
  return found != formats.end() ? std::optional(found->second) : std::nullopt;
}

Reg Emitter::setting(Setting which) {
  // Not `emit`, which would reuse an earlier reading.
  const Reg value = fresh(4, true);
  emit_into({value}, "setting", {}, static_cast<uint64_t>(which));
  return value;
}

Reg Emitter::number(uint64_t value, int bits) { return constant(value & ones(bits), held_bits(bits) / 8); }

Reg Emitter::integer(const std::string& operation, int bits, Regs operands) {
  if (bits > 64) throw Unsupported(operation + " on an integer of " + std::to_string(bits) + " bits");
  const int held = held_bits(bits);
  const auto plain = [&](const std::string& name, const Regs& regs) { return emit(name + suffix(bits), regs); };
  if (bits == held) return plain(operation, operands);

  using Names = std::set<std::string_view>;
  const Reg spare = number(held - bits, held);
  // These work on the top bits as they would on the whole.
  if (Names{"uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "slt", "sle", "smin", "smax", "abs"}.contains(operation)) {
    for (Reg& operand : operands) operand = plain("shl", {operand, spare});
    const Reg result = plain(operation, operands);
    return operation == "slt" || operation == "sle" ? result : plain("lshr", {result, spare});
  }
  if (operation == "bswap" || operation == "bitreverse") return plain("lshr", {plain(operation, operands), spare});
  if (operation == "ctlz") return plain("sub", {plain(operation, operands), spare});
  if (operation == "cttz") return plain("umin", {plain(operation, operands), number(bits, held)});
  if (operation == "fshl" || operation == "fshr") {
    const Reg count = plain("urem", {operands[2], number(bits, held)});
    const Reg up = operation == "fshl" ? count : plain("sub", {number(bits, held), count});
    const Reg down = plain("sub", {number(bits, held), up});
    return resize(plain("or", {plain("shl", {operands[0], up}), plain("lshr", {operands[1], down})}), held, bits,
                  false);
  }
  if (Names{"sdiv", "srem", "ashr"}.contains(operation)) {
    for (Reg& operand : operands) operand = resize(operand, bits, held, true);
  } else if (!Names{"add", "sub", "mul", "mad", "shl"}.contains(operation)) {
    return plain(operation, operands);
  }
  return resize(plain(operation, operands), held, bits, false);
}

Reg Emitter::resize(Reg value, int from, int to, bool is_signed) {
  if (from == to) return value;
  if (to < from) {
    if (to > 32) return emit("and.i64", {value, number(ones(to), 64)});
    return field(from > 32 ? low(value) : value, 0, to);
  }
  if (!is_signed) return from <= 32 && to > 32 ? emit("zext", {value}) : value;
  if (from < 32) value = emit("sbfe.i32", {value, constant(0), constant(from)});
  if (from > 32) value = emit("ashr.i64", {emit("shl.i64", {value, number(64 - from, 64)}), number(64 - from, 64)});
  if (from <= 32 && to > 32) value = emit("sext", {value});
  return resize(value, held_bits(to), to, false);
}

Reg Emitter::select(Reg condition, Reg yes, Reg no) {
  if (const auto value = known(condition)) return *value != 0 ? yes : no;
  return yes == no ? yes : emit("select" + suffix((*this)[yes].lane_bytes * 8), {condition, yes, no});
}

Reg Emitter::low(Reg pair) {
  for (const char* maker : {"pair", "zext", "sext"}) {
    if (const auto parts = made_by(pair, maker)) return (*parts)[0];
  }
  return emit("low", {pair});
}

Reg Emitter::high(Reg pair) {
  const auto parts = made_by(pair, "pair");
  return parts ? (*parts)[1] : emit("high", {pair});
}

Reg Emitter::pair(Reg low, Reg high) {
  const auto whole = made_by(low, "low");
  return whole && whole == made_by(high, "high") ? (*whole)[0] : emit("pair", {low, high});
}

Reg Emitter::field(Reg word, int at, int width) {
  if (width == 32) return word;
  const auto parts = packed_.find({word, width});
  if (parts != packed_.end() && at % width == 0 && static_cast<size_t>(at / width) < parts->second.size())
    return parts->second[at / width];
  if (const auto shift = made_by(word, "lshr.i32")) {
    const uint64_t by = known((*shift)[1]).value_or(32);
    if (by + at + width <= 32) return field((*shift)[0], at + static_cast<int>(by), width);
  }
  return emit("ubfe.i32", {word, constant(at), constant(width)});
}

Reg Emitter::with_field(Reg word, int at, int width, Reg value) {
  return emit("shl_or.i32", {value, constant(at), emit("and.i32", {word, constant(~(ones(width) << at))})});
}

Reg Emitter::pack(std::span<const Reg> parts, int bits) {
  if (const auto first = made_by(parts[0], "ubfe.i32"); first && parts.size() * bits == 32) {
    bool whole = true;
    for (size_t i = 0; i < parts.size(); ++i)
      whole &= made_by(parts[i], "ubfe.i32") == Regs{(*first)[0], constant(i * bits), constant(bits)};
    if (whole) return (*first)[0];
  }
  Reg word = parts[0];
  for (size_t i = 1; i < parts.size(); ++i) word = emit("shl_or.i32", {parts[i], constant(i * bits), word});
  // A lone part is its own word, and was not made here.
  if (parts.size() > 1 && (*this)[word].constant.empty()) packed_[{word, bits}] = Regs(parts.begin(), parts.end());
  return word;
}

Regs Emitter::to_words(const Regs& elements, int bits) {
  if (elements.size() > 1 && bits > 32 && bits < 64)
    throw Unsupported("a vector of " + std::to_string(bits) + "-bit elements");
  if (elements.size() > 1 && bits < 32 && 32 % bits != 0) {
    Regs words((elements.size() * bits + 31) / 32, constant(0));
    for (size_t i = 0, at = 0; i < elements.size(); ++i, at += bits) {
      words[at / 32] = emit("shl_or.i32", {elements[i], constant(at % 32), words[at / 32]});
      if (at % 32 + bits > 32) words[at / 32 + 1] = emit("lshr.i32", {elements[i], constant(32 - at % 32)});
    }
    return words;
  }
  Regs words;
  const size_t together = std::max(32 / bits, 1);
  for (size_t i = 0; i < elements.size(); i += together) {
    if (bits > 32) {
      words.insert(words.end(), {low(elements[i]), high(elements[i])});
    } else {
      words.push_back(pack(std::span(elements).subspan(i, std::min(together, elements.size() - i)), bits));
    }
  }
  return words;
}

Regs Emitter::from_words(const Regs& words, int bits, size_t count) {
  if (count > 1 && bits > 32 && bits < 64) throw Unsupported("a vector of " + std::to_string(bits) + "-bit elements");
  Regs elements;
  for (size_t i = 0; i < count; ++i) {
    const size_t word = i * bits / 32;
    const auto at = static_cast<int>(i * bits % 32);
    if (bits > 32) {
      elements.push_back(resize(pair(words[2 * i], words[2 * i + 1]), 64, bits, false));
    } else if (at + bits > 32) {
      elements.push_back(field(emit("fshr.i32", {words[word + 1], words[word], constant(at)}), 0, bits));
    } else {
      elements.push_back(field(words[word], at, bits));
    }
  }
  return elements;
}

Reg Emitter::real(const std::string& operation, Real type, Regs operands) {
  if (type.bits >= 32) return emit(operation + "." + type.name, operands);
  const uint64_t sign = 1ULL << (type.bits - 1);
  if (operation == "fneg") return emit("xor.i32", {operands[0], constant(sign)});
  if (operation == "fabs") return emit("and.i32", {operands[0], constant(sign - 1)});
  // fp32 has enough spare bits for a single operation to round as if once, but not for a product and a sum.
  const Real wide = operation == "fma" ? kF64 : kF32;
  for (Reg& operand : std::span(operands).first(operation == "ldexp" ? 1 : operands.size()))
    operand = convert(operand, type, wide);
  return convert(real(operation, wide, operands), wide, type);
}

Reg Emitter::real_query(const std::string& operation, Real type, Regs operands, size_t count) {
  const Real wide = type.bits == 64 ? kF64 : kF32;
  for (Reg& operand : std::span(operands).first(count)) {
    operand = convert(operand, type, wide);
    // Widening makes a subnormal normal; this scale makes it subnormal again.
    if (operation == "class" && is(type, kF16))
      operand = real("fmul", kF32, {operand, constant(std::bit_cast<uint32_t>(0x1p-112F))});
  }
  return emit(operation + "." + wide.name, operands);
}

Reg Emitter::convert(Reg value, Real from, Real to) {
  if (is(from, to)) return value;
  if (from.bits == 64) value = emit(to.bits == 32 ? "f64.to.f32" : "f64.to.f32.odd", {value});
  if (from.bits < 32) {
    const auto within = made_by(value, "ubfe.i32");
    const bool direct = within && known((*within)[2]) == static_cast<uint64_t>(from.bits);
    value =
        emit(std::string("widen.") + from.name, direct ? Regs{(*within)[0], (*within)[1]} : Regs{value, constant(0)});
  }
  if (to.bits == 64) return emit("f32.to.f64", {value});
  return to.bits == 32 ? value : emit(std::string("narrow.") + to.name, {clamp_overflow(value, to)});
}

/// Under FP16_OVFL, a finite value too large for fp16 or an 8-bit format becomes the largest (CDNA 3 ISA, "Mode
/// Register").
Reg Emitter::clamp_overflow(Reg value, Real to) {
  static const std::map<std::string_view, float> kLargest{
      {"f16", 65504}, {"e4m3", 448}, {"e4m3fnuz", 240}, {"e5m2", 57344}, {"e5m2fnuz", 57344}};
  if (!follows_mode_ || !kLargest.contains(to.name)) return value;
  const auto bound = [&](float limit) { return constant(std::bit_cast<uint32_t>(limit)); };
  const Reg finite = emit("olt.f32", {emit("fabs.f32", {value}), bound(std::numeric_limits<float>::infinity())});
  return select(emit("and.i32", {finite, setting(Setting::kClampOverflow)}),
                emit("fmed3.f32", {value, bound(-kLargest.at(to.name)), bound(kLargest.at(to.name))}), value);
}

Reg Emitter::power_of_two(Reg code) {
  // Code 0 is 2^-127, and code 255 is NaN.
  return select(integer("eq", 32, {code, constant(255)}), constant(0x7fc00000),
                integer("umax", 32, {integer("shl", 32, {code, constant(23)}), constant(0x00400000)}));
}

Reg Emitter::convert_scaled(Reg value, Real from, Real to, std::optional<Reg> scale) {
  value = convert(value, from, kF32);
  // Only the scale's exponent counts (CDNA 4 ISA, V_CVT_SCALEF32_PK_FP8_F32).
  if (scale) value = real(from.bits < to.bits ? "fmul" : "fdiv", kF32, {value, power_of_two(field(*scale, 23, 8))});
  return convert(value, kF32, to);
}

Reg Emitter::to_integer(Reg value, Real from, int bits, bool is_signed) {
  if (bits > 64) throw Unsupported("a conversion to an integer of " + std::to_string(bits) + " bits");
  const Real wide = from.bits == 64 ? kF64 : kF32;
  const std::string name = std::string(wide.name) + (is_signed ? ".to.s" : ".to.u") + std::to_string(held_bits(bits));
  return resize(emit(name, {convert(value, from, wide)}), held_bits(bits), bits, false);
}

Reg Emitter::from_integer(Reg value, int bits, bool is_signed, Real to) {
  if (bits > 64) throw Unsupported("a conversion from an integer of " + std::to_string(bits) + " bits");
  const Real wide = to.bits == 32 || (to.bits < 32 && bits <= 24) ? kF32 : kF64;
  const std::string name = (is_signed ? "s" : "u") + std::to_string(held_bits(bits)) + ".to." + wide.name;
  return convert(emit(name, {resize(value, bits, held_bits(bits), is_signed)}), wide, to);
}

Reg Emitter::convert_pair(Reg low, Reg high, Real to) {
  return to_words({convert(low, kF32, to), convert(high, kF32, to)}, to.bits)[0];
}

Reg Emitter::dot2(Reg a, Reg b, Reg sum, Real type) {
  for (const int at : {0, 16})
    sum = real("fma", kF32, {convert(field(a, at, 16), type, kF32), convert(field(b, at, 16), type, kF32), sum});
  return sum;
}

Reg Emitter::dot(Reg a, bool a_signed, Reg b, bool b_signed, Reg sum, int bits) {
  for (int at = 0; at < 32; at += bits) {
    const auto part = [&](Reg word, bool is_signed) {
      return emit(is_signed ? "sbfe.i32" : "ubfe.i32", {word, constant(at), constant(bits)});
    };
    sum = emit("mad.i32", {part(a, a_signed), part(b, b_signed), sum});
  }
  return sum;
}

}  // namespace wavefuzz::sim
