#include "fuzz/device/mirror.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace wavefuzz {
namespace {

constexpr int64_t kLongPadding = 4096;

/// Room to grow, except where that would be a lot.
int64_t generous(int64_t bytes) {
  constexpr int64_t kLarge = 64 << 20;
  return bytes > kLarge ? bytes : static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(bytes, 1 << 16)));
}

}  // namespace

std::byte* Mirror::HostBuffer::reserve(int64_t bytes) {
  if (bytes > size_) {
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(generous(bytes));  // NOLINT(modernize-avoid-c-arrays)
    size_ = generous(bytes);
  }
  return bytes_.get();
}

bool Mirror::assign(const TensorSpec& spec, int card) {
  // Each sparse tensor touches other pages, so keeping its memory would let it grow without end.
  const bool spent = sparse() && capacity_ > (16 << 20);
  image = {spec};
  image.pitch =
      spec.stride_bytes() - spec.row_bytes() > kLongPadding ? spec.row_bytes() + 2 * kGuardBytes : spec.stride_bytes();
  const int64_t host_bytes = lead() + (spec.rows - 1) * image.pitch + spec.row_bytes() + kGuardBytes;
  if (spec.is_generated()) image.before = before_.reserve(host_bytes) + lead();
  image.after = after_.reserve(host_bytes) + lead();

  const int64_t bytes = lead() + spec.span_bytes() + kGuardBytes;
  if (bytes > capacity_ || card != card_ || spent) {
    memory_.reset();
    memory_ = Device::allocate(card, generous(bytes));
    capacity_ = memory_ ? generous(bytes) : 0;
    card_ = card;
  }
  return memory_ != nullptr;
}

template <class Visit>
void Mirror::for_each_stretch(Visit visit) const {
  const TensorSpec& spec = image.spec;
  if (!sparse()) return visit(address() - kGuardBytes, -kGuardBytes, spec.span_bytes() + 2 * kGuardBytes);
  for (int64_t row = 0; row < spec.rows; ++row)
    visit(address() + row * spec.stride_bytes() - kGuardBytes, row * image.pitch - kGuardBytes, image.pitch);
}

void Mirror::upload(uint8_t poison, bool first_call) {
  const TensorSpec& spec = image.spec;
  if (spec.role == Role::kPersistent && !first_call) {
    for (std::byte* guard : {address() - kGuardBytes, address() + spec.span_bytes()})
      Device::fill(guard, poison, kGuardBytes);
    return;
  }
  if (!spec.is_generated()) {
    for_each_stretch([&](std::byte* device, int64_t, int64_t bytes) { Device::fill(device, poison, bytes); });
    if (spec.role == Role::kFlags || spec.role == Role::kPersistent) Device::fill(address(), 0, spec.span_bytes());
    return;
  }
  const int64_t row_bytes = spec.row_bytes();
  std::memset(image.before - kGuardBytes, poison, kGuardBytes);
  for (int64_t row = 0; image.pitch > row_bytes && row < spec.rows - 1; ++row)
    std::memset(image.row_before(row) + row_bytes, poison, image.pitch - row_bytes);
  std::memset(image.row_before(spec.rows - 1) + row_bytes, poison, kGuardBytes);
  for_each_stretch(
      [&](std::byte* device, int64_t host, int64_t bytes) { Device::upload(device, image.before + host, bytes); });
}

void Mirror::download() {
  for_each_stretch([&](const std::byte* device, int64_t host, int64_t bytes) {
    Device::download(image.after + host, device, bytes);
  });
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
