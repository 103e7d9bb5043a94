// The V_CVT_* intrinsics for packed and 8-bit or 4-bit formats. Their names spell out what they do:
// cvt[.scalef32][.pk].TO.FROM, where "pk" takes two values at once.
#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {
namespace {

std::optional<Reg> scale_at(Decoder& decoder, const llvm::CallInst& call, bool scaled, unsigned index) {
  return scaled ? std::optional(decoder.scalar(call.getArgOperand(index))) : std::nullopt;
}

/// (source word, [scale,] selector) to one value or two.
Regs widen(Decoder& decoder, const llvm::CallInst& call, Real from, Real to, bool scaled, int count) {
  const int first = static_cast<int>(immediate(call, scaled ? 2 : 1)) * count * from.bits;
  Regs values;
  for (int i = 0; i < count; ++i) {
    const Reg code = decoder.field(decoder.scalar(call.getArgOperand(0)), first + i * from.bits, from.bits);
    values.push_back(decoder.convert_scaled(code, from, to, scale_at(decoder, call, scaled, 1)));
  }
  return values;
}

/// Unscaled: (a, b, old, selector). Scaled: (old, a and b or their vector, scale, selector).
Regs narrow_pair(Decoder& decoder, const llvm::CallInst& call, Real from, Real to, bool scaled) {
  const unsigned last = call.arg_size() - 1;
  Regs values;
  for (unsigned i = scaled ? 1 : 0; values.size() < 2; ++i)
    llvm::append_range(values, decoder.value(call.getArgOperand(i)));
  for (Reg& value : values) value = decoder.convert_scaled(value, from, to, scale_at(decoder, call, scaled, last - 1));
  const Reg old = decoder.words(call.getArgOperand(scaled ? 0 : 2))[0];
  const int width = 2 * to.bits;
  const Reg word = decoder.with_field(old, static_cast<int>(immediate(call, last)) * width, width,
                                      decoder.to_words(values, to.bits)[0]);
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
  const auto to = decoder.format(name.split('.').first);
  const auto from = decoder.format(name.split('.').second);
  if (!from || !to || (!paired && to->bits != 32)) return std::nullopt;
  return from->bits < to->bits ? widen(decoder, call, *from, *to, scaled, paired ? 2 : 1)
                               : narrow_pair(decoder, call, *from, *to, scaled);
}

}  // namespace wavefuzz::sim
