#include "reference/source.h"

#include <bit>

#include "reference/simd.h"

namespace wavefuzz {
namespace {

using namespace simd;

/// Sets each value from 32 bits that depend on its index and on `key`.
template <class Shape>
void fill(std::span<float> values, uint64_t key, Shape shape) {
  for_each_chunk(values.size(), [=](size_t at, size_t count) {
    U32 hash = (kIota + static_cast<uint32_t>(at + key)) * 0x9e3779b1;
    hash = (hash ^ (hash >> 15) ^ static_cast<uint32_t>(key >> 32)) * 0x85ebca6b;
    hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
    store<float>(&values[at], shape(hash ^ (hash >> 16)), first(count));
  });
}

}  // namespace

Source::Source(uint64_t seed) : key_(seed + 0x9e3779b97f4a7c15) {
  for (const uint64_t multiplier : {0xbf58476d1ce4e5b9, 0x94d049bb133111eb}) key_ = (key_ ^ (key_ >> 29)) * multiplier;
  key_ ^= key_ >> 32;
}

int64_t Source::below(int64_t bound) const { return static_cast<int64_t>((__uint128_t{key_} * bound) >> 64); }

void Source::integers(std::span<float> values, int low, int high, int exponent) const {
  const auto scale = std::bit_cast<float>((127 + exponent) << 23);
  const auto count = static_cast<uint32_t>(high - low + 1);
  fill(values, key_, [=](U32 hash) { return to<float>(as<int32_t>(((hash >> 16) * count) >> 16) + low) * scale; });
}

void Source::reals(std::span<float> values, int exponent) const {
  const auto lowest = static_cast<uint32_t>(127 + exponent - 3) << 23;
  fill(values, key_, [=](U32 hash) { return as<float>((hash & 0x81ffffff) + lowest); });
}

}  // namespace wavefuzz
