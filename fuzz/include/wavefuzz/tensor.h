#pragma once

#include <cstdint>

namespace wavefuzz {

enum class DType : uint8_t {
  kF16,
  kBf16,
  kF32,
  kInt8,
  kInt32,
  kFp8E4M3,
  kFp8E4M3Fnuz,
  kFp8E5M2,
  kFp8E5M2Fnuz,
  kFp4,   ///< Two a byte, the first in the low bits.
  kE8M0,  ///< A power of two: 2^(byte - 127).
  kByte,
  kInt64,
};

/// A matrix in device memory; a vector is one row. Strides count elements.
struct Tensor {
  void* pointer = nullptr;
  DType dtype = DType::kByte;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  int64_t batch_stride = 0;

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(pointer);
  }
  /// Whether the case has this tensor.
  explicit operator bool() const { return rows > 0; }
};

/// How many int32 words each rank has to signal through.
inline constexpr int kFlagWords = 1024;

/// The part of a length that belongs to one rank.
struct Share {
  int first;
  int count;
};

/// Shares differ by one at most, and the longer ones are spread among the ranks.
constexpr Share share_of(int64_t length, int world, int rank) {
  const auto first = static_cast<int>(length * rank / world);
  return {first, static_cast<int>(length * (rank + 1) / world) - first};
}

}  // namespace wavefuzz
