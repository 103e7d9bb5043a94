#include "fuzz/device/mirrors.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace wavefuzz {
namespace {

/// What a tensor takes on the host. Small ones come in few widths, so that many can share a copy.
int64_t width_of(const Mirror& mirror) {
  constexpr int64_t kNarrowest = 4 << 10;
  constexpr int64_t kWidestShared = 64 << 10;
  const int64_t bytes = mirror.host_bytes();
  if (mirror.fence == Fence::kNone || bytes > kWidestShared)
    return (bytes + Mirror::kGuardBytes - 1) & -Mirror::kGuardBytes;
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max(bytes, kNarrowest)));
}

bool starts_as_zero(const TensorSpec& spec) { return spec.role == Role::kFlags || spec.role == Role::kPersistent; }

}  // namespace

Mirror Mirrors::make(const TensorSpec& spec, int world, Fence fence, uint8_t poison) const {
  return {spec, arena_.device.card(spec.rank, world), arena_.has_fences() ? fence : Fence::kNone, poison};
}

void Mirrors::add(const Layout& layout, Fence fence, uint8_t poison) {
  for (const TensorSpec& spec : layout.tensors) mirrors_.push_back(make(spec, layout.world, fence, poison));
}

Mirrors::Need Mirrors::need(const Layout& layout, Fence fence) const {
  Need need;
  for (const TensorSpec& spec : layout.tensors) {
    const Mirror mirror = make(spec, layout.world, fence, 0);
    need = {need.host_bytes + width_of(mirror), need.tensors + 1, need.sparse + (mirror.sparse() ? 1 : 0)};
  }
  return need;
}

void Mirrors::reserve(int64_t host_bytes) {
  // Pinning takes longer than the copies that it would speed up.
  constexpr int64_t kMostPinned = 64 << 20;
  if (host_bytes <= capacity_) return;
  capacity_ = generous(host_bytes);
  for (Memory* memory : {&before_, &after_}) {
    memory->reset();
    *memory = Device::allocate_on_host(capacity_, arena_.has_fences() && capacity_ <= kMostPinned);
  }
}

void Mirrors::arrange() {
  order_.clear();
  for (const Mirror& mirror : mirrors_)
    order_.push_back({{mirror.card, mirror.fence, width_of(mirror)}, order_.size()});
  if (arena_.has_fences()) std::ranges::sort(order_);
  runs_.clear();
  int64_t offset = 0;
  int slot = 0;
  for (size_t i = 0; i < order_.size(); ++i) {
    const auto [card, fence, width] = order_[i].first;
    Mirror& mirror = mirrors_[order_[i].second];
    const Mirror* previous = i > 0 ? &mirrors_[order_[i - 1].second] : nullptr;
    if (previous != nullptr && previous->card != card) slot = 0;
    const bool small = fence != Fence::kNone && !mirror.sparse() && width <= kGranuleBytes && slot < Arena::kSlots;
    mirror.slot = small ? slot++ : -1;
    if (small && previous != nullptr && previous->slot >= 0 && order_[i - 1].first == order_[i].first) {
      ++runs_.back().count;
    } else {
      runs_.push_back({i, 1, width, offset});
    }
    const int64_t first_row = offset + (fence == Fence::kAfter ? width - mirror.host_bytes() : 0) + mirror.lead;
    mirror.image.after = after_.get() + first_row;
    if (mirror.image.spec.is_generated()) mirror.image.before = before_.get() + first_row;
    offset += width;
  }
  images_.clear();
  for (const Mirror& mirror : mirrors_) images_.push_back(mirror.image);
}

void Mirrors::prepare(bool first_call) {
  for (const Mirror& mirror : mirrors_) {
    const Image& image = mirror.image;
    const TensorSpec& spec = image.spec;
    if (!spec.is_generated() && mirror.slot < 0) continue;
    std::byte* rows = outgoing(mirror);
    const int64_t row_bytes = spec.row_bytes();
    const int64_t end = (spec.rows - 1) * image.pitch + row_bytes;
    std::memset(rows - mirror.lead, mirror.poison, mirror.lead);
    std::memset(rows + end, mirror.poison, mirror.tail);
    if (spec.role == Role::kPersistent && !first_call) {
      std::memcpy(rows, image.after, end);
    } else if (!spec.is_generated()) {
      std::memset(rows, starts_as_zero(spec) ? 0 : mirror.poison, end);
    } else {
      for (int64_t row = 0; image.pitch > row_bytes && row < spec.rows - 1; ++row)
        std::memset(image.row_before(row) + row_bytes, mirror.poison, image.pitch - row_bytes);
    }
  }
}

template <class Many, class One>
void Mirrors::for_each_copy(Many many, One one) {
  // A pitched copy takes as long to queue as this many plain ones.
  constexpr int64_t kShortRun = 4;
  for (const Run& run : runs_) {
    const Mirror& first = mirrors_[order_[run.first].second];
    const Queue queue = arena_.device.queue_of_card(first.card);
    if (std::byte* packed = run.count > kShortRun ? arena_.packed(first.card, first.slot) : nullptr) {
      many(queue, packed + (first.fence == Fence::kAfter ? kGranuleBytes - run.width : 0), run);
      continue;
    }
    for (const auto& [key, index] : std::span(order_).subspan(run.first, run.count)) one(queue, mirrors_[index]);
  }
}

void Mirrors::upload(bool first_call) {
  const auto many = [&](Queue queue, std::byte* device, const Run& run) {
    queue.scatter(device, before_.get() + run.offset, run.width, run.count);
  };
  for_each_copy(many, [&](Queue queue, const Mirror& mirror) {
    const TensorSpec& spec = mirror.image.spec;
    if (spec.is_generated() || mirror.slot >= 0) {
      return mirror.for_each_stretch([&](int64_t device, int64_t host, int64_t bytes) {
        queue.upload(mirror.address + device, outgoing(mirror) + host, bytes);
      });
    }
    if (!starts_as_zero(spec)) {
      return mirror.for_each_stretch(
          [&](int64_t device, int64_t, int64_t bytes) { queue.fill(mirror.address + device, mirror.poison, bytes); });
    }
    queue.fill(mirror.address - mirror.lead, mirror.poison, mirror.lead);
    queue.fill(mirror.address + spec.span_bytes(), mirror.poison, mirror.tail);
    if (spec.role == Role::kFlags || first_call) queue.fill(mirror.address, 0, spec.span_bytes());
  });
}

void Mirrors::download() {
  const auto many = [&](Queue queue, const std::byte* device, const Run& run) {
    queue.gather(after_.get() + run.offset, device, run.width, run.count);
  };
  for_each_copy(many, [&](Queue queue, const Mirror& mirror) {
    mirror.for_each_stretch([&](int64_t device, int64_t host, int64_t bytes) {
      queue.download(mirror.image.after + host, mirror.address + device, bytes);
    });
  });
}

}  // namespace wavefuzz
