#include "fuzz/sim/exec/update.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "reference/minifloat.h"

namespace wavefuzz::sim {
namespace {

template <class F>
uint64_t as_floats(uint32_t bytes, uint64_t a, uint64_t b, F function) {
  if (bytes == 8) return std::bit_cast<uint64_t>(function(std::bit_cast<double>(a), std::bit_cast<double>(b)));
  return std::bit_cast<uint32_t>(
      function(std::bit_cast<float>(static_cast<uint32_t>(a)), std::bit_cast<float>(static_cast<uint32_t>(b))));
}

template <Minifloat F>
uint64_t add_pairs(uint64_t a, uint64_t b) {
  const simd::U32 at = (simd::kIota & 1) * 16;
  const simd::U32 sums = narrow<F>(widen<F>(static_cast<uint32_t>(a) >> at) + widen<F>(static_cast<uint32_t>(b) >> at));
  return sums[0] | (sums[1] << 16);
}

}  // namespace

uint64_t apply(Update update, uint32_t bytes, uint64_t old, uint64_t operand, uint64_t expected) {
  const auto is_less = [spare = 64 - 8 * bytes](uint64_t a, uint64_t b) {
    return static_cast<int64_t>(a << spare) < static_cast<int64_t>(b << spare);
  };
  switch (update) {
    case Update::kExchange: return operand;
    case Update::kCompareExchange: return old == expected ? operand : old;
    case Update::kAdd: return old + operand;
    case Update::kSub: return old - operand;
    case Update::kAnd: return old & operand;
    case Update::kNand: return ~(old & operand);
    case Update::kOr: return old | operand;
    case Update::kXor: return old ^ operand;
    case Update::kMax: return std::max(old, operand, is_less);
    case Update::kMin: return std::min(old, operand, is_less);
    case Update::kUnsignedMax: return std::max(old, operand);
    case Update::kUnsignedMin: return std::min(old, operand);
    case Update::kIncrementWrap: return old >= operand ? 0 : old + 1;
    case Update::kDecrementWrap: return old == 0 || old > operand ? operand : old - 1;
    case Update::kFloatAdd: return as_floats(bytes, old, operand, std::plus<>());
    case Update::kFloatSub: return as_floats(bytes, old, operand, std::minus<>());
    case Update::kFloatMax: return as_floats(bytes, old, operand, [](auto a, auto b) { return std::fmax(a, b); });
    case Update::kFloatMin: return as_floats(bytes, old, operand, [](auto a, auto b) { return std::fmin(a, b); });
    case Update::kHalfAdd: return add_pairs<kHalf>(old, operand);
    case Update::kBfloatAdd: return add_pairs<kBfloat>(old, operand);
  }
  return old;
}

}  // namespace wavefuzz::sim
