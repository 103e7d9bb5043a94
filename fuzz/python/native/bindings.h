// The parts of the native modules, which wavefuzz/_native.pyi describes. Addresses cross as integers.
#pragma once

#include <nanobind/nanobind.h>

#include <bit>
#include <cstdint>

namespace wavefuzz::python {

namespace nb = nanobind;

void bind_worker(nb::module_& module);
void bind_reals(nb::module_& module);
/// Only the executor's module has it.
void bind_executor(nb::module_& module);

template <class T = std::byte>
T* pointer_at(uintptr_t address) {
  return std::bit_cast<T*>(address);
}

}  // namespace wavefuzz::python
