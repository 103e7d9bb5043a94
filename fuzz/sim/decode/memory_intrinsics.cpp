// Intrinsics that touch memory: copies and fills, buffer descriptors, and loads that go straight to shared memory.
#include <llvm/IR/IntrinsicInst.h>

#include "fuzz/sim/decode/decoder.h"

namespace wavefuzz::sim {
namespace {

const llvm::StringMap<Update> kBufferUpdates{
    {"swap", Update::kExchange},     {"cmpswap", Update::kCompareExchange},
    {"add", Update::kAdd},           {"sub", Update::kSub},
    {"and", Update::kAnd},           {"or", Update::kOr},
    {"xor", Update::kXor},           {"smax", Update::kMax},
    {"smin", Update::kMin},          {"umax", Update::kUnsignedMax},
    {"umin", Update::kUnsignedMin},  {"inc", Update::kIncrementWrap},
    {"dec", Update::kDecrementWrap}, {"fadd", Update::kFloatAdd},
    {"fmax", Update::kFloatMax},     {"fmin", Update::kFloatMin},
};

void copy_or_fill(Decoder& decoder, const llvm::MemIntrinsic& call) {
  const uint32_t bytes = immediate(call, 2);
  Regs words;
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call)) {
    words = decoder.load(decoder.place(copy->getRawSource(), copy->getSourceAlign().valueOrOne()), bytes);
  } else {
    words.assign((bytes + 3) / 4,
                 decoder.integer("mul", 32, {decoder.scalar(call.getArgOperand(1)), decoder.constant(0x01010101)}));
  }
  decoder.store(decoder.place(call.getRawDest(), call.getDestAlign().valueOrOne()), bytes, words);
}

Regs make_descriptor(Decoder& decoder, const llvm::CallInst& call) {
  if (decoder.bits(call.getType()) != 128) throw Unsupported("buffer fat pointers");
  const Regs base = decoder.words(call.getArgOperand(0));
  return {base[0], decoder.to_words({decoder.field(base[1], 0, 16), decoder.scalar(call.getArgOperand(1))}, 16)[0],
          decoder.words(call.getArgOperand(2))[0], decoder.scalar(call.getArgOperand(3))};
}

/// The descriptor is at that position. From `offsets` on come the index if the buffer is structured, the offset and the
/// scalar offset. The cache policy is last.
Place buffer_place(Decoder& decoder, const llvm::CallInst& call, unsigned descriptor, unsigned offsets) {
  const uint32_t policy = immediate(call, call.arg_size() - 1);
  if ((policy & 8) != 0) throw Unsupported("a swizzled buffer access");
  std::optional<Reg> index;
  if (call.getCalledFunction()->getName().contains(".struct.")) index = decoder.scalar(call.getArgOperand(offsets++));
  Place place =
      decoder.buffer(decoder.words(call.getArgOperand(descriptor)), decoder.scalar(call.getArgOperand(offsets)),
                     decoder.scalar(call.getArgOperand(offsets + 1)), index);
  llvm::Type* data = call.getType()->isVoidTy() ? call.getArgOperand(0)->getType() : call.getType();
  decoder.apply_cache_policy(place.access, policy, decoder.store_size(data), call);
  return place;
}

/// The call's arguments 1 and 2 are the address in shared memory and the size. The last but one is an offset, which
/// moves both addresses.
void load_to_shared(Decoder& decoder, const llvm::CallInst& call, Place from) {
  Place to = decoder.place(call.getArgOperand(1), llvm::Align(1));
  for (Place* place : {&from, &to})
    place->access.displacement += static_cast<int32_t>(immediate(call, call.arg_size() - 2));
  decoder.load_to_shared(from, to, immediate(call, 2));
}

Regs buffer_atomic(Decoder& decoder, const llvm::CallInst& call, Update update) {
  const unsigned values = update == Update::kCompareExchange ? 2 : 1;
  llvm::Type* type = call.getType();
  Place place = buffer_place(decoder, call, values, values + 1);
  place.access.update = update;
  if (type->getScalarType()->is16bitFPTy())
    place.access.update = type->getScalarType()->isHalfTy() ? Update::kHalfAdd : Update::kBfloatAdd;
  Decoder::make_atomic(place.access, call);
  Regs operands;
  for (unsigned i = 0; i < values; ++i) llvm::append_range(operands, decoder.words(call.getArgOperand(i)));
  return decoder.as_value(decoder.update(place, decoder.store_size(type), operands), type);
}

}  // namespace

std::optional<Regs> decode_memory_intrinsic(Decoder& decoder, const llvm::CallInst& call, llvm::StringRef name) {
  if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&call)) {
    copy_or_fill(decoder, *block);
    return Regs{};
  }
  if (name == "make.buffer.rsrc") return make_descriptor(decoder, call);
  if (name == "global.load.lds" || name == "load.to.lds") {
    load_to_shared(decoder, call, decoder.place(call.getArgOperand(0), llvm::Align(1)));
    return Regs{};
  }
  if (int bits = 0; name.consume_front("ds.read.tr") && !name.consumeInteger(10, bits)) {
    const Regs words =
        decoder.load(decoder.place(call.getArgOperand(0), llvm::Align(1)), decoder.store_size(call.getType()));
    return decoder.as_value(decoder.transpose(words, bits), call.getType());
  }
  if (!name.consume_front("raw.") && !name.consume_front("struct.")) return std::nullopt;
  name.consume_front("ptr.");
  if (!name.consume_front("buffer.")) return std::nullopt;
  if (name == "load")
    return decoder.as_value(decoder.load(buffer_place(decoder, call, 0, 1), decoder.store_size(call.getType())),
                            call.getType());
  if (name == "store") {
    const llvm::Value* data = call.getArgOperand(0);
    decoder.store(buffer_place(decoder, call, 1, 2), decoder.store_size(data->getType()), decoder.words(data));
    return Regs{};
  }
  if (name == "load.lds") {
    load_to_shared(decoder, call, buffer_place(decoder, call, 0, 3));
    return Regs{};
  }
  if (name.consume_front("atomic.") && kBufferUpdates.contains(name))
    return buffer_atomic(decoder, call, kBufferUpdates.lookup(name));
  return std::nullopt;
}

}  // namespace wavefuzz::sim
