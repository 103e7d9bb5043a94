// Devices, their properties, and errors.
#include <algorithm>
#include <climits>
#include <utility>

#include "fuzz/sim/hip/properties_6.h"
#include "fuzz/sim/hip/runtime.h"

using namespace wavefuzz::sim;

namespace {

constexpr std::string_view kCardName = "wavefuzz executor";
constexpr size_t kMemoryBytes = size_t{192} << 30;

template <class Properties>
Properties describe_device(const Context& context) {
  const Architecture& architecture = *context.architecture;
  Properties properties{};
  std::ranges::copy(kCardName, properties.name);
  std::ranges::copy(architecture.name, properties.gcnArchName);
  // "gfx" is followed by the major version, then one digit each for the minor version and the stepping.
  const int version = std::stoi(std::string(architecture.name.substr(3)));
  properties.major = version / 100;
  properties.minor = version / 10 % 10;
  properties.totalGlobalMem = kMemoryBytes;
  properties.totalConstMem = properties.memPitch = INT_MAX;
  properties.sharedMemPerBlock = architecture.shared_per_workgroup;
  properties.maxSharedMemoryPerMultiProcessor = architecture.shared_per_unit;
  properties.regsPerBlock = 64 << 10;
  properties.warpSize = architecture.wave_size;
  properties.maxThreadsPerBlock = kMaxWorkgroupSize;
  std::ranges::fill(properties.maxThreadsDim, kMaxWorkgroupSize);
  std::ranges::copy(std::array{INT_MAX, 65535, 65535}, properties.maxGridSize);
  properties.multiProcessorCount = context.compute_units();
  properties.maxThreadsPerMultiProcessor = architecture.waves_per_unit * architecture.wave_size;
  properties.l2CacheSize = 4 << 20;
  // In kHz. The device's clock ticks once a basic block, so this keeps timed waits short.
  properties.clockRate = properties.clockInstructionRate = properties.memoryClockRate = 1000;
  properties.memoryBusWidth = 8192;
  properties.concurrentKernels = properties.canMapHostMemory = properties.managedMemory = properties.cooperativeLaunch =
      1;
  hipDeviceArch_t& features = properties.arch;
  features.hasGlobalInt32Atomics = features.hasGlobalInt64Atomics = features.hasSharedInt32Atomics =
      features.hasSharedInt64Atomics = 1;
  features.hasGlobalFloatAtomicExch = features.hasSharedFloatAtomicExch = features.hasFloatAtomicAdd =
      features.hasDoubles = 1;
  features.hasWarpVote = features.hasWarpBallot = features.hasWarpShuffle = features.hasThreadFenceSystem =
      features.has3dGrid = 1;
  if constexpr (std::is_same_v<Properties, Properties6>) {
    properties.sharedMemPerMultiprocessor = architecture.shared_per_unit;
    properties.sharedMemPerBlockOptin = architecture.shared_per_workgroup;
    properties.unifiedAddressing = 1;
  }
  return properties;
}

int attribute_value(const hipDeviceProp_t& p, hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeWarpSize: return p.warpSize;
    case hipDeviceAttributeMultiprocessorCount:
    case hipDeviceAttributePhysicalMultiProcessorCount: return p.multiProcessorCount;
    case hipDeviceAttributeMaxThreadsPerBlock:
    case hipDeviceAttributeMaxBlockDimX:
    case hipDeviceAttributeMaxBlockDimY:
    case hipDeviceAttributeMaxBlockDimZ: return p.maxThreadsPerBlock;
    case hipDeviceAttributeMaxGridDimX: return p.maxGridSize[0];
    case hipDeviceAttributeMaxGridDimY:
    case hipDeviceAttributeMaxGridDimZ: return p.maxGridSize[1];
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
    case hipDeviceAttributeSharedMemPerBlockOptin: return static_cast<int>(p.sharedMemPerBlock);
    case hipDeviceAttributeSharedMemPerMultiprocessor:
    case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor:
      return static_cast<int>(p.maxSharedMemoryPerMultiProcessor);
    case hipDeviceAttributeMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case hipDeviceAttributeMaxRegistersPerBlock: return p.regsPerBlock;
    case hipDeviceAttributeMaxBlocksPerMultiProcessor: return p.maxThreadsPerMultiProcessor / p.warpSize;
    case hipDeviceAttributeTotalConstantMemory:
    case hipDeviceAttributeMaxPitch: return INT_MAX;
    case hipDeviceAttributeComputeCapabilityMajor: return p.major;
    case hipDeviceAttributeComputeCapabilityMinor: return p.minor;
    case hipDeviceAttributeClockRate:
    case hipDeviceAttributeClockInstructionRate:
    case hipDeviceAttributeMemoryClockRate: return p.clockRate;
    case hipDeviceAttributeMemoryBusWidth: return p.memoryBusWidth;
    case hipDeviceAttributeL2CacheSize: return p.l2CacheSize;
    case hipDeviceAttributeConcurrentKernels:
    case hipDeviceAttributeCanMapHostMemory:
    case hipDeviceAttributeCanUseHostPointerForRegisteredMem:
    case hipDeviceAttributeCooperativeLaunch:
    case hipDeviceAttributeHostNativeAtomicSupported:
    case hipDeviceAttributeUnifiedAddressing:
    case hipDeviceAttributeConcurrentManagedAccess:
    case hipDeviceAttributeManagedMemory: return 1;
    default: return 0;  // A feature that the executor lacks, or a bus address.
  }
}

