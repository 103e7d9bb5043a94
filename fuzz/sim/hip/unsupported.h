// For the generated list of every function in the HIP headers: each is a weak symbol that stops the run by name, and
// the functions that the executor does implement take its place. That file cannot include the HIP headers.
#pragma once

namespace wavefuzz::sim {

int refuse_call(const char* name, const void* caller);

}  // namespace wavefuzz::sim

#define WAVEFUZZ_UNSUPPORTED(name) \
  extern "C" [[gnu::weak]] int name() { return wavefuzz::sim::refuse_call(#name, __builtin_return_address(0)); }
