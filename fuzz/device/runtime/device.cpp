#include "fuzz/device/device.h"

#include <algorithm>

#include "fuzz/device/runtime/require.h"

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

void select(int card) { require(hipSetDevice(card), "select a card"); }

/// On the selected card. It takes turns with the null stream, which some launchers use.
void* create_stream() {
  hipStream_t stream = nullptr;
  require(hipStreamCreate(&stream), "create a stream");
  return stream;
}

void let_reach(int card, int peer) {
  select(card);
  const hipError_t error = hipDeviceEnablePeerAccess(peer, 0);
  if (!succeeds(error) && error != hipErrorPeerAccessAlreadyEnabled) require(error, "let the cards reach each other");
}

}  // namespace

Device::Device(int first_card) {
  const hipError_t error = hipGetDeviceCount(&cards_);
  if (error != hipSuccess || cards_ == 0) {
    throw cannot_check(fmt::format("found no {} GPU: the runtime says '{}'", kVendor,
                                   hipGetErrorString(error != hipSuccess ? error : hipErrorNoDevice)));
  }
  first_ = first_card % cards_;
  hipDeviceProp_t properties{};
  require(hipGetDeviceProperties(&properties, first_), "read the card's properties");
  architecture = architecture_of(properties);
  compute_units_ = properties.multiProcessorCount;
  cache_bytes_ = std::max(properties.l2CacheSize, 1 << 20);
  most_ranks = std::max(cards_, std::min(kHardwareQueues - 1, compute_units_));
  // What a target sets up while it is loaded belongs on its own card.
  if (first_ != 0) select(first_);
}

void Device::add_streams(int ranks) {
  select(first_);
  while (std::ssize(shared_streams_) < ranks - 1) shared_streams_.push_back(create_stream());
}

void Device::set_world(int world) {
  world_ = world;
  if (card_streams_.empty()) queue_of_card(first_);
  if (world > cards_) return add_streams(world);
  for (; cards_used_ < world; ++cards_used_) {
    const int added = card(cards_used_, world);
    queue_of_card(added);
    for (int peer = 0; peer < cards_used_; ++peer) {
      let_reach(added, card(peer, world));
      let_reach(card(peer, world), added);
    }
  }
}

Queue Device::queue_of_card(int card) {
  select(card);
  void*& stream = card_streams_[card];
  if (stream == nullptr) stream = create_stream();
  return {stream};
}

Queue Device::queue_of_rank(int rank) const {
  select(card(rank, world_));
  return {world_ > cards_ && rank > 0 ? shared_streams_[rank - 1] : card_streams_.at(card(rank, world_))};
}

Memory Device::allocate(int card, size_t bytes) {
  select(card);
  void* memory = nullptr;
  const hipError_t error = hipMalloc(&memory, bytes);
  if (!succeeds(error) && error != hipErrorOutOfMemory) require(error, "allocate device memory");
  return {error == hipSuccess ? static_cast<std::byte*>(memory) : nullptr,
          [](std::byte* own) { static_cast<void>(hipFree(own)); }};
}

Memory Device::allocate_on_host(size_t bytes, bool pinned) {
  void* memory = nullptr;
  if (pinned && succeeds(hipHostMalloc(&memory, bytes)))
    return {static_cast<std::byte*>(memory), [](std::byte* own) { static_cast<void>(hipHostFree(own)); }};
  return {static_cast<std::byte*>(::operator new(bytes)), [](std::byte* own) { ::operator delete(own); }};
}

void Device::disturb(uint64_t amount) {
  add_streams(2);
  if (!noise_) noise_ = allocate(first_, cache_bytes_);
  if (!noise_) return;
  require(hipMemsetAsync(noise_.get(), 0, cache_bytes_ >> amount % 6, static_cast<hipStream_t>(shared_streams_[0])),
          "fill device memory");
}

LaunchStatus Device::launch_status() {
  const hipError_t error = hipGetLastError();
  if (error == hipErrorNoBinaryForGpu || error == hipErrorInvalidDeviceFunction)
    require(error, "run code that was built for another card");
  // Other errors may be ones that the launcher expected, such as peer access that was on already.
  if (error != hipErrorInvalidConfiguration && error != hipErrorInvalidValue && error != hipErrorLaunchOutOfResources)
    return {.out_of_memory = error == hipErrorOutOfMemory};
  return {Symptom{"launch-error", "",
                  fmt::format("a launch or another runtime call failed: {}", hipGetErrorString(error))}};
}

std::optional<Symptom> Device::synchronize(int cards) const {
  for (int rank = 0; rank < cards; ++rank) {
    hipError_t error = hipSetDevice(card(rank, cards));
    if (error == hipSuccess) error = hipDeviceSynchronize();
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
