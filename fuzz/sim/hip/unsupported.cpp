#include "fuzz/sim/hip/unsupported.h"

#include "fuzz/sim/hip/runtime.h"

namespace wavefuzz::sim {

int refuse_call(const char* name, const void* caller) {
  return api([&](Runtime&) -> hipError_t {
    const std::string location = Runtime::host_location(caller);
    throw Unsupported((location.empty() ? "" : location + ": ") + "the executor does not support the HIP call " + name);
  });
}

}  // namespace wavefuzz::sim
