#include "fuzz/device/device.h"

#include <fmt/core.h>
#include <hip/hip_runtime_api.h>

#include <algorithm>

namespace wavefuzz {
namespace {

// Ranks that share a card must all run at once, so each needs a hardware queue. The null stream takes one too.
#ifdef __HIP_PLATFORM_NVIDIA__
constexpr const char* kVendor = "NVIDIA";
constexpr int kHardwareQueues = 32;
std::string architecture_of(const hipDeviceProp_t& card) { return fmt::format("sm_{}{}", card.major, card.minor); }
#else
constexpr const char* kVendor = "AMD";
constexpr int kHardwareQueues = 4;
std::string architecture_of(const hipDeviceProp_t& card) { return card.gcnArchName; }
#endif

void require(hipError_t error, const char* action) {
  if (error != hipSuccess) throw cannot_check(fmt::format("cannot {}: {}", action, hipGetErrorString(error)));
}

}  // namespace

void DeviceFree::operator()(std::byte* memory) const { static_cast<void>(hipFree(memory)); }

Device::Device() {
  const hipError_t error = hipGetDeviceCount(&cards_);
  if (error != hipSuccess || cards_ == 0) {
    throw cannot_check(fmt::format("found no {} GPU: the runtime says '{}'", kVendor,
                                   hipGetErrorString(error != hipSuccess ? error : hipErrorNoDevice)));
  }
  hipDeviceProp_t properties{};
  require(hipGetDeviceProperties(&properties, 0), "read the card's properties");
  architecture = architecture_of(properties);
  compute_units_ = properties.multiProcessorCount;
  most_ranks = std::max(cards_, std::min(kHardwareQueues - 1, compute_units_));
}

void Device::set_world(int world) {
  world_ = world;
  separate_ = world <= cards_;
  std::vector<void*>& streams = streams_[separate_ ? 1 : 0];
  while (std::ssize(streams) < world) {
    const int rank = static_cast<int>(streams.size());
    // Rank 0 is on the first card either way.
    if (const std::vector<void*>& others = streams_[separate_ ? 0 : 1]; rank == 0 && !others.empty()) {
      streams.push_back(others[0]);
      continue;
    }
    for (int peer = 0; peer < card(rank); ++peer) {
      for (const auto& [from, to] : {std::pair(rank, peer), std::pair(peer, rank)}) {
        select(from);
        const hipError_t error = hipDeviceEnablePeerAccess(to, 0);
        if (error != hipErrorPeerAccessAlreadyEnabled) require(error, "let the cards reach each other");
      }
    }
    select(rank);
    hipStream_t stream = nullptr;
    require(hipStreamCreate(&stream), "create a stream");
    streams.push_back(stream);
  }
}

void Device::select(int rank) const { require(hipSetDevice(card(rank)), "select a card"); }

DeviceMemory Device::allocate(int card, size_t bytes) {
  require(hipSetDevice(card), "select a card");
  void* memory = nullptr;
  const hipError_t error = hipMalloc(&memory, bytes);
  if (error != hipErrorOutOfMemory) require(error, "allocate device memory");
  return DeviceMemory(error == hipSuccess ? static_cast<std::byte*>(memory) : nullptr);
}

void Device::upload(std::byte* to, const std::byte* from, size_t bytes) {
  require(hipMemcpy(to, from, bytes, hipMemcpyHostToDevice), "copy to the device");
}

void Device::download(std::byte* to, const std::byte* from, size_t bytes) {
  require(hipMemcpy(to, from, bytes, hipMemcpyDeviceToHost), "copy from the device");
}

void Device::fill(std::byte* to, uint8_t value, size_t bytes) {
  require(hipMemset(to, value, bytes), "fill device memory");
}

void Device::fill_after_work(int rank, std::byte* to, uint8_t value, size_t bytes) const {
  select(rank);
  // It can fail only after a kernel has, which `synchronize` reports.
  static_cast<void>(hipMemsetAsync(to, value, bytes, static_cast<hipStream_t>(stream(rank))));
}

std::optional<Symptom> Device::launch_error() {
  const hipError_t error = hipGetLastError();
  if (error == hipErrorNoBinaryForGpu || error == hipErrorInvalidDeviceFunction)
    require(error, "run code that was built for another card");
  // Other errors may be ones that the launcher expected, such as peer access that was on already.
  if (error != hipErrorInvalidConfiguration && error != hipErrorInvalidValue && error != hipErrorLaunchOutOfResources)
    return std::nullopt;
  return Symptom{"launch-error", "",
                 fmt::format("a launch or another runtime call failed: {}", hipGetErrorString(error))};
}

std::optional<Symptom> Device::synchronize() const {
  for (int rank = 0; rank <= card(world_ - 1); ++rank) {
    select(rank);
    const hipError_t error = hipDeviceSynchronize();
    if (error == hipSuccess) continue;
    const char* kind = error == hipErrorIllegalAddress ? "out-of-bounds" : "crash";
#ifdef __HIP_PLATFORM_NVIDIA__
    if (error == cudaErrorMisalignedAddress) kind = "misaligned";
#endif
    return Symptom{kind, "", fmt::format("the device stopped: {}", hipGetErrorString(error))};
  }
  return std::nullopt;
}

}  // namespace wavefuzz
