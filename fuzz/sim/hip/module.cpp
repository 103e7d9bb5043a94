// Loading device code. The functions with two underscores are those that clang calls.
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <cstring>

#include "fuzz/sim/code_object.h"
#include "fuzz/sim/hip/runtime.h"

using namespace wavefuzz::sim;

namespace {

/// What clang hands to __hipRegisterFatBinary.
struct FatBinary {
  uint32_t magic;
  uint32_t version;
  const char* contents;
};

void register_symbol(void** module, const void* host, const char* name) {
  Runtime& runtime = Runtime::get();
  const std::scoped_lock lock(runtime.mutex);
  runtime.symbols[host] = {reinterpret_cast<Module*>(module), name};
}

bool has_header(const char* image) {
  const CodeObjectHeader expected;
  return std::strncmp(image, expected.magic.data(), expected.magic.size()) == 0;
}

/// How much there is of an image that comes without a size: a code object, or text.
llvm::StringRef measure(const char* image) {
  if (!has_header(image)) return image;
  CodeObjectHeader header;
  std::memcpy(&header, image, sizeof header);
  return {image, sizeof header + header.bitcode_bytes};
}

/// IR without a header is for the architecture of the code that was loaded before it.
Module& load(Runtime& runtime, llvm::StringRef image) {
  if (image.starts_with("\177ELF") || image.starts_with("__CLANG_OFFLOAD_BUNDLE__") || image.starts_with("CCOB"))
    throw Unsupported("the executor runs LLVM IR, and this module is machine code");
  if (CodeObjectHeader header;
      image.size() >= sizeof header && image.starts_with({header.magic.data(), header.magic.size()})) {
    std::memcpy(&header, image.data(), sizeof header);
    header.architecture.back() = '\0';
    const Architecture* architecture = find_architecture(header.architecture.data());
    if (architecture == nullptr)
      throw Unsupported(std::string("the executor does not support the architecture ") + header.architecture.data());
    runtime.context.architecture = architecture;
    image = image.substr(sizeof header, header.bitcode_bytes);
  }
  Module& module = runtime.modules.emplace_back(llvm::MemoryBuffer::getMemBufferCopy(image, "module"),
                                                *runtime.context.architecture, runtime.context.heap);
  runtime.hip_major = module.hip_major().value_or(runtime.hip_major);
  return module;
}

template <class Body>
hipError_t with_module(hipModule_t handle, Body body) {
  return api([&](Runtime& runtime) {
    const auto module = std::ranges::find_if(
        runtime.modules, [&](const Module& known) { return static_cast<const void*>(&known) == handle; });
    return module != runtime.modules.end() && module->loaded() ? body(runtime, *module) : hipErrorInvalidHandle;
  });
}

}  // namespace

extern "C" {

void** __hipRegisterFatBinary(const void* wrapper) {
  const char* contents = static_cast<const FatBinary*>(wrapper)->contents;
  hipModule_t module = nullptr;
  if (has_header(contents)) static_cast<void>(hipModuleLoadData(&module, contents));
  return reinterpret_cast<void**>(module);
}

void __hipUnregisterFatBinary(void** /*module*/) {}

// Each has further parameters, which say nothing that the device code does not.
void __hipRegisterFunction(void** module, const void* host, const char* /*function*/, const char* name) {
  register_symbol(module, host, name);
}
void __hipRegisterVar(void** module, const void* host, const char* /*variable*/, const char* name) {
  register_symbol(module, host, name);
}

// Both halves reach a `__managed__` variable through a pointer of its name.
void __hipRegisterManagedVar(void** module, void** pointer, const void* initial, const char* name, size_t bytes) {
  if (module == nullptr) return;
  static_cast<void>(api([&](Runtime& runtime) {
    Allocation& allocation = runtime.context.heap.allocate(bytes, MemoryKind::kManaged, 0, name);
    *pointer = std::memcpy(allocation.data, initial, bytes);
    reinterpret_cast<Module*>(module)->point_to(name, allocation.region.address);
    return hipSuccess;
  }));
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  if (image == nullptr) return Runtime::last_error = hipErrorInvalidValue;
  return answer(module, [&](Runtime& runtime) {
    return reinterpret_cast<hipModule_t>(&load(runtime, measure(static_cast<const char*>(image))));
  });
}

hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned /*count*/, hipJitOption* /*options*/,
                               void** /*values*/) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  if (path == nullptr) return Runtime::last_error = hipErrorInvalidValue;
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) return Runtime::last_error = hipErrorFileNotFound;
  return answer(module,
                [&](Runtime& runtime) { return reinterpret_cast<hipModule_t>(&load(runtime, (*file)->getBuffer())); });
}

hipError_t hipModuleUnload(hipModule_t handle) {
  return with_module(handle, [](Runtime& runtime, Module& module) {
    runtime.drain();
    std::erase_if(runtime.symbols, [&](const auto& entry) { return entry.second.module == &module; });
    module.unload();
    return hipSuccess;
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t handle, const char* name) {
  return with_module(handle, [&](Runtime& runtime, Module& module) {
    if (function == nullptr || name == nullptr) return hipErrorInvalidValue;
    const void* kernel = module.kernel_handle(name);
    if (kernel == nullptr) return hipErrorNotFound;
    runtime.symbols.try_emplace(kernel, &module, name);
    *function = static_cast<hipFunction_t>(const_cast<void*>(kernel));
    return hipSuccess;
  });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* pointer, size_t* bytes, hipModule_t handle, const char* name) {
  return with_module(handle, [&](Runtime&, Module& module) {
    if (name == nullptr) return hipErrorInvalidValue;
    if (!module.has_variable(name)) return hipErrorNotFound;
    const Allocation& allocation = module.variable(name, Runtime::device);
    if (pointer != nullptr) *pointer = allocation.data;
    if (bytes != nullptr) *bytes = allocation.bytes;
    return hipSuccess;
  });
}

}  // extern "C"