template <class T, class Answer>
hipError_t answer_for(int device, T* out, Answer compute) {
  return is_device(device) ? answer(out, compute) : Runtime::last_error = hipErrorInvalidDevice;
}

/// By hipLimit_t: the stack, printf's buffer and malloc's heap. A program can set them, but they limit nothing.
std::array<size_t, 3> limits{1 << 10, 1 << 20, 8 << 20};

struct ErrorText {
  hipError_t error;
  const char* name;
  const char* meaning;
};

ErrorText error_text(hipError_t error) {
  static constexpr auto kTexts = std::to_array<ErrorText>({
      {hipSuccess, "hipSuccess", "no error"},
      {hipErrorInvalidValue, "hipErrorInvalidValue", "invalid argument"},
      {hipErrorOutOfMemory, "hipErrorOutOfMemory", "out of memory"},
      {hipErrorInvalidConfiguration, "hipErrorInvalidConfiguration", "invalid launch configuration"},
      {hipErrorInvalidSymbol, "hipErrorInvalidSymbol", "invalid device symbol"},
      {hipErrorMissingConfiguration, "hipErrorMissingConfiguration", "launch without a configuration"},
      {hipErrorInvalidDeviceFunction, "hipErrorInvalidDeviceFunction", "invalid device function"},
      {hipErrorInvalidDevice, "hipErrorInvalidDevice", "invalid device number"},
      {hipErrorInvalidHandle, "hipErrorInvalidHandle", "invalid handle"},
      {hipErrorNotFound, "hipErrorNotFound", "not found"},
      {hipErrorNotReady, "hipErrorNotReady", "device not ready"},
      {hipErrorIllegalAddress, "hipErrorIllegalAddress", "illegal memory access"},
      {hipErrorLaunchFailure, "hipErrorLaunchFailure", "launch failure"},
      {hipErrorNotSupported, "hipErrorNotSupported", "operation not supported"},
      {hipErrorFileNotFound, "hipErrorFileNotFound", "file not found"},
      {hipErrorUnsupportedLimit, "hipErrorUnsupportedLimit", "no such limit"},
      {hipErrorHostMemoryAlreadyRegistered, "hipErrorHostMemoryAlreadyRegistered", "memory is already registered"},
      {hipErrorHostMemoryNotRegistered, "hipErrorHostMemoryNotRegistered", "memory is not registered"},
      {hipErrorCooperativeLaunchTooLarge, "hipErrorCooperativeLaunchTooLarge", "too many blocks to run at once"},
  });
  const auto* found = std::ranges::find(kTexts, error, &ErrorText::error);
  return found != kTexts.end() ? *found : ErrorText{error, "hipErrorUnknown", "unknown error"};
}

}  // namespace

