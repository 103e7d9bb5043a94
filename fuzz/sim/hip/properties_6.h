// The layout of hipDeviceProp_t since HIP 6.0, whose headers call hipGetDevicePropertiesR0600. Members that the
// executor leaves at zero are only counted.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>

namespace wavefuzz::sim {

#if HIP_VERSION_MAJOR >= 6
using Properties6 = hipDeviceProp_t;
#else
// NOLINTBEGIN(modernize-avoid-c-arrays, readability-identifier-naming)
struct Properties6 {
  char name[256];
  char identifiers[28];
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  int regsPerBlock;
  int warpSize;
  size_t memPitch;
  int maxThreadsPerBlock;
  int maxThreadsDim[3];
  int maxGridSize[3];
  int clockRate;
  size_t totalConstMem;
  int major;
  int minor;
  size_t texture_alignments[2];
  int deviceOverlap;
  int multiProcessorCount;
  int kernelExecTimeoutEnabled;
  int integrated;
  int canMapHostMemory;
  int computeMode;
  int texture_and_surface_limits[40];
  size_t surfaceAlignment;
  int concurrentKernels;
  int bus_and_engines[6];
  int unifiedAddressing;
  int memoryClockRate;
  int memoryBusWidth;
  int l2CacheSize;
  int persistingL2CacheMaxSize;
  int maxThreadsPerMultiProcessor;
  int cache_features[3];
  size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor;
  int managedMemory;
  int board_features[8];
  int cooperativeLaunch;
  int cooperativeMultiDeviceLaunch;
  size_t sharedMemPerBlockOptin;
  int later_features[114];
  char gcnArchName[256];
  size_t maxSharedMemoryPerMultiProcessor;
  int clockInstructionRate;
  hipDeviceArch_t arch;
  void* flush_registers[2];
  int last_features[6];
};
// NOLINTEND(modernize-avoid-c-arrays, readability-identifier-naming)

// As measured with ROCm 6.2's header.
static_assert(offsetof(Properties6, gcnArchName) == 1160 && sizeof(Properties6) == 1472);
#endif

}  // namespace wavefuzz::sim
