#include <algorithm>

#include "fuzz/device/device.h"
#include "fuzz/device/runtime/require.h"

namespace wavefuzz {
namespace {

hipStream_t stream_of(Queue queue) { return static_cast<hipStream_t>(queue.stream); }

/// Calls `visit(offset, bytes)` for each part that lies in one granule: ROCm holds a copy or a fill to the bounds of
/// the mapping that it starts in.
template <class Visit>
void for_each_granule(const std::byte* device, int64_t bytes, Visit visit) {
  for (int64_t done = 0; done < bytes;) {
    const auto into = static_cast<int64_t>(reinterpret_cast<uintptr_t>(device + done) % kGranuleBytes);
    const int64_t part = std::min(bytes - done, kGranuleBytes - into);
    visit(done, part);
    done += part;
  }
}

}  // namespace

void Queue::upload(std::byte* to, const std::byte* from, int64_t bytes) const {
  for_each_granule(to, bytes, [&](int64_t at, int64_t part) {
    require(hipMemcpyAsync(to + at, from + at, part, hipMemcpyHostToDevice, stream_of(*this)), "copy to the device");
  });
}

void Queue::download(std::byte* to, const std::byte* from, int64_t bytes) const {
  for_each_granule(from, bytes, [&](int64_t at, int64_t part) {
    require(hipMemcpyAsync(to + at, from + at, part, hipMemcpyDeviceToHost, stream_of(*this)), "copy from the device");
  });
}

void Queue::fill(std::byte* to, uint8_t value, int64_t bytes) const {
  for_each_granule(to, bytes, [&](int64_t at, int64_t part) {
    require(hipMemsetAsync(to + at, value, part, stream_of(*this)), "fill device memory");
  });
}

void Queue::scatter(std::byte* to, const std::byte* from, int64_t bytes, int64_t count) const {
  require(hipMemcpy2DAsync(to, kGranuleBytes, from, bytes, bytes, count, hipMemcpyHostToDevice, stream_of(*this)),
          "copy to the device");
}

void Queue::gather(std::byte* to, const std::byte* from, int64_t bytes, int64_t count) const {
  require(hipMemcpy2DAsync(to, bytes, from, kGranuleBytes, bytes, count, hipMemcpyDeviceToHost, stream_of(*this)),
          "copy from the device");
}

bool Queue::idle() const { return succeeds(hipStreamQuery(stream_of(*this))); }

void Marker::put(Queue queue) {
  if (!event_) {
    hipEvent_t event = nullptr;
    require(hipEventCreateWithFlags(&event, hipEventDisableTiming), "create an event");
    event_.reset(event, [](hipEvent_t own) { static_cast<void>(hipEventDestroy(own)); });
  }
  require(hipEventRecord(static_cast<hipEvent_t>(event_.get()), stream_of(queue)), "record an event");
}

bool Marker::reached() const {
  const hipError_t error = hipEventQuery(static_cast<hipEvent_t>(event_.get()));
  return succeeds(error) || error != hipErrorNotReady;
}

bool Marker::wait() const { return hipEventSynchronize(static_cast<hipEvent_t>(event_.get())) == hipSuccess; }

}  // namespace wavefuzz
