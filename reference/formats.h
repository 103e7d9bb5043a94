// The element types of tensors, and rows of them as fp32, which holds each of their values exactly (integers up to
// 2^24).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wavefuzz/tensor.h"

namespace wavefuzz {

struct Format {
  const char* name;
  int bits;
  int precision;  ///< Significant bits.
  float max;
  float min_normal;  ///< 0 for integers.
};

const Format& format(DType dtype);
/// Each at the index of its DType.
std::vector<std::string> format_names();

inline int64_t bytes_of(DType dtype, int64_t elements) { return (elements * format(dtype).bits + 7) / 8; }

void decode(DType dtype, const std::byte* from, std::span<float> values);
/// Rounds to nearest even.
void encode(DType dtype, std::span<const float> values, std::byte* to);

enum class Rounding : uint8_t { kNearest, kTowardZero };
/// Integers saturate; the others overflow as their format does. NaN stays NaN.
void round_to(DType dtype, Rounding rounding, std::span<float> values);

/// Whether each stored value lies between its bounds, once those are rounded to nearest.
bool lies_between(DType dtype, const std::byte* stored, std::span<const float> low, const float* high);
/// The first index from `start` whose value is NaN or outside its bounds, or else the size.
size_t first_outside(std::span<const float> values, const float* low, const float* high, size_t start = 0);

/// The largest power of two that divides every value; infinity if all are zero.
float grain(std::span<const float> values);

}  // namespace wavefuzz