extern "C" {

hipError_t hipInit(unsigned /*flags*/) { return hipSuccess; }
hipError_t hipSetDeviceFlags(unsigned /*flags*/) { return hipSuccess; }

hipError_t hipDeviceSetCacheConfig(hipFuncCache_t /*config*/) { return hipSuccess; }
hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig /*config*/) { return hipSuccess; }

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  if (length < 1) return Runtime::last_error = hipErrorInvalidValue;
  return answer_for(device, name, [&](Runtime&) {
    name[kCardName.copy(name, length - 1)] = '\0';
    return name[0];
  });
}

hipError_t hipGetDeviceCount(int* count) {
  return answer(count, [](Runtime&) { return device_count(); });
}

hipError_t hipGetDevice(int* device) {
  return answer(device, [](Runtime&) { return Runtime::device; });
}

hipError_t hipSetDevice(int device) {
  if (!is_device(device)) return Runtime::last_error = hipErrorInvalidDevice;
  Runtime::device = device;
  return hipSuccess;
}

// In later headers, this name stands for the next.
#if HIP_VERSION_MAJOR < 6
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return answer_for(device, properties,
                    [](Runtime& runtime) { return describe_device<hipDeviceProp_t>(runtime.context); });
}
#endif

hipError_t hipGetDevicePropertiesR0600(Properties6* properties, int device) {
  return answer_for(device, properties, [](Runtime& runtime) { return describe_device<Properties6>(runtime.context); });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return answer_for(device, value, [&](Runtime& runtime) {
    return attribute_value(describe_device<hipDeviceProp_t>(runtime.context), attribute);
  });
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  return answer_for(ordinal, device, [&](Runtime&) { return ordinal; });
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  return answer_for(device, bytes, [](Runtime&) { return kMemoryBytes; });
}

hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  const hipError_t error = hipDeviceGetAttribute(major, hipDeviceAttributeComputeCapabilityMajor, device);
  return error != hipSuccess ? error : hipDeviceGetAttribute(minor, hipDeviceAttributeComputeCapabilityMinor, device);
}

hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit) {
  if (static_cast<size_t>(limit) >= limits.size()) return Runtime::last_error = hipErrorUnsupportedLimit;
  return answer(value, [&](Runtime&) { return limits[limit]; });
}

hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value) {
  if (static_cast<size_t>(limit) >= limits.size()) return Runtime::last_error = hipErrorUnsupportedLimit;
  return answer(&limits[limit], [&](Runtime&) { return value; });
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  if (free != nullptr) *free = kMemoryBytes;
  if (total != nullptr) *total = kMemoryBytes;
  return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int* version) {
  return answer(version, [](Runtime&) { return HIP_VERSION; });
}

hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer_for(device, can, [&](Runtime&) { return is_device(peer) && peer != device ? 1 : 0; });
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return is_device(peer) ? hipSuccess : Runtime::last_error = hipErrorInvalidDevice;
}
hipError_t hipDeviceDisablePeerAccess(int peer) { return hipDeviceEnablePeerAccess(peer, 0); }

hipError_t hipGetLastError() { return std::exchange(Runtime::last_error, hipSuccess); }
hipError_t hipExtGetLastError() { return hipGetLastError(); }
hipError_t hipPeekAtLastError() { return Runtime::last_error; }
const char* hipGetErrorName(hipError_t error) { return error_text(error).name; }
const char* hipGetErrorString(hipError_t error) { return error_text(error).meaning; }

}  // extern "C"
