// What Python needs of the executor: memory for tensors, and launches of LLVM IR.
#include <hip/hip_runtime_api.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>

#include <cstring>
#include <vector>

#include "fuzz/python/native/bindings.h"
#include "fuzz/sim/code_object.h"
#include "fuzz/sim/host.h"

namespace wavefuzz::python {
namespace {

using Bytes = nb::ndarray<nb::memview, uint8_t, nb::ndim<1>>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

/// Allocations that Python has dropped. Freeing one waits for its device, which a rank must not do at just any time.
std::vector<void*>& garbage() {
  static std::vector<void*> dropped;
  return dropped;
}

void require(hipError_t error) {
  if (error == hipErrorOutOfMemory) throw std::bad_alloc();
  if (error != hipSuccess) throw std::runtime_error(std::string("HIP error: ") + hipGetErrorString(error));
}

Bytes allocate(size_t bytes) {
  void* data = nullptr;
  require(hipMalloc(&data, bytes));
  return {data, {bytes}, nb::capsule(data, [](void* dropped) noexcept { garbage().push_back(dropped); })};
}

void collect_garbage() {
  const std::vector<void*> dropped = std::exchange(garbage(), {});
  const nb::gil_scoped_release unlocked;
  for (void* data : dropped) static_cast<void>(hipFree(data));
}

/// A `poison` below 0 is for a tensor that has its values.
void describe(std::string name, uintptr_t address, uint64_t rows, uint64_t row_bytes, uint64_t stride_bytes,
              int element_bytes, int poison) {
  using Role = sim::TensorView::Role;
  sim::TensorView view{std::move(name),
                       pointer_at(address),
                       rows,
                       row_bytes,
                       stride_bytes,
                       8 * element_bytes,
                       poison < 0 ? Role::kState : Role::kScratch};
  for (uint64_t row = 0; poison >= 0 && row < rows; ++row)
    std::memset(pointer_at(address) + row * stride_bytes, poison, row_bytes);
  if (poison >= 0 && stride_bytes == row_bytes) view.fill = poison;
  sim::describe_while_checking(view);
}

/// Also makes `architecture` the one that is simulated.
hipModule_t load_module(const std::string& architecture, const std::string& text) {
  sim::CodeObjectHeader header{.bitcode_bytes = text.size()};
  architecture.copy(header.architecture.data(), header.architecture.size() - 1);
  const std::string image = std::string(reinterpret_cast<const char*>(&header), sizeof header) + text;
  hipModule_t module = nullptr;
  if (hipModuleLoadData(&module, image.data()) != hipSuccess)
    throw nb::value_error(sim::end_checking().unsupported.c_str());
  return module;
}

uintptr_t load_kernel(const std::string& text, const char* name) {
  hipFunction_t function = nullptr;
  require(hipModuleGetFunction(&function, load_module(std::string(sim::architecture().name), text), name));
  return std::bit_cast<uintptr_t>(function);
}

/// Each argument has eight bytes. It returns when the kernel has ended, since torch computes at once.
void launch(uintptr_t function, std::array<uint32_t, 3> grid, uint32_t threads, uint32_t shared_bytes, uintptr_t stream,
            const nb::bytes& arguments) {
  std::vector<uint64_t> values(arguments.size() / sizeof(uint64_t));
  std::memcpy(values.data(), arguments.data(), values.size() * sizeof(uint64_t));
  std::vector<void*> pointers(values.size());
  std::ranges::transform(values, pointers.begin(), [](uint64_t& value) { return &value; });
  const nb::gil_scoped_release unlocked;
  auto* const own_stream = std::bit_cast<hipStream_t>(stream);
  require(hipModuleLaunchKernel(std::bit_cast<hipFunction_t>(function), grid[0], grid[1], grid[2], threads, 1, 1,
                                shared_bytes, own_stream, pointers.data(), nullptr));
  require(hipStreamSynchronize(own_stream));
}

}  // namespace

void bind_executor(nb::module_& module) {
  nb::class_<sim::Architecture>(module, "Architecture")
      .def_prop_ro("name", [](const sim::Architecture& architecture) { return std::string(architecture.name); })
      .def_ro("wave_size", &sim::Architecture::wave_size)
      .def_ro("compute_units", &sim::Architecture::compute_units)
      .def_ro("waves_per_unit", &sim::Architecture::waves_per_unit)
      .def_ro("shared_per_unit", &sim::Architecture::shared_per_unit)
      .def_ro("shared_per_workgroup", &sim::Architecture::shared_per_workgroup);
  module.def("simulate", [](const std::string& architecture) {
    load_module(architecture, R"(target triple = "amdgcn-amd-amdhsa")");
    return sim::architecture();
  });
  module.def("load_kernel", load_kernel);
  module.def("launch", launch);
  module.def(
      "synchronize",
      [](uintptr_t stream) { static_cast<void>(hipStreamSynchronize(std::bit_cast<hipStream_t>(stream))); },
      Unlocked());
  module.def("expect_threads", sim::expect_threads);
  module.def("leave_thread", sim::leave_thread);

  module.def("bytes_at", [](uintptr_t address, size_t bytes) {
    return nb::steal(PyMemoryView_FromMemory(pointer_at<char>(address), static_cast<Py_ssize_t>(bytes), PyBUF_WRITE));
  });
  module.def("allocate", allocate, nb::rv_policy::reference);
  module.def("collect_garbage", collect_garbage);
  module.def("describe", describe);
  module.def("is_device_memory", [](uintptr_t address) { return sim::is_device_memory(pointer_at(address)); });
  module.def("adopt", [](uintptr_t address, uint64_t bytes, const std::string& name) {
    return sim::adopt(pointer_at(address), bytes, name);
  });
  module.def(
      "dismiss", [](uintptr_t address) { static_cast<void>(hipHostUnregister(pointer_at(address))); }, Unlocked());
  module.def("note_host_writes",
             [](uintptr_t address, bool everywhere) { sim::note_host_writes(pointer_at(address), everywhere); });
  module.def("credit_copy", [](uintptr_t to, uintptr_t from) { sim::credit_copy(pointer_at(to), pointer_at(from)); });
}

}  // namespace wavefuzz::python
