// MFMA and WMMA. A row gives the shape and the formats of A and B; the depth follows from the operands' size. The
// register layouts are those of AMD's matrix instruction calculator.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {
namespace {

struct Row {
  uint32_t size;  ///< Of a block of D, each way.
  uint32_t blocks;
  /// A floating-point format's name, xf32, or i8, u8, i4 or u4.
  llvm::StringRef a;
  llvm::StringRef b;
};

/// By what an intrinsic's name and its instruction's mnemonic have in common.
const llvm::StringMap<Row>& mfma_rows() {
  static const llvm::StringMap<Row> kRows = [] {
    llvm::StringMap<Row> rows;
    const auto add = [&](uint32_t size, uint32_t blocks, int depth, llvm::StringRef a, llvm::StringRef b) {
      rows[llvm::formatv("{0}{1}x{1}x{2}{3}{4}", a == "i8" ? "i32" : "f32", size, depth, a,
                         a.contains('f') && a.ends_with("8") ? b : "")
               .str()] = {size, blocks, a, b};
    };
    // With one block, each comes as 16x16xK and as 32x32x(K/2).
    const auto single = [&](int depth, llvm::StringRef a, llvm::StringRef b) {
      add(16, 1, depth, a, b);
      add(32, 1, depth / 2, a, b);
    };
    for (const auto& [type, depth] : {std::pair("f32", 4),
                                      {"xf32", 8},
                                      {"f16", 16},
                                      {"f16", 32},
                                      {"bf16", 16},
                                      {"bf16", 32},
                                      {"i8", 32},
                                      {"i8", 64}})
      single(depth, type, type);
    for (const char* a : {"fp8", "bf8"}) {
      for (const char* b : {"fp8", "bf8"}) single(32, a, b);
    }
    for (const auto& [type, depth] : {std::pair("f32", 1), {"f16", 4}, {"bf16", 4}, {"i8", 4}}) {
      for (const uint32_t size : {4, 16, 32}) add(size, kMaxLanes / size, depth, type, type);
    }
    return rows;
  }();
  return kRows;
}

bool is_integer(llvm::StringRef type) { return type[0] == 'i' || type[0] == 'u'; }

/// A lane's elements of one operand, as fp32 or int32.
Regs unpack(Decoder& decoder, const Regs& words, llvm::StringRef type) {
  const Real format = decoder.format(type).value_or(kF32);
  const int bits = is_integer(type) ? type[1] - '0' : format.bits;
  Regs elements = decoder.from_words(words, bits, words.size() * 32 / bits);
  for (Reg& reg : elements) {
    reg = is_integer(type) ? decoder.resize(reg, bits, 32, type[0] == 'i') : decoder.convert(reg, format, kF32);
    // XF32 keeps ten bits of mantissa.
    if (type == "xf32") reg = decoder.integer("and", 32, {reg, decoder.constant(0xffffe000)});
  }
  return elements;
}

Regs multiply(Decoder& decoder, const std::string& primitive, const Regs& a, const Regs& b, const Regs& c) {
  Regs operands = a;
  llvm::append_range(operands, b);
  for (Reg& reg : operands) {
    if (decoder[reg].uniform) reg = decoder.emit("spread", {reg});
  }
  llvm::append_range(operands, c);
  Regs results(c.size());
  for (Reg& result : results) result = decoder.fresh(4, false);
  decoder.emit_into(results, primitive, operands, a.size());
  return results;
}

/// With several blocks, lane l holds all of one row of A and one column of B, of block l / size.
Regs multiply_blocks(Decoder& decoder, const Row& row, const Regs& a, const Regs& b, Regs sums) {
  const uint32_t size = row.size;
  const auto per_block = static_cast<uint32_t>(size == 4 ? 4 : sums.size() / row.blocks);
  for (uint32_t reg = 0; reg < sums.size(); ++reg) {
    const auto block_start = [&](uint32_t lane) { return size * (size == 4 ? lane / 4 : reg / per_block); };
    const auto own_row = [&](uint32_t lane) {
      return reg % 4 + (size == 4 ? 0 : 4 * (lane / size) + 8 * (reg % per_block / 4));
    };
    for (size_t k = 0; k < a.size(); ++k) {
      const Regs terms{
          decoder.from_lane(a[k], [&](uint32_t lane) { return block_start(lane) + own_row(lane); }),
          size == 4 ? b[k] : decoder.from_lane(b[k], [&](uint32_t lane) { return block_start(lane) + lane % size; }),
          sums[reg]};
      sums[reg] = is_integer(row.a) ? decoder.integer("mad", 32, terms) : decoder.real("fma", kF32, terms);
    }
  }
  return sums;
}

/// CDNA 3 ISA, "Permutations corresponding to BLGP values".
uint32_t lane_of_b(uint32_t pattern, uint32_t lane) {
  if (pattern == 3) return (lane + 16) % 64;
  return pattern < 3 ? lane % 32 + 32 * (pattern - 1) : lane % 16 + 16 * (pattern - 4);
}

/// One side of V_MFMA_SCALE: 32 elements a lane, which follow each other along k and share that lane's scale.
Regs scaled_operand(Decoder& decoder, const llvm::CallInst& call, unsigned side, uint32_t size) {
  static constexpr std::array<std::pair<const char*, size_t>, 5> kFormats{
      {{"fp8", 8}, {"bf8", 8}, {"fp6", 6}, {"bf6", 6}, {"fp4", 4}}};
  const uint32_t code = immediate(call, 3 + side);
  Regs words = decoder.words(call.getArgOperand(side));
  if (code >= kFormats.size() || words.size() < kFormats[code].second)
    throw Unsupported("this format in a scaled MFMA");
  words.resize(kFormats[code].second);
  if (words.size() == 8) {
    // Bytes are dealt to the groups of lanes in runs of sixteen.
    const Regs dealt = words;
    const uint32_t groups = kMaxLanes / size;
    const Reg is_upper = decoder.integer("ule", 32, {decoder.constant(32), decoder.lane_id()});
    for (uint32_t word = 0; word < 8; ++word) {
      const auto holder = [&](uint32_t lane) { return (2 * (lane / size) + word / 4) % groups * size + lane % size; };
      words[word] = decoder.select(is_upper, decoder.from_lane(dealt[4 + word % 4], holder),
                                   decoder.from_lane(dealt[word % 4], holder));
    }
  }
  Regs elements = unpack(decoder, words, kFormats[code].first);
  // With a literal zero for both scales, the back end picks the instruction that has none.
  const auto is_zero = [&](unsigned index) {
    const auto* scale = llvm::dyn_cast<llvm::Constant>(call.getArgOperand(index));
    return scale != nullptr && scale->isNullValue();
  };
  if (is_zero(6) && is_zero(8)) return elements;
  const Reg scale = decoder.power_of_two(decoder.field(decoder.scalar(call.getArgOperand(6 + 2 * side)),
                                                       static_cast<int>(8 * (immediate(call, 5 + 2 * side) & 3)), 8));
  for (Reg& element : elements) element = decoder.real("fmul", kF32, {element, scale});
  return elements;
}

/// RDNA 3's. `name` is D's type, the shape, and the type of A and B.
std::optional<Regs> wmma(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name) {
  name.consume_back(".tied");
  const auto [result, type] = name.split(".16x16x16.");
  const auto operand = [&](unsigned index, llvm::StringRef element) {
    return unpack(decoder, decoder.words(call.getArgOperand(index)), element);
  };
  if (decoder.program().wave_size != 32) return std::nullopt;
  if (type == "iu8" || type == "iu4") {
    if (immediate(call, 5) != 0) throw Unsupported("a WMMA that clamps");
    const auto side = [&](unsigned sign) {
      return operand(sign + 1, (immediate(call, sign) != 0 ? "i" : "u") + type.take_back().str());
    };
    return multiply(decoder, "wmma.16.i32", side(0), side(2), decoder.value(call.getArgOperand(4)));
  }
  if (type != "f16" && type != "bf16") return std::nullopt;
  Regs c = decoder.value(call.getArgOperand(2));
  if (result == "f32") return multiply(decoder, "wmma.16.f32", operand(0, type), operand(1, type), c);
  // Sums of 16 bits take one half of each register.
  const Real format = type == "f16" ? kF16 : kBf16;
  const uint32_t half = immediate(call, 3);
  Regs sums;
  for (size_t i = half; i < c.size(); i += 2) sums.push_back(decoder.convert(c[i], format, kF32));
  sums = multiply(decoder, "wmma.16.f32", operand(0, type), operand(1, type), sums);
  for (size_t i = 0; i < sums.size(); ++i) c[2 * i + half] = decoder.convert(sums[i], kF32, format);
  return c;
}

}  // namespace

