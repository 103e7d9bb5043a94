// MFMA and WMMA. A row gives the primitive and the formats of A and B; the depth follows from the operands' size.
#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {
namespace {

enum class Element : uint8_t { kF32, kXf32, kF16, kBf16, kFp8, kBf8, kI8, kU8, kI4, kU4 };

struct Row {
  const char* primitive;
  Element a;
  Element b;
};

const llvm::StringMap<Row>& rows() {
  using enum Element;
  static const llvm::StringMap<Row> kRows = [] {
    llvm::StringMap<Row> rows{
        {"wmma.f32.16x16x16.f16", {"wmma.16.f32", Element::kF16, Element::kF16}},
        {"wmma.f32.16x16x16.bf16", {"wmma.16.f32", Element::kBf16, Element::kBf16}},
        {"wmma.i32.16x16x16.iu8", {"wmma.16.i32", kI8, kI8}},
        {"wmma.i32.16x16x16.iu4", {"wmma.16.i32", kI4, kI4}},
    };
    // Each MFMA comes as 16x16xK and as 32x32x(K/2).
    const auto add = [&](int depth, const std::string& suffix, Element a, Element b) {
      const bool whole = a == kI8;
      const std::string stem = whole ? "mfma.i32." : "mfma.f32.";
      rows[stem + "16x16x" + std::to_string(depth) + suffix] = {whole ? "mfma.16.i32" : "mfma.16.f32", a, b};
      rows[stem + "32x32x" + std::to_string(depth / 2) + suffix] = {whole ? "mfma.32.i32" : "mfma.32.f32", a, b};
    };
    add(4, "f32", Element::kF32, Element::kF32);
    add(8, ".xf32", kXf32, kXf32);
    add(16, "f16", Element::kF16, Element::kF16);
    add(32, ".f16", Element::kF16, Element::kF16);
    add(16, "bf16.1k", Element::kBf16, Element::kBf16);
    add(32, ".bf16", Element::kBf16, Element::kBf16);
    add(32, ".fp8.fp8", kFp8, kFp8);
    add(32, ".fp8.bf8", kFp8, kBf8);
    add(32, ".bf8.fp8", kBf8, kFp8);
    add(32, ".bf8.bf8", kBf8, kBf8);
    add(32, ".i8", kI8, kI8);
    add(64, ".i8", kI8, kI8);
    return rows;
  }();
  return kRows;
}

/// A lane's elements of one operand, as fp32 or int32.
Regs unpack(Decoder& decoder, const llvm::Value* operand, Element element) {
  const bool whole = element >= Element::kI8;
  Real format = kF32;
  if (element == Element::kF16) format = kF16;
  if (element == Element::kBf16) format = kBf16;
  if (element == Element::kFp8) format = decoder.fp8();
  if (element == Element::kBf8) format = decoder.bf8();
  const int integer_bits = element >= Element::kI4 ? 4 : 8;
  const int bits = whole ? integer_bits : format.bits;
  const Regs words = decoder.words(operand);
  Regs elements = decoder.from_words(words, bits, words.size() * 32 / bits);
  for (Reg& reg : elements) {
    reg = whole ? decoder.resize(reg, bits, 32, element == Element::kI8 || element == Element::kI4)
                : decoder.convert(reg, format, kF32);
    // XF32 keeps ten bits of mantissa.
    if (element == Element::kXf32) reg = decoder.integer("and", 32, {reg, decoder.constant(0xffffe000)});
    if (decoder[reg].uniform) reg = decoder.emit("spread", {reg});
  }
  return elements;
}

}  // namespace

std::optional<Regs> decode_matrix_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name) {
  const auto found = rows().find(name);
  if (found == rows().end()) return std::nullopt;
  Row row = found->second;
  std::array<unsigned, 3> at{0, 1, 2};
  const bool signs_given = name.starts_with("wmma.i32");
  if (signs_given) {
    at = {1, 3, 4};
    const Element is_unsigned = row.a == Element::kI8 ? Element::kU8 : Element::kU4;
    if (immediate(call, 0) == 0) row.a = is_unsigned;
    if (immediate(call, 2) == 0) row.b = is_unsigned;
  }
  for (unsigned i = at[2] + 1; i < call.arg_size(); ++i) {
    if (immediate(call, i) != 0) throw Unsupported(name.str() + " with a broadcast, lane-group or clamp modifier");
  }
  Regs operands = unpack(decoder, call.getArgOperand(at[0]), row.a);
  const size_t depth = operands.size();
  llvm::append_range(operands, unpack(decoder, call.getArgOperand(at[1]), row.b));
  Regs results = decoder.value(call.getArgOperand(at[2]));
  llvm::append_range(operands, results);
  for (Reg& result : results) result = decoder.fresh(4, false);
  decoder.emit_into(results, row.primitive, operands, depth);
  return results;
}

}  // namespace wavefuzz::sim
