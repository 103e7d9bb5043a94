#pragma once

#include <fmt/core.h>
#include <hip/hip_runtime_api.h>

#include "reports/status.h"

namespace wavefuzz {

inline void require(hipError_t error, const char* action) {
  if (error != hipSuccess) throw cannot_check(fmt::format("cannot {}: {}", action, hipGetErrorString(error)));
}

/// For a call that may fail. Its error must not be left for a launcher to find.
inline bool succeeds(hipError_t error) {
  if (error != hipSuccess) static_cast<void>(hipGetLastError());
  return error == hipSuccess;
}

}  // namespace wavefuzz
