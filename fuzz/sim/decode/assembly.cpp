// An inline assembly statement's operands, and the instructions that act on the wave as a whole.
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InlineAsm.h>

#include "fuzz/sim/decode/assembler.h"

namespace wavefuzz::sim {
namespace {

const llvm::StringSet<> kIgnored{"s_nop",       "v_nop",     "s_waitcnt", "s_waitcnt_vscnt", "s_waitcnt_depctr",
                                 "s_delay_alu", "s_setprio", "s_sleep",   "s_icache_inv",    "buffer_gl0_inv"};

void substitute(std::string& text, size_t index, int64_t value) {
  const std::string name = "$" + std::to_string(index);
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (std::isdigit(static_cast<unsigned char>(text[at + name.size()])) == 0)
      text.replace(at, name.size(), std::to_string(value));
  }
}

/// The 32-bit registers in a name such as v7, s[4:5] or vcc.
std::vector<std::string> registers_named(llvm::StringRef name) {
  if (name == "vcc") return {"vcc_lo", "vcc_hi"};
  const auto [file, range] = name.split('[');
  const auto [from, to] = range.rtrim(']').split(':');
  uint8_t first = 0;
  uint8_t last = 0;
  if (from.getAsInteger(10, first) || (to.empty() ? from : to).getAsInteger(10, last)) return {name.str()};
  std::vector<std::string> names;
  for (int number = first; number <= last; ++number) names.push_back(file.str() + std::to_string(number));
  return names;
}

}  // namespace

Regs Assembler::run() {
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
    if (constraint.Type == llvm::InlineAsm::isClobber) {
      for (const std::string& name : registers_named(llvm::StringRef(constraint.Codes[0]).trim("{}"))) scratch_[name];
    }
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

void Assembler::refuse(const std::string& detail) const {
  throw Unsupported("the inline assembly " + statement_.mnemonic + detail);
}

std::optional<std::vector<int64_t>> Assembler::take(const char* name) {
  auto node = statement_.modifiers.extract(name);
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

int64_t Assembler::take_number(const char* name, int64_t otherwise) {
  const auto values = take(name);
  return values && !values->empty() ? values->front() : otherwise;
}

bool Assembler::is_name(size_t index, std::string_view name) const {
  const auto* text =
      index < statement_.operands.size() ? std::get_if<std::string>(&statement_.operands[index].value) : nullptr;
  return text != nullptr && *text == name;
}

const AssemblyOperand& Assembler::operand(size_t index) const {
  if (index >= statement_.operands.size()) refuse(" with these operands");
  return statement_.operands[index];
}

Regs& Assembler::bound(size_t index, size_t words) {
  const auto& value = operand(index).value;
  if (const auto* name = std::get_if<std::string>(&value)) refuse(" with the operand " + *name);
  const auto* reference = std::get_if<AssemblyOperand::Reference>(&value);
  if (reference == nullptr || reference->index >= operands_.size() || operands_[reference->index].size() < words)
    refuse(" with these operands");
  return operands_[reference->index];
}

Regs Assembler::named_source(const std::string& name) {
  if (name == "m0") return {decoder_.setting(Setting::kM0)};
  if (name == "exec" || name == "exec_lo")
    return decoder_.to_words({decoder_.emit("ballot", {decoder_.constant(1)})}, 64);
  Regs words;
  for (const std::string& each : registers_named(name)) {
    const auto found = scratch_.find(each);
    const std::optional<Reg> value = found != scratch_.end() ? found->second : std::nullopt;
    if (!value) refuse(" with the operand " + name);
    words.push_back(*value);
  }
  return words;
}

Regs Assembler::source(size_t index, size_t words, Real type) {
  const AssemblyOperand& given = operand(index);
  Regs regs(words, decoder_.constant(0));
  if (const auto* whole = std::get_if<int64_t>(&given.value)) {
    regs[0] = decoder_.number(*whole);
  } else if (const auto* real = std::get_if<double>(&given.value)) {
    regs[0] = decoder_.convert(decoder_.number(std::bit_cast<uint64_t>(*real), 64), kF64, type);
  } else if (const auto* name = std::get_if<std::string>(&given.value)) {
    regs = named_source(*name);
    if (regs.size() < words) refuse(" with the operand " + *name);
  } else {
    regs = bound(index, words);
  }
  if (given.absolute) regs[0] = decoder_.real("fabs", type, {regs[0]});
  if (given.negated) regs[0] = decoder_.real("fneg", type, {regs[0]});
  return regs;
}

Reg Assembler::mask(size_t index) {
  if (const auto* literal = std::get_if<int64_t>(&operand(index).value)) return decoder_.number(*literal, 64);
  const int lanes = decoder_.program().wave_size;
  return decoder_.resize(decoder_.from_words(source(index, lanes / 32), lanes, 1)[0], lanes, 64, false);
}

void Assembler::assign(const Regs& words, size_t index) {
  const auto* name = std::get_if<std::string>(&operand(index).value);
  if (name == nullptr) {
    llvm::copy(words, bound(index, words.size()).begin());
  } else if (*name == "m0") {
    decoder_.emit_into({}, "set", {words[0]}, static_cast<uint64_t>(Setting::kM0));
  } else {
    // A register that the statement does not clobber is kept for another statement, which nothing here follows.
    const std::vector<std::string> names = registers_named(*name);
    if (names.size() != words.size() ||
        !llvm::all_of(names, [&](const std::string& each) { return scratch_.contains(each); }))
      refuse(" with the operand " + *name);
    for (const auto [each, word] : llvm::zip(names, words)) scratch_[each] = word;
  }
}

bool Assembler::control(llvm::StringRef name) {
  if (name == "s_barrier") {
    decoder_.emit_into({}, "barrier", {});
  } else if (name == "buffer_wbl2" || name == "buffer_inv") {
    const bool wide = take("sc0").has_value();
    if (take("sc1"))
      decoder_.emit_into({}, name == "buffer_inv" ? "acquire" : "release", {},
                         static_cast<uint64_t>(wide ? Scope::kSystem : Scope::kDevice));
  } else if (name == "s_setreg_imm32_b32") {
    // One bit (0 << 11), bit 23 (<< 6), of MODE (1); or two bits from there, as vLLM and aiter write it.
    const auto field = decoder_.known(source(0)[0]);
    if (field != 0x5c1U && field != 0xdc1U) refuse(" on anything but FP16_OVFL");
    decoder_.emit_into({}, "set", {decoder_.field(source(1)[0], 0, 1)}, static_cast<uint64_t>(Setting::kClampOverflow));
  } else {
    return false;
  }
  return true;
}

void Assembler::execute() {
  const llvm::StringRef name = statement_.mnemonic;
  if (!control(name) && !access_memory(name) && !packed(name) && !compare(name) && !convert(name) && !rearrange(name) &&
      !plain(name))
    refuse();
  if (!statement_.modifiers.empty()) refuse(" with the modifier " + statement_.modifiers.begin()->first);
}

Regs decode_assembly(Decoder& decoder, const llvm::CallInst& call) { return Assembler(decoder, call).run(); }

}  // namespace wavefuzz::sim
