// Calls: the target-independent intrinsics, AMDGPU's arithmetic ones, and the few library functions left as calls.
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/IntrinsicInst.h>

#include "fuzz/sim/decode/decoder.h"
#include "fuzz/sim/decode/inlining.h"

namespace wavefuzz::sim {
namespace {

using Table = llvm::StringMap<const char*>;
using Rule = Regs (*)(Decoder&, const llvm::CallInst&);

// Intrinsics that are one primitive on each element. Names lack "llvm." or "llvm.amdgcn.".
const Table kReal{
    {"fma", "fma"},
    {"fmuladd", "fma"},
    {"fmad.ftz", "fma"},
    {"fabs", "fabs"},
    {"copysign", "copysign"},
    {"canonicalize", "canonicalize"},
    {"minnum", "minnum"},
    {"maxnum", "maxnum"},
    {"minimumnum", "minnum"},
    {"maximumnum", "maxnum"},
    {"minimum", "minimum"},
    {"maximum", "maximum"},
    {"fmed3", "fmed3"},
    {"floor", "floor"},
    {"ceil", "ceil"},
    {"trunc", "trunc"},
    {"round", "round"},
    {"rint", "roundeven"},
    {"nearbyint", "roundeven"},
    {"roundeven", "roundeven"},
    {"fract", "fract"},
    {"sqrt", "sqrt"},
    {"rcp", "rcp"},
    {"rsq", "rsq"},
    {"pow", "pow"},
    {"exp", "exp"},
    {"exp2", "exp2"},
    {"exp10", "exp10"},
    {"log", "log"},
    {"log2", "log2"},
    {"log10", "log10"},
    {"sin", "sin"},
    {"cos", "cos"},
    {"frexp.mant", "frexp.mant"},
    {"trig.preop", "trig.preop"},
    {"fdiv.fast", "fdiv"},
    {"arithmetic.fence", "canonicalize"},
};
// The hardware's instructions of these names differ from the C functions.
const Table kHardwareReal{{"log", "log2"}, {"sin", "sin.turns"}, {"cos", "cos.turns"}};
const Table kInteger{
    {"umin", "umin"},         {"umax", "umax"},         {"smin", "smin"},
    {"smax", "smax"},         {"fshl", "fshl"},         {"fshr", "fshr"},
    {"ctpop", "ctpop"},       {"bswap", "bswap"},       {"bitreverse", "bitreverse"},
    {"uadd.sat", "uadd.sat"}, {"usub.sat", "usub.sat"}, {"sadd.sat", "sadd.sat"},
    {"ssub.sat", "ssub.sat"}, {"ubfe", "ubfe"},         {"sbfe", "sbfe"},
    {"perm", "perm"},         {"ptrmask", "and"},
};
// Their second argument only says where the result is poison.
const Table kIntegerOfFirst{{"abs", "abs"}, {"ctlz", "ctlz"}, {"cttz", "cttz"}};
const Table kReductions{
    {"add", "add"},   {"mul", "mul"},     {"and", "and"},     {"or", "or"},     {"xor", "xor"},
    {"smax", "smax"}, {"smin", "smin"},   {"umax", "umax"},   {"umin", "umin"}, {"fadd", "fadd"},
    {"fmul", "fmul"}, {"fmax", "maxnum"}, {"fmin", "minnum"},
};
const Table kEffects{
    {"s.barrier", "barrier"}, {"trap", "trap"}, {"debugtrap", "trap"}, {"ubsantrap", "trap"}, {"endpgm", "return"}};
// Hints to the optimizer and the scheduler, and waits that a sequential wave has no need of.
const llvm::StringSet<> kIgnored{
    "lifetime.start",
    "lifetime.end",
    "experimental.noalias.scope.decl",
    "donothing",
    "sideeffect",
    "prefetch",
    "invariant.start",
    "invariant.end",
    "s.waitcnt",
    "s.sleep",
    "s.nop",
    "s.setprio",
    "sched.barrier",
    "sched.group.barrier",
    "iglp.opt",
    "wave.barrier",
    "s.dcache.inv",
    "s.dcache.wb",
    "s.incperflevel",
    "s.decperflevel",
    "s.ttracedata",
    "asyncmark",
    "wait.asyncmark",
};

std::vector<const llvm::Value*> arguments(const llvm::CallInst& call) { return {call.arg_begin(), call.arg_end()}; }
Reg argument(Decoder& decoder, const llvm::CallInst& call, unsigned index) {
  return decoder.scalar(call.getArgOperand(index));
}
llvm::Type* argument_type(const llvm::CallInst& call, unsigned index = 0) {
  return call.getArgOperand(index)->getType();
}

Regs first_argument(Decoder& decoder, const llvm::CallInst& call) { return decoder.value(call.getArgOperand(0)); }

Regs classify(Decoder& decoder, const llvm::CallInst& call) {
  return decoder.elementwise(arguments(call), [&](Regs x) {
    return decoder.real_query("class", Decoder::real_type(argument_type(call)), std::move(x), 1);
  });
}

Regs exponent_of(Decoder& decoder, const llvm::CallInst& call, llvm::Type* type) {
  return decoder.elementwise(call.getArgOperand(0), [&](Regs x) {
    return decoder.resize(decoder.real_query("frexp.exp", Decoder::real_type(argument_type(call)), std::move(x), 1), 32,
                          decoder.bits(type), true);
  });
}

Regs with_overflow(Decoder& decoder, const llvm::CallInst& call) {
  const auto& intrinsic = llvm::cast<llvm::WithOverflowInst>(call);
  const std::string name = llvm::Instruction::getOpcodeName(intrinsic.getBinaryOp());
  const int bits = decoder.bits(argument_type(call));
  const bool is_signed = intrinsic.isSigned();
  const auto plain = [&](Regs x) { return decoder.integer(name, bits, std::move(x)); };
  Regs result = decoder.elementwise(arguments(call), plain);
  llvm::append_range(result, decoder.elementwise(arguments(call), [&](Regs x) {
    if (name != "mul")
      return decoder.integer("ne", bits, {plain(x), decoder.integer((is_signed ? "s" : "u") + name + ".sat", bits, x)});
    if (bits == 64 && !is_signed)
      return decoder.integer("ne", 64, {decoder.integer("umulhi", 64, x), decoder.number(0, 64)});
    if (bits > 32) {
      const auto wide = [&](Reg reg) {
        return decoder.extend_wide(decoder.to_words({decoder.resize(reg, bits, 64, is_signed)}, 64), 4, is_signed);
      };
      return decoder.compare_wide("ne", wide(plain(x)), decoder.multiply_wide(wide(x[0]), wide(x[1])));
    }
    const auto wide = [&](Reg reg) { return decoder.resize(reg, bits, 64, is_signed); };
    return decoder.integer("ne", 64, {wide(plain(x)), decoder.integer("mul", 64, {wide(x[0]), wide(x[1])})});
  }));
  return result;
}

template <bool Signed>
Regs three_way(Decoder& decoder, const llvm::CallInst& call) {
  return decoder.elementwise(arguments(call), [&](Regs x) {
    const auto less = [&](Reg a, Reg b) {
      return decoder.integer(Signed ? "slt" : "ult", decoder.bits(argument_type(call)), {a, b});
    };
    return decoder.resize(decoder.integer("sub", 32, {less(x[1], x[0]), less(x[0], x[1])}), 32,
                          decoder.bits(call.getType()), true);
  });
}

template <bool Signed>
Regs saturating_conversion(Decoder& decoder, const llvm::CallInst& call) {
  const int bits = decoder.bits(call.getType());
  return decoder.elementwise(arguments(call), [&](Regs x) {
    Reg wide = decoder.to_integer(x[0], Decoder::real_type(argument_type(call)), 64, Signed);
    const uint64_t most = ~0ULL >> (64 - bits + (Signed ? 1 : 0));
    wide = decoder.integer(Signed ? "smin" : "umin", 64, {wide, decoder.number(most, 64)});
    if (Signed) wide = decoder.integer("smax", 64, {wide, decoder.number(~most, 64)});
    return decoder.resize(wide, 64, bits, false);
  });
}

template <bool Even>
Regs round_to_integer(Decoder& decoder, const llvm::CallInst& call) {
  const Real type = Decoder::real_type(argument_type(call));
  return decoder.elementwise(arguments(call), [&](Regs x) {
    return decoder.to_integer(decoder.real(Even ? "roundeven" : "round", type, std::move(x)), type,
                              decoder.bits(call.getType()), true);
  });
}

template <bool Signed, int Shift>
Regs multiply_24(Decoder& decoder, const llvm::CallInst& call) {
  const auto wide = [&](unsigned index) {
    return decoder.resize(decoder.field(argument(decoder, call, index), 0, 24), 24, 64, Signed);
  };
  const Reg product =
      decoder.integer("lshr", 64, {decoder.integer("mul", 64, {wide(0), wide(1)}), decoder.number(Shift, 64)});
  return {decoder.resize(product, 64, decoder.bits(call.getType()), false)};
}

template <bool Signed, int Bits>
Regs integer_dot(Decoder& decoder, const llvm::CallInst& call) {
  const Reg sum = decoder.dot(decoder.words(call.getArgOperand(0))[0], Signed, decoder.words(call.getArgOperand(1))[0],
                              Signed, decoder.constant(0), Bits);
  const char* saturating = Signed ? "sadd.sat" : "uadd.sat";
  return {decoder.integer(immediate(call, 3) != 0 ? saturating : "add", 32, {sum, argument(decoder, call, 2)})};
}

template <int Bits>
Regs mixed_dot(Decoder& decoder, const llvm::CallInst& call) {
  const Reg sum = decoder.dot(argument(decoder, call, 1), immediate(call, 0) != 0, argument(decoder, call, 3),
                              immediate(call, 2) != 0, decoder.constant(0), Bits);
  return {decoder.integer(immediate(call, 5) != 0 ? "sadd.sat" : "add", 32, {sum, argument(decoder, call, 4)})};
}

template <const Real& Type>
Regs real_dot(Decoder& decoder, const llvm::CallInst& call) {
  const Reg sum = decoder.dot2(decoder.words(call.getArgOperand(0))[0], decoder.words(call.getArgOperand(1))[0],
                               argument(decoder, call, 2), Type);
  return {immediate(call, 3) != 0
              ? decoder.real("fmed3", kF32, {sum, decoder.constant(0), decoder.constant(std::bit_cast<uint32_t>(1.0F))})
              : sum};
}

template <uint64_t Aperture>
Regs is_in(Decoder& decoder, const llvm::CallInst& call) {
  return {decoder.integer("eq", 32, {decoder.words(call.getArgOperand(0))[1], decoder.constant(Aperture >> 32)})};
}

template <uint32_t Offset>
Regs argument_pointer(Decoder& decoder, const llvm::CallInst& /*call*/) {
  return {decoder.number(kArgumentAperture + Offset, 64)};
}

Regs read_clock(Decoder& decoder, const llvm::CallInst& /*call*/) { return {decoder.emit("clock", {})}; }

const llvm::StringMap<Rule> kRules{
    {"expect", first_argument},
    {"expect.with.probability", first_argument},
    {"launder.invariant.group", first_argument},
    {"strip.invariant.group", first_argument},
    {"wwm", first_argument},
    {"strict.wwm", first_argument},
    {"is.fpclass", classify},
    {"class", classify},
    {"uadd.with.overflow", with_overflow},
    {"sadd.with.overflow", with_overflow},
    {"usub.with.overflow", with_overflow},
    {"ssub.with.overflow", with_overflow},
    {"umul.with.overflow", with_overflow},
    {"smul.with.overflow", with_overflow},
    {"scmp", three_way<true>},
    {"ucmp", three_way<false>},
    {"fptosi.sat", saturating_conversion<true>},
    {"fptoui.sat", saturating_conversion<false>},
    {"lrint", round_to_integer<true>},
    {"llrint", round_to_integer<true>},
    {"lround", round_to_integer<false>},
    {"llround", round_to_integer<false>},
    {"mul.i24", multiply_24<true, 0>},
    {"mul.u24", multiply_24<false, 0>},
    {"mulhi.i24", multiply_24<true, 32>},
    {"mulhi.u24", multiply_24<false, 32>},
    {"sdot2", integer_dot<true, 16>},
    {"udot2", integer_dot<false, 16>},
    {"sdot4", integer_dot<true, 8>},
    {"udot4", integer_dot<false, 8>},
    {"sdot8", integer_dot<true, 4>},
    {"udot8", integer_dot<false, 4>},
    {"sudot4", mixed_dot<8>},
    {"sudot8", mixed_dot<4>},
    {"fdot2", real_dot<kF16>},
    {"fdot2.f32.bf16", real_dot<kBf16>},
    {"fdot2c.f32.bf16", real_dot<kBf16>},
    {"is.shared", is_in<kSharedAperture>},
    {"is.private", is_in<kPrivateAperture>},
    {"dispatch.ptr", argument_pointer<kDispatchPacketOffset>},
    {"implicitarg.ptr", argument_pointer<kImplicitArgumentsOffset>},
    {"kernarg.segment.ptr", argument_pointer<kExplicitArgumentsOffset>},
    {"s.memtime", read_clock},
    {"s.memrealtime", read_clock},
    {"readcyclecounter", read_clock},
    {"readsteadycounter", read_clock},
    {"s.sendmsg.rtn",
     [](Decoder& decoder, const llvm::CallInst& call) {
       constexpr uint32_t kGetRealTime = 0x83;
       if (immediate(call, 0) != kGetRealTime) throw Unsupported("the message " + std::to_string(immediate(call, 0)));
       return Regs{decoder.resize(read_clock(decoder, call)[0], 64, decoder.bits(call.getType()), false)};
     }},
    {"assume",
     [](Decoder& decoder, const llvm::CallInst& call) {
       if (decoder.known(argument(decoder, call, 0)) != 1U)
         decoder.emit_into({}, "assume", {argument(decoder, call, 0)});
       return Regs{};
     }},
    {"ldexp",
     [](Decoder& decoder, const llvm::CallInst& call) {
       return decoder.elementwise(arguments(call), [&](Regs x) {
         return decoder.real("ldexp", Decoder::real_type(call.getType()),
                             {x[0], decoder.resize(x[1], decoder.bits(argument_type(call, 1)), 32, true)});
       });
     }},
    {"powi",
     [](Decoder& decoder, const llvm::CallInst& call) {
       const Real type = Decoder::real_type(call.getType());
       return decoder.elementwise(arguments(call), [&](Regs x) {
         return decoder.real("pow", type, {x[0], decoder.from_integer(x[1], 32, true, type)});
       });
     }},
    {"frexp.exp",
     [](Decoder& decoder, const llvm::CallInst& call) { return exponent_of(decoder, call, call.getType()); }},
    {"frexp",
     [](Decoder& decoder, const llvm::CallInst& call) {
       Regs parts = decoder.elementwise(arguments(call), [&](Regs x) {
         return decoder.real("frexp.mant", Decoder::real_type(argument_type(call)), std::move(x));
       });
       llvm::append_range(parts, exponent_of(decoder, call, call.getType()->getStructElementType(1)));
       return parts;
     }},
    {"alignbyte",
     [](Decoder& decoder, const llvm::CallInst& call) {
       return decoder.elementwise(arguments(call), [&](Regs x) {
         return decoder.integer("fshr", 32, {x[0], x[1], decoder.integer("shl", 32, {x[2], decoder.constant(3)})});
       });
     }},
};

Regs reduce(Decoder& decoder, const llvm::CallInst& call, const char* operation) {
  Regs terms;
  for (const llvm::Value* operand : arguments(call)) llvm::append_range(terms, decoder.value(operand));
  llvm::Type* type = call.getType();
  Reg total = terms[0];
  for (const Reg term : llvm::drop_begin(terms)) {
    total = type->isIntegerTy() ? decoder.integer(operation, decoder.bits(type), {total, term})
                                : decoder.real(operation, Decoder::real_type(type), {total, term});
  }
  return {total};
}

Regs call_function(Decoder& decoder, const llvm::CallInst& call, const llvm::Function& callee) {
  const llvm::StringRef name = callee.getName();
  if (name == kTooDeep) throw Unsupported("recursion deeper than " + std::to_string(kMaxCallDepth) + " calls");
  if (!is_runtime_function(name))
    throw Unsupported(std::string("a call to the ") + (callee.isDeclaration() ? "undefined " : "") + "function " +
                      short_name(name));
  if (name.starts_with("__ockl_dm_")) {
    const Regs block = call.getType()->isVoidTy() ? Regs{} : Regs{decoder.fresh(8, false)};
    decoder.emit_into(block, block.empty() ? "free" : "malloc", {argument(decoder, call, 0)});
    return block;
  }
  if (name.starts_with("__assert")) {
    decoder.emit_into({}, "assertion", {});
    return {};
  }
  Regs operands;
  for (const llvm::Value* operand : llvm::drop_begin(call.args())) operands.push_back(decoder.scalar(operand));
  if (!operands.empty()) decoder.emit_into({}, name.contains("string") ? "print.string" : "print.values", operands);
  return {decoder.number(0, 64)};
}

}  // namespace

uint32_t immediate(const llvm::CallInst& call, unsigned index) {
  const auto* value = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(index));
  if (value == nullptr) throw Unsupported(call.getCalledFunction()->getName().str() + " with a variable control");
  return static_cast<uint32_t>(value->getZExtValue());
}

