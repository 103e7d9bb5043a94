// The V_CVT_* intrinsics for packed and 8-bit or 4-bit formats. Their names spell out what they do:
// cvt[.scalef32][.pk].TO.FROM, where "pk" takes two values at once.
#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {
namespace {

std::optional<Real> format_named(const Decoder& decoder, llvm::StringRef name) {
  if (name == "fp8") return decoder.fp8();
  if (name == "bf8") return decoder.bf8();
  if (name == "fp4") return kFp4;
  for (const Real format : {kF16, kBf16, kF32}) {
    if (name == format.name) return format;
  }
  return std::nullopt;
}

/// The scaled conversions use only their scale's exponent (CDNA 4 ISA, V_CVT_SCALEF32_PK_FP8_F32).
Reg power_of_two(Decoder& decoder, const llvm::Value* scale) {
  // As in e8m0, exponent 0 is 2^-127 and exponent 255 is NaN.
  const Reg bits = decoder.integer("and", 32, {decoder.scalar(scale), decoder.constant(0x7f800000)});
  return decoder.select(decoder.integer("eq", 32, {bits, decoder.constant(0x7f800000)}), decoder.constant(0x7fc00000),
                        decoder.integer("umax", 32, {bits, decoder.constant(0x00400000)}));
}

/// (source word, [scale,] selector) to one value or two.
Regs widen(Decoder& decoder, const llvm::CallInst& call, Real from, Real to, bool scaled, int count) {
  const int first = static_cast<int>(immediate(call, scaled ? 2 : 1)) * count * from.bits;
  Regs values;
  for (int i = 0; i < count; ++i) {
    Reg value = decoder.convert(decoder.field(decoder.scalar(call.getArgOperand(0)), first + i * from.bits, from.bits),
                                from, kF32);
    if (scaled) value = decoder.real("fmul", kF32, {value, power_of_two(decoder, call.getArgOperand(1))});
    values.push_back(decoder.convert(value, kF32, to));
  }
  return values;
}

/// Unscaled: (a, b, old, selector). Scaled: (old, a and b or their vector, scale, selector).
Regs narrow_pair(Decoder& decoder, const llvm::CallInst& call, Real from, Real to, bool scaled) {
  const unsigned last = call.arg_size() - 1;
  Regs values;
  for (unsigned i = scaled ? 1 : 0; values.size() < 2; ++i)
    llvm::append_range(values, decoder.value(call.getArgOperand(i)));
  for (Reg& value : values) {
    value = decoder.convert(value, from, kF32);
    if (scaled) value = decoder.real("fdiv", kF32, {value, power_of_two(decoder, call.getArgOperand(last - 1))});
  }
  const Reg old = decoder.words(call.getArgOperand(scaled ? 0 : 2))[0];
  const int width = 2 * to.bits;
  const Reg word = decoder.with_field(old, static_cast<int>(immediate(call, last)) * width, width,
                                      decoder.convert_pair(values[0], values[1], to));
  return decoder.as_value({word}, call.getType());
}

}  // namespace

std::optional<Regs> decode_conversion_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name) {
  if (name == "cvt.pkrtz") {
    const auto half = [&](unsigned index) {
      return decoder.emit("narrow.f16.toward_zero", {decoder.scalar(call.getArgOperand(index))});
    };
    return Regs{half(0), half(1)};
  }
  if (!name.consume_front("cvt.")) return std::nullopt;
  const bool scaled = name.consume_front("scalef32.");
  const bool paired = name.consume_front("pk.");
  const auto to = format_named(decoder, name.split('.').first);
  const auto from = format_named(decoder, name.split('.').second);
  if (!from || !to || (!paired && to->bits != 32)) return std::nullopt;
  return from->bits < to->bits ? widen(decoder, call, *from, *to, scaled, paired ? 2 : 1)
                               : narrow_pair(decoder, call, *from, *to, scaled);
}

}  // namespace wavefuzz::sim
