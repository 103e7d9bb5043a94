// Inline assembly: straight-line instructions on the statement's own operands. Mnemonics are those of the CDNA 3 and
// RDNA 3 ISA manuals, and each maps onto what the matching instruction or intrinsic does.
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InlineAsm.h>

#include "fuzz/sim/decode/assembly_parser.h"
#include "fuzz/sim/decode/decoder.h"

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
Reg convert(Decoder& decoder, Regs x) {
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
    {"v_cvt_f32_f16", {1, convert<kF16, kF32>}},
    {"v_cvt_f16_f32", {1, convert<kF32, kF16>}},
    {"v_cvt_f32_i32", {1, [](Decoder& d, Regs x) { return d.from_integer(x[0], 32, true, kF32); }}},
    {"v_cvt_f32_u32", {1, [](Decoder& d, Regs x) { return d.from_integer(x[0], 32, false, kF32); }}},
    {"v_cvt_i32_f32", {1, [](Decoder& d, Regs x) { return d.to_integer(x[0], kF32, 32, true); }}},
    {"v_cvt_u32_f32", {1, [](Decoder& d, Regs x) { return d.to_integer(x[0], kF32, 32, false); }}},
    {"v_cvt_f32_fp8", {1, [](Decoder& d, Regs x) { return d.convert(d.field(x[0], 0, 8), d.fp8(), kF32); }}},
    {"v_cvt_f32_bf8", {1, [](Decoder& d, Regs x) { return d.convert(d.field(x[0], 0, 8), d.bf8(), kF32); }}},
    {"v_cvt_pk_f16_f32", {2, [](Decoder& d, Regs x) { return d.convert_pair(x[0], x[1], kF16); }}},
    {"v_cvt_pk_bf16_f32", {2, [](Decoder& d, Regs x) { return d.convert_pair(x[0], x[1], kBf16); }}},
    {"v_cvt_pk_fp8_f32",
     {3, [](Decoder& d, Regs x) { return d.with_field(x[2], 0, 16, d.convert_pair(x[0], x[1], d.fp8())); }, true}},
    {"v_cvt_pk_bf8_f32",
     {3, [](Decoder& d, Regs x) { return d.with_field(x[2], 0, 16, d.convert_pair(x[0], x[1], d.bf8())); }, true}},
    {"v_dot2_f32_f16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kF16); }}},
    {"v_dot2c_f32_f16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kF16); }, true}},
    {"v_dot2_f32_bf16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kBf16); }}},
    {"v_dot2c_f32_bf16", {3, [](Decoder& d, Regs x) { return d.dot2(x[0], x[1], x[2], kBf16); }, true}},
    {"v_dot4_i32_i8", {3, [](Decoder& d, Regs x) { return d.dot(x[0], true, x[1], true, x[2], 8); }}},
};

const llvm::StringSet<> kIgnored{"s_nop",       "v_nop",     "s_waitcnt", "s_waitcnt_vscnt", "s_waitcnt_depctr",
                                 "s_delay_alu", "s_setprio", "s_sleep",   "s_icache_inv"};

const llvm::StringMap<uint32_t> kSizes{
    {"byte", 1},     {"ubyte", 1}, {"b8", 1},       {"u8", 1},    {"short", 2},   {"ushort", 2},
    {"b16", 2},      {"u16", 2},   {"dword", 4},    {"b32", 4},   {"dwordx2", 8}, {"b64", 8},
    {"dwordx3", 12}, {"b96", 12},  {"dwordx4", 16}, {"b128", 16},
};

/// DPP controls: the first code, to which the modifier's value is added.
const llvm::StringMap<uint32_t> kDppControls{
    {"row_shl", 0x100},   {"row_shr", 0x110},   {"row_ror", 0x120},    {"wave_shl", 0x12f},
    {"wave_rol", 0x133},  {"wave_shr", 0x137},  {"wave_ror", 0x13b},   {"row_newbcast", 0x150},
    {"row_share", 0x150}, {"row_xmask", 0x160}, {"row_mirror", 0x140}, {"row_half_mirror", 0x141},
};

class Assembler {
 public:
  Assembler(Decoder& decoder, const llvm::CallInst& call) : decoder_(decoder), call_(call) {}

  Regs run() {
    const auto& assembly = *llvm::cast<llvm::InlineAsm>(call_.getCalledOperand());
    llvm::Type* type = call_.getType();
    std::vector<llvm::Type*> outputs;
    if (!type->isVoidTy()) outputs = type->isStructTy() ? type->subtypes().vec() : std::vector{type};
    for (llvm::Type* output : outputs)
      operands_.emplace_back((decoder_.store_size(output) + 3) / 4, decoder_.constant(0));
    std::string text = assembly.getAsmString().str();
    unsigned argument = 0;
    for (const llvm::InlineAsm::ConstraintInfo& constraint : assembly.ParseConstraints()) {
      if (constraint.isIndirect) throw Unsupported("a memory operand in inline assembly");
      if (constraint.Type != llvm::InlineAsm::isInput) continue;
      const llvm::Value* input = call_.getArgOperand(argument++);
      operands_.push_back(decoder_.words(input));
      if (unsigned tied = 0; !llvm::StringRef(constraint.Codes[0]).getAsInteger(10, tied))
        operands_[tied] = operands_.back();
      const auto* number = llvm::dyn_cast<llvm::ConstantInt>(input);
      if (number != nullptr && llvm::is_contained({"i", "n", "I"}, constraint.Codes[0]))
        substitute(text, operands_.size() - 1, number->getSExtValue());
    }
    for (AssemblyStatement& statement : parse_assembly(text)) {
      statement_ = std::move(statement);
      if (!kIgnored.contains(statement_.mnemonic)) execute();
    }
    Regs result;
    for (size_t i = 0; i < outputs.size(); ++i) llvm::append_range(result, decoder_.as_value(operands_[i], outputs[i]));
    return result;
  }

 private:
  static void substitute(std::string& text, size_t index, int64_t value) {
    const std::string name = "$" + std::to_string(index);
    for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
      if (std::isdigit(static_cast<unsigned char>(text[at + name.size()])) == 0)
        text.replace(at, name.size(), std::to_string(value));
    }
  }

  [[noreturn]] void refuse(const std::string& detail = "") const {
    throw Unsupported("the inline assembly " + statement_.mnemonic + detail);
  }

  /// Takes a modifier out of the statement; any that is left at the end was not understood.
  std::optional<std::vector<int64_t>> take(const char* name) {
    auto node = statement_.modifiers.extract(name);
    return node ? std::optional(std::move(node.mapped())) : std::nullopt;
  }
  int64_t take_number(const char* name, int64_t otherwise) {
    const auto values = take(name);
    return values && !values->empty() ? values->front() : otherwise;
  }

  [[nodiscard]] bool is_name(size_t index, std::string_view name) const {
    const auto* text =
        index < statement_.operands.size() ? std::get_if<std::string>(&statement_.operands[index].value) : nullptr;
    return text != nullptr && *text == name;
  }

  Regs& named(size_t index, size_t words) {
    if (index >= statement_.operands.size()) refuse(" with these operands");
    const auto& value = statement_.operands[index].value;
    if (const auto* name = std::get_if<std::string>(&value)) refuse(" with the operand " + *name);
    const auto* reference = std::get_if<AssemblyOperand::Reference>(&value);
    if (reference == nullptr || reference->index >= operands_.size() || operands_[reference->index].size() < words)
      refuse(" with these operands");
    return operands_[reference->index];
  }

  /// A source's words, with literals in `type` and the sign modifiers applied.
  Regs source(size_t index, size_t words = 1, Real type = kF32) {
    if (index >= statement_.operands.size()) refuse(" with these operands");
    const AssemblyOperand& operand = statement_.operands[index];
    Regs regs(words, decoder_.constant(0));
    if (const auto* whole = std::get_if<int64_t>(&operand.value)) {
      regs[0] = decoder_.constant(*whole);
    } else if (const auto* real = std::get_if<double>(&operand.value)) {
      regs[0] = decoder_.convert(decoder_.number(std::bit_cast<uint64_t>(*real), 64), kF64, type);
    } else {
      regs = named(index, words);
    }
    if (operand.absolute) regs[0] = decoder_.real("fabs", type, {regs[0]});
    if (operand.negated) regs[0] = decoder_.real("fneg", type, {regs[0]});
    return regs;
  }

  void assign(const Regs& words) { llvm::copy(words, named(0, words.size()).begin()); }

  void execute() {
    const llvm::StringRef name = statement_.mnemonic;
    if (name == "s_barrier") {
      decoder_.emit_into({}, "barrier", {});
    } else if (name == "buffer_wbl2" || name == "buffer_inv") {
      const bool wide = take("sc0").has_value();
      if (take("sc1"))
        decoder_.emit_into({}, name == "buffer_inv" ? "acquire" : "release", {},
                           static_cast<uint64_t>(wide ? Scope::kSystem : Scope::kDevice));
    } else if (!access_memory(name) && !(name.starts_with("v_pk_") ? packed(name.drop_front(5)) : plain(name))) {
      refuse();
    }
    if (!statement_.modifiers.empty()) refuse(" with the modifier " + statement_.modifiers.begin()->first);
  }

  /// Three-operand minima, sums and the like are the two-operand one twice.
  static Reg apply(llvm::StringRef stem, Regs x, llvm::function_ref<Reg(Regs)> operation) {
    const bool twice = llvm::is_contained({"min3", "max3", "or3", "add3"}, stem);
    return twice ? operation({operation({x[0], x[1]}), x[2]}) : operation(std::move(x));
  }

  /// The DPP control, if there is one. It moves the first source between lanes.
  std::optional<uint32_t> take_dpp_control() {
    if (const auto lanes = take("quad_perm"); lanes && lanes->size() == 4)
      return (*lanes)[0] | (*lanes)[1] << 2 | (*lanes)[2] << 4 | (*lanes)[3] << 6;
    if (const int64_t lane = take_number("row_bcast", 0); lane != 0) return lane == 15 ? 0x142 : 0x143;
    for (const auto& control : kDppControls) {
      if (is_name(statement_.operands.size() - 1, control.first())) {
        statement_.operands.pop_back();
        return control.second;
      }
      if (const int64_t amount = take_number(control.getKeyData(), -1); amount >= 0) return control.second + amount;
    }
    return std::nullopt;
  }

  bool plain(llvm::StringRef name) {
    const auto [stem, suffix] = name.drop_front(2).rsplit('_');
    const Real type = suffix == "f16" && !name.contains("dot") ? kF16 : kF32;
    const char* real = name.starts_with("v_") && (suffix == "f16" || suffix == "f32") ? kReal.lookup(stem) : nullptr;
    const char* whole = name.starts_with("s_bfe") ? nullptr : kInteger.lookup(name.drop_front(2));
    const Special special = kSpecial.lookup(name);
    if (real == nullptr && whole == nullptr && special.rule == nullptr) return false;

    const std::optional<uint32_t> control = take_dpp_control();
    Regs x;
    for (size_t i = 1; i < statement_.operands.size(); ++i) x.push_back(source(i, 1, type)[0]);
    const Reg old = named(0, 1)[0];
    if (stem == "fmac" || special.accumulates) x.push_back(old);
    if (x.empty() || (special.rule != nullptr && x.size() != special.sources) || (stem.ends_with("3") && x.size() != 3))
      refuse(" with these operands");
    Reg written = decoder_.constant(1);
    if (control) {
      const auto rows = static_cast<uint32_t>(take_number("row_mask", 15));
      const auto banks = static_cast<uint32_t>(take_number("bank_mask", 15));
      // Both bound_ctrl:0 and bound_ctrl:1 set the bit.
      const bool bound = take("bound_ctrl").has_value();
      x[0] = decoder_.dpp(decoder_.constant(0), x[0], *control, rows, banks, bound);
      const Reg fetched = decoder_.dpp(decoder_.constant(0), written, *control, rows, banks, false);
      written = bound ? decoder_.dpp(decoder_.constant(0), written, 0xe4, rows, banks, false) : fetched;
    }
    const Reg result = apply(special.rule != nullptr ? "" : stem, x, [&](Regs y) {
      if (special.rule != nullptr) return special.rule(decoder_, std::move(y));
      return real != nullptr ? decoder_.real(real, type, std::move(y)) : decoder_.integer(whole, 32, std::move(y));
    });
    assign({decoder_.select(written, result, old)});
    return true;
  }

  bool packed(llvm::StringRef name) {
    const auto [stem, suffix] = name.rsplit('_');
    const char* operation = kReal.lookup(stem);
    if (operation == nullptr || stem == "fmac" || stem.ends_with("3") || (suffix != "f16" && suffix != "f32"))
      return false;
    const Real type = suffix == "f16" ? kF16 : kF32;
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
      halves.push_back(decoder_.real(operation, type, x));
    }
    assign(decoder_.to_words(halves, type.bits));
    return true;
  }

  bool access_memory(llvm::StringRef name) {
    const auto [space, rest] = name.split('_');
    const auto [verb, size] = rest.split('_');
    const bool loads = verb == "load" || verb == "read";
    const uint32_t bytes = kSizes.lookup(size);
    if (!llvm::is_contained({"global", "flat", "buffer", "ds"}, space) || bytes == 0 ||
        (!loads && verb != "store" && verb != "write"))
      return false;
    const auto wide = [&](size_t index) { return decoder_.from_words(source(index, 2), 64, 1)[0]; };
    // A buffer instruction has its data first; the others have the address first when they store.
    const size_t address = loads || space == "buffer" ? 1 : 0;
    Place place;
    if (space == "buffer") {
      // The instruction's offset and the lane's add up in 32 bits.
      const Reg offset = decoder_.integer(
          "add", 32, {take("offen") ? source(1)[0] : decoder_.constant(0), decoder_.number(take_number("offset", 0))});
      place = decoder_.buffer(source(2, 4), offset, source(3)[0]);
    } else if (space == "ds") {
      place = {{.aperture = kSharedAperture}, {source(address)[0]}};
    } else if (space == "flat" || is_name(2, "off")) {
      place = {{}, {wide(address)}, space == "flat"};
    } else {
      place = {{}, {decoder_.emit("index.unsigned", {source(address)[0], decoder_.constant(1), wide(2)})}};
    }
    place.access.displacement = take_number("offset", 0);
    uint32_t policy = 0;
    for (const auto& [flag, bit] :
         {std::pair("glc", 1U), {"sc0", 1U}, {"slc", 2U}, {"nt", 2U}, {"dlc", 4U}, {"sc1", 16U}})
      policy |= take(flag) ? bit : 0;
    decoder_.apply_cache_policy(place.access, policy, bytes, call_);
    if (loads) {
      assign(decoder_.load(place, bytes));
    } else {
      decoder_.store(place, bytes, source(1 - address, (bytes + 3) / 4));
    }
    return true;
  }

  Decoder& decoder_;
  const llvm::CallInst& call_;
  std::vector<Regs> operands_;  // $0, $1, ... as words.
  AssemblyStatement statement_;
};

}  // namespace

Regs decode_assembly(Decoder& decoder, const llvm::CallInst& call) { return Assembler(decoder, call).run(); }

}  // namespace wavefuzz::sim
