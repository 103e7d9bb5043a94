// The instructions of inline assembly that compute on registers.
#include <llvm/ADT/StringSwitch.h>

#include "fuzz/sim/decode/assembler.h"

namespace wavefuzz::sim {
namespace {

using Rule = Reg (*)(Decoder&, Regs);

// By the part of the mnemonic between "v_" or "v_pk_" and the type.
const llvm::StringMap<const char*> kReal{
    {"add", "fadd"},    {"sub", "fsub"},    {"mul", "fmul"},   {"fma", "fma"},     {"mad", "fma"},
    {"fmac", "fma"},    {"min", "minnum"},  {"max", "maxnum"}, {"min3", "minnum"}, {"max3", "maxnum"},
    {"med3", "fmed3"},  {"rcp", "rcp"},     {"rsq", "rsq"},    {"sqrt", "sqrt"},   {"exp", "exp2"},
    {"log", "log2"},    {"floor", "floor"}, {"ceil", "ceil"},  {"trunc", "trunc"}, {"rndne", "roundeven"},
    {"fract", "fract"},
};
// By the mnemonic without "v_" or "s_".
const llvm::StringMap<const char*> kInteger{
    {"mov_b32", "copy"},
    {"accvgpr_read_b32", "copy"},
    {"accvgpr_write_b32", "copy"},
    {"and_b32", "and"},
    {"or_b32", "or"},
    {"or3_b32", "or"},
    {"xor_b32", "xor"},
    {"add_u32", "add"},
    {"add_i32", "add"},
    {"add_nc_u32", "add"},
    {"add3_u32", "add"},
    {"sub_u32", "sub"},
    {"sub_i32", "sub"},
    {"sub_nc_u32", "sub"},
    {"mul_lo_u32", "mul"},
    {"mul_i32", "mul"},
    {"mul_hi_u32", "umulhi"},
    {"min_i32", "smin"},
    {"max_i32", "smax"},
    {"min_u32", "umin"},
    {"max_u32", "umax"},
    {"lshl_b32", "shl"},
    {"lshr_b32", "lshr"},
    {"bfe_u32", "ubfe"},
    {"bfe_i32", "sbfe"},
    {"perm_b32", "perm"},
    {"lshl_or_b32", "shl_or"},
    {"alignbit_b32", "fshr"},
    {"bfrev_b32", "bitreverse"},
};

template <const Real& From, const Real& To>
Reg convert_one(Decoder& decoder, Regs x) {
  return decoder.convert(decoder.field(x[0], 0, From.bits), From, To);
}

struct Special {
  size_t sources;
  Rule rule;
  /// Whether the last source is the destination's old value.
  bool accumulates = false;
};

const llvm::StringMap<Special> kSpecial{
    {"v_lshlrev_b32", {2, [](Decoder& d, Regs x) { return d.integer("shl", 32, {x[1], x[0]}); }}},
    {"v_lshrrev_b32", {2, [](Decoder& d, Regs x) { return d.integer("lshr", 32, {x[1], x[0]}); }}},
    {"v_ashrrev_i32", {2, [](Decoder& d, Regs x) { return d.integer("ashr", 32, {x[1], x[0]}); }}},
    {"v_and_or_b32",
     {3, [](Decoder& d, Regs x) { return d.integer("or", 32, {d.integer("and", 32, {x[0], x[1]}), x[2]}); }}},
    {"v_lshl_add_u32",
     {3, [](Decoder& d, Regs x) { return d.integer("add", 32, {d.integer("shl", 32, {x[0], x[1]}), x[2]}); }}},
    {"v_readfirstlane_b32", {1, [](Decoder& d, Regs x) { return d.emit("readfirstlane", {x[0]}); }}},
    {"v_readlane_b32", {2, [](Decoder& d, Regs x) { return d.emit("readlane", {x[0], x[1]}); }}},
    {"v_mbcnt_lo_u32_b32", {2, [](Decoder& d, Regs x) { return d.count_lanes_below(x[0], 0, x[1]); }}},
    {"v_mbcnt_hi_u32_b32", {2, [](Decoder& d, Regs x) { return d.count_lanes_below(x[0], 32, x[1]); }}},
    {"ds_bpermute_b32", {2, [](Decoder& d, Regs x) { return d.emit("gather.lanes", {x[0], x[1]}); }}},
    {"ds_permute_b32", {2, [](Decoder& d, Regs x) { return d.emit("scatter.lanes", {x[0], x[1]}); }}},
    {"v_writelane_b32", {3, [](Decoder& d, Regs x) { return d.write_lane(x[0], x[1], x[2]); }, true}},
    {"v_not_b32", {1, [](Decoder& d, Regs x) { return d.integer("xor", 32, {x[0], d.constant(~0U)}); }}},
    {"v_bfi_b32",
     {3,
      [](Decoder& d, Regs x) {
        return d.integer("xor", 32, {x[2], d.integer("and", 32, {x[0], d.integer("xor", 32, {x[1], x[2]})})});
      }}},
    {"v_cvt_pkrtz_f16_f32",
     {2,
      [](Decoder& d, Regs x) {
        return d.to_words({d.emit("narrow.f16.toward_zero", {x[0]}), d.emit("narrow.f16.toward_zero", {x[1]})}, 16)[0];
      }}},
    {"v_cvt_f32_f16", {1, convert_one<kF16, kF32>}},
    {"v_cvt_f16_f32", {1, convert_one<kF32, kF16>}},
    {"v_cvt_f32_i32", {1, [](Decoder& d, Regs x) { return d.from_integer(x[0], 32, true, kF32); }}},
    {"v_cvt_f32_u32", {1, [](Decoder& d, Regs x) { return d.from_integer(x[0], 32, false, kF32); }}},
    {"v_cvt_i32_f32", {1, [](Decoder& d, Regs x) { return d.to_integer(x[0], kF32, 32, true); }}},
    {"v_cvt_u32_f32", {1, [](Decoder& d, Regs x) { return d.to_integer(x[0], kF32, 32, false); }}},
    {"v_cvt_f32_fp8", {1, [](Decoder& d, Regs x) { return d.convert(d.field(x[0], 0, 8), d.fp8(), kF32); }}},
    {"v_cvt_f32_bf8", {1, [](Decoder& d, Regs x) { return d.convert(d.field(x[0], 0, 8), d.bf8(), kF32); }}},
    {"v_dot2_f32_f16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kF16); }}},
    {"v_dot2c_f32_f16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kF16); }, true}},
    {"v_dot2_f32_bf16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kBf16); }}},
    {"v_dot2c_f32_bf16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kBf16); }, true}},
    {"v_dot4_i32_i8", {3, [](Decoder& d, Regs x) { return d.dot(x[0], true, x[1], true, x[2], 8); }}},
};

// By the mnemonic without "v_pk_".
const llvm::StringMap<const char*> kPackedInteger{
    {"add_i16", "add"},    {"add_u16", "add"},  {"sub_i16", "sub"},  {"sub_u16", "sub"},
    {"mul_lo_u16", "mul"}, {"mad_i16", "mad"},  {"mad_u16", "mad"},  {"min_i16", "smin"},
    {"max_i16", "smax"},   {"min_u16", "umin"}, {"max_u16", "umax"},
};

/// DPP controls: the first code, to which the modifier's value is added.
const llvm::StringMap<uint32_t> kDppControls{
    {"row_shl", 0x100},   {"row_shr", 0x110},   {"row_ror", 0x120},    {"wave_shl", 0x12f},
    {"wave_rol", 0x133},  {"wave_shr", 0x137},  {"wave_ror", 0x13b},   {"row_newbcast", 0x150},
    {"row_share", 0x150}, {"row_xmask", 0x160}, {"row_mirror", 0x140}, {"row_half_mirror", 0x141},
};

/// Three-operand minima, sums and the like are the two-operand one twice.
Reg apply(llvm::StringRef stem, Regs x, llvm::function_ref<Reg(Regs)> operation) {
  const bool twice = llvm::is_contained({"min3", "max3", "or3", "add3"}, stem);
  return twice ? operation({operation({x[0], x[1]}), x[2]}) : operation(std::move(x));
}

}  // namespace

/// The DPP control, if there is one. It moves the first source between lanes.
std::optional<uint32_t> Assembler::take_dpp_control() {
  if (const auto lanes = take("quad_perm"); lanes && lanes->size() == 4)
    return (*lanes)[0] | (*lanes)[1] << 2 | (*lanes)[2] << 4 | (*lanes)[3] << 6;
  if (const int64_t lane = take_number("row_bcast", 0); lane != 0) return lane == 15 ? 0x142 : 0x143;
  for (const auto& row : kDppControls) {
    if (is_name(statement_.operands.size() - 1, row.first())) {
      statement_.operands.pop_back();
      return row.second;
    }
    if (const int64_t amount = take_number(row.getKeyData(), -1); amount >= 0) return row.second + amount;
  }
  return std::nullopt;
}

bool Assembler::plain(llvm::StringRef name) {
  const auto [stem, suffix] = name.drop_front(2).rsplit('_');
  const Real type = suffix == "f16" && !name.contains("dot") ? kF16 : kF32;
  const char* real = name.starts_with("v_") && (suffix == "f16" || suffix == "f32") ? kReal.lookup(stem) : nullptr;
  const char* whole = name.starts_with("s_bfe") ? nullptr : kInteger.lookup(name.drop_front(2));
  const Special special = kSpecial.lookup(name);
  if (real == nullptr && whole == nullptr && special.rule == nullptr) return false;

  const std::optional<uint32_t> moved = take_dpp_control();
  Regs x;
  for (size_t i = 1; i < statement_.operands.size(); ++i) x.push_back(source(i, 1, type)[0]);
  // SDWA picks a byte or a half of a source. Only whole destinations are supported.
  if (take_number("dst_sel", kWholeWord) != kWholeWord) refuse(" with the modifier dst_sel");
  take("dst_unused");
  for (const auto [word, selector] : llvm::zip(x, std::array{"src0_sel", "src1_sel"})) {
    const auto part = static_cast<int>(take_number(selector, kWholeWord));
    if (part < kWholeWord)
      word = part < 4 ? decoder_.field(word, 8 * part, 8) : decoder_.field(word, 16 * (part - 4), 16);
  }
  if (stem == "fmac" || special.accumulates) x.push_back(source(0)[0]);
  if (x.empty() || (special.rule != nullptr && x.size() != special.sources) || (stem.ends_with("3") && x.size() != 3))
    refuse(" with these operands");
  Reg written = decoder_.constant(1);
  if (moved) {
    const auto rows = static_cast<uint32_t>(take_number("row_mask", 15));
    const auto banks = static_cast<uint32_t>(take_number("bank_mask", 15));
    // Both bound_ctrl:0 and bound_ctrl:1 set the bit.
    const bool zeroes = take("bound_ctrl").has_value();
    x[0] = decoder_.dpp(decoder_.constant(0), x[0], *moved, rows, banks, zeroes);
    const Reg fetched = decoder_.dpp(decoder_.constant(0), written, *moved, rows, banks, false);
    written = zeroes ? decoder_.dpp(decoder_.constant(0), written, 0xe4, rows, banks, false) : fetched;
  }
  const Reg result = apply(special.rule != nullptr ? "" : stem, x, [&](Regs y) {
    if (special.rule != nullptr) return special.rule(decoder_, std::move(y));
    return real != nullptr ? decoder_.real(real, type, std::move(y)) : decoder_.integer(whole, 32, std::move(y));
  });
  assign({moved ? decoder_.select(written, result, source(0)[0]) : result});
  return true;
}

bool Assembler::packed(llvm::StringRef name) {
  if (!name.consume_front("v_pk_")) return false;
  const auto [stem, suffix] = name.rsplit('_');
  const bool whole = kPackedInteger.contains(name);
  const char* operation = whole ? kPackedInteger.lookup(name) : kReal.lookup(stem);
  if (operation == nullptr || stem == "fmac" || stem.ends_with("3") || (!whole && suffix != "f16" && suffix != "f32"))
    return false;
  const Real type = suffix == "f32" ? kF32 : kF16;
  Regs halves;
  for (const auto& [selection, negation, usual] :
       {std::tuple("op_sel", "neg_lo", 0), std::tuple("op_sel_hi", "neg_hi", 1)}) {
    std::vector<int64_t> selected = take(selection).value_or(std::vector<int64_t>{});
    std::vector<int64_t> negated = take(negation).value_or(std::vector<int64_t>{});
    selected.resize(statement_.operands.size(), selected.empty() ? usual : 0);
    negated.resize(statement_.operands.size());
    Regs x;
    for (size_t i = 0; i + 1 < statement_.operands.size(); ++i) {
      const Reg half = decoder_.from_words(source(i + 1, type.bits / 16, type), type.bits, 2)[selected[i] & 1];
      x.push_back(negated[i] != 0 ? decoder_.real("fneg", type, {half}) : half);
    }
    halves.push_back(whole ? decoder_.integer(operation, 16, x) : decoder_.real(operation, type, x));
  }
  assign(decoder_.to_words(halves, type.bits));
  return true;
}

bool Assembler::compare(llvm::StringRef name) {
  if (name == "v_cndmask_b32") {
    assign({decoder_.select(decoder_.lane_bit(mask(3)), source(2)[0], source(1)[0])});
    return true;
  }
  if (!name.consume_front("v_cmp_")) return false;
  auto [test, type] = name.split('_');
  const bool whole = type == "i32" || type == "u32";
  if (!whole && type != "f32" && type != "f16") return false;
  const Real real = type == "f16" ? kF16 : kF32;
  // Each test is one of five, perhaps with its operands swapped, perhaps negated.
  if (test == "u") test = "no";
  const bool negated = test != "ne" && test.consume_front("n");
  const bool swapped = test == "gt" || test == "ge";
  const std::string sign = whole ? std::string(type == "i32" ? "s" : "u") : "o";
  const std::string operation = llvm::StringSwitch<std::string>(test)
                                    .Cases({"lt", "gt"}, sign + "lt")
                                    .Cases({"le", "ge"}, sign + "le")
                                    .Case("eq", whole ? "eq" : "oeq")
                                    .Cases({"ne", "lg"}, whole ? "ne" : "one")
                                    .Case("o", "ord")
                                    .Default("");
  if (operation.empty()) return false;
  const Regs x{source(swapped ? 2 : 1, 1, real)[0], source(swapped ? 1 : 2, 1, real)[0]};
  const Reg holds = whole ? decoder_.integer(operation, 32, x) : decoder_.real_query(operation, real, x, 2);
  Regs words = decoder_.to_words({decoder_.emit("ballot", {negated ? decoder_.negate(holds) : holds})}, 64);
  words.resize(decoder_.program().wave_size / 32);
  assign(words);
  return true;
}

/// v_cvt[_scalef32]_pk_TO_FROM
bool Assembler::convert(llvm::StringRef name) {
  if (!name.consume_front("v_cvt_")) return false;
  const bool scaled = name.consume_front("scalef32_");
  if (!name.consume_front("pk_")) return false;
  const auto to = decoder_.format(name.split('_').first);
  const auto from = decoder_.format(name.split('_').second);
  if (!to || !from) return false;
  const bool apart = from->bits == 32;
  Regs pair = apart ? Regs{source(1)[0], source(2)[0]} : decoder_.from_words(source(1), from->bits, 2);
  const std::optional<Reg> scale = scaled ? std::optional(source(apart ? 3 : 2)[0]) : std::nullopt;
  for (Reg& value : pair) value = decoder_.convert_scaled(value, *from, *to, scale);
  Regs words = decoder_.to_words(pair, to->bits);
  if (to->bits < 16) {
    // Unscaled, op_sel:[0,0,1] picks the destination's upper half.
    const auto selection = scaled ? std::nullopt : take("op_sel");
    if (selection && (selection->size() != 3 || (*selection)[0] != 0 || (*selection)[1] != 0))
      refuse(" with this op_sel");
    words[0] = decoder_.with_field(source(0)[0], selection && selection->back() != 0 ? 16 : 0, 2 * to->bits, words[0]);
  }
  assign(words);
  return true;
}

/// Those with two results, or with operands of many registers.
bool Assembler::rearrange(llvm::StringRef name) {
  if (name == "ds_swizzle_b32") {
    assign({decoder_.swizzle(source(1)[0], static_cast<uint32_t>(take_number("offset", 0)))});
    return true;
  }
  if (name.consume_front("v_mfma_")) {
    const auto field = [&](const char* modifier) { return static_cast<uint32_t>(take_number(modifier, 0)); };
    Regs c = source(3, std::holds_alternative<AssemblyOperand::Reference>(operand(3).value) ? bound(0, 1).size() : 1);
    // A literal stands for every element.
    c.resize(bound(0, 1).size(), c[0]);
    const auto d = mfma(decoder_, name, {bound(1, 1), bound(2, 1), c, field("cbsz"), field("abid"), field("blgp")});
    if (d) assign(*d);
    return d.has_value();
  }
  const uint32_t width =
      llvm::StringSwitch<uint32_t>(name).Case("v_permlane16_swap_b32", 16).Case("v_permlane32_swap_b32", 32).Default(0);
  if (width == 0 && name != "v_swap_b32") return false;
  const Regs swapped =
      width != 0 ? decoder_.swap_rows(source(0)[0], source(1)[0], width) : Regs{source(1)[0], source(0)[0]};
  assign({swapped[0]}, 0);
  assign({swapped[1]}, 1);
  return true;
}

}  // namespace wavefuzz::sim