std::optional<Regs> mfma(Decoder& decoder, llvm::StringRef name, MfmaOperands operands) {
  std::string key;
  const std::string spaced = llvm::join(llvm::split(name, '.'), "_");
  for (const llvm::StringRef part : llvm::split(spaced, '_')) {
    if (!llvm::is_contained({"1k", "2b", "4b", "16b"}, part)) key += part;
  }
  const auto found = mfma_rows().find(key);
  if (found == mfma_rows().end()) return std::nullopt;
  const Row& row = found->second;
  auto& [a, b, c, broadcast, source_block, pattern] = operands;
  if (a.size() != b.size() || c.size() != row.size * row.size * row.blocks / kMaxLanes) return std::nullopt;
  // AMD's manual and its calculator agree on a broadcast only where it reaches every block.
  if (broadcast != 0 && 1U << broadcast != row.blocks)
    throw Unsupported("an MFMA that broadcasts to some of its blocks");
  for (Reg& word : a) {
    if (broadcast != 0)
      word = decoder.from_lane(word,
                               [&](uint32_t lane) { return lane % row.size + row.size * (source_block % row.blocks); });
  }
  for (Reg& word : b) {
    if (pattern != 0) word = decoder.from_lane(word, [&](uint32_t lane) { return lane_of_b(pattern & 7, lane); });
  }
  a = unpack(decoder, a, row.a);
  b = unpack(decoder, b, row.b);
  if (row.blocks > 1) return multiply_blocks(decoder, row, a, b, c);
  return multiply(decoder, "mfma." + std::to_string(row.size) + (is_integer(row.a) ? ".i32" : ".f32"), a, b, c);
}

std::optional<Regs> decode_matrix_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name) {
  if (name.consume_front("wmma.")) return wmma(decoder, call, name);
  if (!name.consume_front("mfma.")) return std::nullopt;
  const Regs c = decoder.value(call.getArgOperand(2));
  if (name.starts_with("scale.")) {
    const uint32_t size = c.size() == 4 ? 16 : 32;
    const Regs a = scaled_operand(decoder, call, 0, size);
    return multiply(decoder, "mfma." + std::to_string(size) + ".f32", a, scaled_operand(decoder, call, 1, size), c);
  }
  return mfma(decoder, name,
              {decoder.words(call.getArgOperand(0)), decoder.words(call.getArgOperand(1)), c, immediate(call, 3),
               immediate(call, 4), immediate(call, 5)});
}

}  // namespace wavefuzz::sim
