// Integers of more than 64 bits. They mostly stand in for a vector's bits, or hold the high half of a product.
#include "fuzz/sim/decode/emitter.h"

namespace wavefuzz::sim {

Regs Emitter::extend_wide(Regs value, size_t words, bool is_signed) {
  value.resize(words, is_signed ? emit("ashr.i32", {value.back(), constant(31)}) : constant(0));
  return value;
}

Regs Emitter::add_wide(const Regs& a, const Regs& b, bool subtract) {
  Regs sum;
  Reg carry = constant(subtract ? 1 : 0);
  for (size_t i = 0; i < a.size(); ++i) {
    const Reg term = subtract ? emit("xor.i32", {b[i], constant(~0U)}) : b[i];
    const Reg total =
        emit("add.i64", {emit("index.unsigned", {a[i], constant(1), emit("zext", {term})}), emit("zext", {carry})});
    sum.push_back(low(total));
    carry = high(total);
  }
  return sum;
}

Regs Emitter::multiply_wide(const Regs& a, const Regs& b) {
  Regs product(a.size(), constant(0));
  for (size_t i = 0; i < a.size(); ++i) {
    if (known(a[i]) == 0U) continue;
    Reg carry = constant(0);
    for (size_t j = 0; i + j < a.size(); ++j) {
      const Reg so_far = emit("add.i64", {emit("zext", {product[i + j]}), emit("zext", {carry})});
      const Reg total = emit("index.unsigned", {a[i], b[j], so_far});
      product[i + j] = low(total);
      carry = high(total);
    }
  }
  return product;
}

Regs Emitter::shift_wide(const std::string& operation, Regs value, Reg count) {
  const Reg beyond = extend_wide(value, value.size() + 1, operation == "ashr").back();
  const auto shifted = [&](int64_t by) {
    const auto word = [&](int64_t index) {
      if (index < 0) return constant(0);
      return index < std::ssize(value) ? value[index] : beyond;
    };
    Regs result;
    for (int64_t at = operation == "shl" ? -by : by; result.size() < value.size(); at += 32)
      result.push_back(at % 32 == 0 ? word(at >> 5)
                                    : emit("fshr.i32", {word((at >> 5) + 1), word(at >> 5), constant(at & 31)}));
    return result;
  };
  if (const auto fixed = known(count)) return shifted(static_cast<int64_t>(*fixed));
  for (int bit = 0; size_t{1} << bit < 32 * value.size(); ++bit) {
    const Regs moved = shifted(int64_t{1} << bit);
    for (size_t i = 0; i < value.size(); ++i) value[i] = select(field(count, bit, 1), moved[i], value[i]);
  }
  return value;
}

Reg Emitter::compare_wide(const std::string& predicate, const Regs& a, const Regs& b) {
  // The highest word that differs decides.
  Reg result = constant(predicate == "eq" || predicate.ends_with("le") ? 1 : 0);
  for (size_t i = 0; i < a.size(); ++i) {
    const std::string own = predicate[0] == 's' && i + 1 < a.size() ? "ult" : predicate;
    result = select(integer("eq", 32, {a[i], b[i]}), result, integer(own, 32, {a[i], b[i]}));
  }
  return result;
}

}  // namespace wavefuzz::sim
