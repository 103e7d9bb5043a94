// Matrix instructions, D = A x B + C, on operands that the decoder has widened to fp32 or int32. The register layouts
// are those of AMD's matrix instruction calculator. The slots are D, A, B, C, and `immediate` is how many elements of
// A, and of B, a lane holds. Every lane takes part, whatever the execution mask.
#include "fuzz/sim/exec/lanes.h"

namespace wavefuzz::sim {
namespace {

template <class T>
[[gnu::always_inline]] inline Vec<T> multiply_add(T a, Vec<T> b, Vec<T> c) {
#ifdef __FMA__
  if constexpr (std::is_floating_point_v<T>) return __builtin_elementwise_fma(Vec<T>(a), b, c);
#endif
  return a * b + c;
}

/// MFMA on a Size x Size block. Lane l holds row (of A) or column (of B and D) l % Size. Its elements of A and B are
/// the (l / Size)th run along k. Its register r of D is row 4 (l / Size) + r % 4, plus 8 (r / 4) when Size is 32.
template <class T, uint32_t Size>
const Op* mfma(const Op* op, std::byte* frame, Wave& /*wave*/) {
  constexpr uint32_t kRegisters = Size * Size / kMaxLanes;
  constexpr uint32_t kGroups = kMaxLanes / Size;
  constexpr uint32_t kSpan = Size / kChunkLanes;
  const auto depth = static_cast<uint32_t>(op->immediate);
  const Slot* d = op->slots;
  const Slot* a = d + kRegisters;
  const Slot* b = a + depth;
  const Slot* c = b + depth;
  // Sixteen accumulators at a time: four registers, all four chunks of each.
  for (uint32_t first = 0; first < kRegisters; first += 4) {
    std::array<Vec<T>, 16> sums;
#pragma unroll
    for (uint32_t i = 0; i < 16; ++i) sums[i] = get<Vec<T>>(frame, c[first + i % 4], i / 4);
    for (uint32_t group = 0; group < kGroups; ++group) {
      for (uint32_t e = 0; e < depth; ++e) {
        const std::byte* column = frame + a[e].offset + (size_t{group} * Size + size_t{first} * 2) * sizeof(T);
#pragma unroll
        for (uint32_t i = 0; i < 16; ++i) {
          const uint32_t chunk = i / 4;
          const T scalar = load<T>(column + (4 * (chunk / kSpan) + i % 4) * sizeof(T));
          sums[i] = multiply_add(scalar, get<Vec<T>>(frame, b[e], group * kSpan + chunk % kSpan), sums[i]);
        }
      }
    }
#pragma unroll
    for (uint32_t i = 0; i < 16; ++i) put(frame, d[first + i % 4], i / 4, sums[i]);
  }
  return op + 1;
}

/// RDNA 3 WMMA, 16 x 16 x 16 in a wave of 32. Lane l holds all of row (of A) or column (of B) l % 16, and the two
/// halves of the wave must agree. Its register r of D is row 2 r + l / 16 of column l % 16.
template <class T>
const Op* wmma(const Op* op, std::byte* frame, Wave& /*wave*/) {
  constexpr uint32_t kRegisters = 8;
  const auto depth = static_cast<uint32_t>(op->immediate);
  const Slot* d = op->slots;
  const Slot* a = d + kRegisters;
  const Slot* b = a + depth;
  const Slot* c = b + depth;
  std::array<Vec<T>, 16> sums;
#pragma unroll
  for (uint32_t row = 0; row < 16; ++row) sums[row] = get<Vec<T>>(frame, c[row / 2], row % 2);
  for (uint32_t k = 0; k < depth; ++k) {
#pragma unroll
    for (uint32_t row = 0; row < 16; ++row) {
      const T scalar = load<T>(frame + a[k].offset + (row % 2 * kChunkLanes + row) * sizeof(T));
      sums[row] = multiply_add(scalar, get<Vec<T>>(frame, b[k], row % 2), sums[row]);
    }
  }
#pragma unroll
  for (uint32_t row = 0; row < 16; ++row) put(frame, d[row / 2], row % 2, sums[row]);
  return op + 1;
}

}  // namespace

void add_matrix_primitives(PrimitiveTable& table) {
  using enum Primitive::Kind;
  table.add("mfma.16.f32", mfma<float, 16>, kVarying);
  table.add("mfma.32.f32", mfma<float, 32>, kVarying);
  table.add("mfma.16.i32", mfma<uint32_t, 16>, kVarying);
  table.add("mfma.32.i32", mfma<uint32_t, 32>, kVarying);
  table.add("wmma.16.f32", wmma<float>, kVarying);
  table.add("wmma.16.i32", wmma<uint32_t>, kVarying);
  // Gives each lane its own copy of a shared value, since the instructions above index A by lane.
  table.add(
      "spread",
      [](const Op* op, std::byte* frame, Wave& wave) {
        for (uint32_t chunk = 0; chunk < wave.chunks; ++chunk)
          put(frame, op->slots[0], chunk, get<U32>(frame, op->slots[1], chunk));
        return op + 1;
      },
      kVarying);
}

}  // namespace wavefuzz::sim
