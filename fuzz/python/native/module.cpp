// Built once for each family of devices.
#include "fuzz/python/native/bindings.h"

NB_MODULE(_native, module) {  // NOLINT
  wavefuzz::python::bind_worker(module);
  wavefuzz::python::bind_reals(module);
#ifdef WAVEFUZZ_ON_EXECUTOR
  wavefuzz::python::bind_executor(module);
#endif
}
