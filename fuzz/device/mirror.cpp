#include "fuzz/device/mirror.h"

namespace wavefuzz {

Mirror::Mirror(const TensorSpec& spec, int own_card, Fence own_fence, uint8_t own_poison)
    : image{spec},
      card(own_card),
      fence(own_fence),
      poison(own_poison),
      lead(spec.offset_bytes + (fence == Fence::kBefore ? 0 : kGuardBytes)),
      tail(fence == Fence::kAfter ? -(lead + spec.span_bytes()) & (kGuardBytes - 1) : kGuardBytes) {
  constexpr int64_t kLongPadding = 4096;
  image.pitch =
      spec.stride_bytes() - spec.row_bytes() > kLongPadding ? spec.row_bytes() + 2 * kGuardBytes : spec.stride_bytes();
}

Tensor view_of(const TensorSpec& spec, void* pointer) {
  const int64_t stored_rows = spec.rows / spec.batch;
  Tensor tensor{pointer, spec.dtype, stored_rows, spec.columns, spec.stride, 1, stored_rows * spec.stride};
  if (spec.transposed) {
    std::swap(tensor.rows, tensor.columns);
    std::swap(tensor.row_stride, tensor.column_stride);
  }
  return tensor;
}

}  // namespace wavefuzz