Regs decode_call(Decoder& decoder, const llvm::CallInst& call) {
  if (call.isInlineAsm()) return decode_assembly(decoder, call);
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) {
    decoder.emit_into({}, "bad.call", {});
    return decoder.zeros(call.getType());
  }
  if (!callee->isIntrinsic()) return call_function(decoder, call, *callee);

  // IR from a later LLVM has intrinsics that this one knows only by name.
  const llvm::Intrinsic::ID id = callee->getIntrinsicID();
  llvm::StringRef name = id != llvm::Intrinsic::not_intrinsic ? llvm::Intrinsic::getBaseName(id) : callee->getName();
  name.consume_front("llvm.");
  const bool hardware = name.consume_front("amdgcn.");
  llvm::Type* type = call.getType();
  if (kIgnored.contains(name)) return type->isVoidTy() ? Regs{} : Regs{decoder.number(0, 64)};
  if (const Rule rule = kRules.lookup(name)) return rule(decoder, call);
  if (const char* effect = kEffects.lookup(name)) {
    decoder.emit_into({}, effect, {});
    return {};
  }
  if (const char* operation = (hardware && kHardwareReal.contains(name) ? kHardwareReal : kReal).lookup(name)) {
    return decoder.elementwise(arguments(call),
                               [&](Regs x) { return decoder.real(operation, Decoder::real_type(type), std::move(x)); });
  }
  if (const char* operation = (kIntegerOfFirst.contains(name) ? kIntegerOfFirst : kInteger).lookup(name)) {
    const auto operands =
        kIntegerOfFirst.contains(name) ? std::vector<const llvm::Value*>{call.getArgOperand(0)} : arguments(call);
    return decoder.elementwise(operands,
                               [&](Regs x) { return decoder.integer(operation, decoder.bits(type), std::move(x)); });
  }
  if (llvm::StringRef operation = name; operation.consume_front("vector.reduce.") && kReductions.contains(operation)) {
    return reduce(decoder, call, kReductions.lookup(operation));
  }
  for (const auto family :
       {decode_lane_intrinsic, decode_memory_intrinsic, decode_conversion_intrinsic, decode_matrix_intrinsic}) {
    if (auto result = family(decoder, call, name)) return *std::move(result);
  }
  throw Unsupported("the intrinsic " + callee->getName().str());
}

}  // namespace wavefuzz::sim
