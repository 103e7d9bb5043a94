// Launching kernels. The functions with two underscores are those that clang calls.
#include <fmt/core.h>

#include <cstring>

#include "fuzz/sim/hip/runtime.h"

using namespace wavefuzz::sim;

namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  hipStream_t stream;
  bool cooperative = false;
};

// A stack, since a launch's arguments may launch too.
thread_local std::vector<Configuration> configurations;

const Program* find_kernel(Runtime& runtime, const void* function) {
  const auto found = runtime.symbols.find(function);
  if (found == runtime.symbols.end()) return nullptr;
  Runtime::Symbol& symbol = found->second;
  if (symbol.module == nullptr) throw Unsupported("this code was not built for the executor");
  if (symbol.program == nullptr) symbol.program = &symbol.module->kernel(symbol.name);
  return symbol.program;
}

int occupancy(const Architecture& architecture, const Program& program, int threads, size_t dynamic_bytes) {
  const auto waves = static_cast<uint32_t>((std::max(threads, 1) + program.wave_size - 1) / program.wave_size);
  return static_cast<int>(Dispatcher::occupancy(architecture, waves, program.static_shared_bytes() + dynamic_bytes));
}

/// The limits are those of ihipLaunchKernel_validate in ROCm's runtime.
std::string exceeded_limit(const Architecture& architecture, const Program& program, dim3 grid, dim3 block,
                           uint64_t dynamic_bytes) {
  const uint64_t threads = uint64_t{block.x} * block.y * block.z;
  if (threads == 0 || grid.x == 0 || grid.y == 0 || grid.z == 0) return "no dimension may be zero";
  if (threads > kMaxWorkgroupSize) return fmt::format("the block size limit is {} threads", kMaxWorkgroupSize);
  if (threads > program.max_workgroup_size)
    return fmt::format("the kernel's launch bounds limit the block size to {} threads", program.max_workgroup_size);
  if (std::max({uint64_t{grid.x} * block.x, uint64_t{grid.y} * block.y, uint64_t{grid.z} * block.z}) > UINT32_MAX) {
    return "the grid size limit is 2^32 - 1 threads in each dimension";
  }
  const uint64_t shared = program.static_shared_bytes() + dynamic_bytes;
  if (shared > architecture.shared_per_workgroup) {
    return fmt::format("it needs {} bytes of shared memory, and the limit on {} is {}", shared, architecture.name,
                       architecture.shared_per_workgroup);
  }
  return "";
}

/// The address of each of the kernel's own arguments. They come as such a list, or else packed into one buffer that
/// `extra` describes.
std::optional<std::vector<void*>> locate_arguments(const Program& program, void** list, void** extra) {
  const auto own = std::span(program.arguments).first(program.arguments.size() - program.globals.size());
  if (extra == nullptr) {
    if (list == nullptr && !own.empty()) return std::nullopt;
    return std::vector<void*>(list, list + own.size());
  }
  if (list != nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
      extra[4] != HIP_LAUNCH_PARAM_END)
    return std::nullopt;
  std::vector<void*> located;
  for (const Argument& argument : own)
    located.push_back(static_cast<char*>(extra[1]) + (argument.offset - kExplicitArgumentsOffset));
  return located;
}

std::string exceeded_residency(const Context& context, const Program& program, const Configuration& configuration) {
  const dim3 block = configuration.block;
  const dim3 grid = configuration.grid;
  const uint64_t room = uint64_t{1} * context.compute_units() *
                        occupancy(*context.architecture, program, static_cast<int>(block.x * block.y * block.z),
                                  configuration.shared_bytes);
  if (static_cast<double>(grid.x) * grid.y * grid.z <= static_cast<double>(room)) return "";
  return fmt::format("a cooperative launch must be resident at once, and {} compute units hold {} of its blocks",
                     context.compute_units(), room);
}

/// Queues a launch with the block that its grid barrier counts in, which is laid out as ROCm's MGSyncInfo.
void enqueue_cooperative(Runtime& runtime, Stream& stream, Task task) {
  const std::array<uint64_t, 6> contents{0, 0, 0, 0, 0, task.launch->workgroups()};
  Heap& heap = runtime.context.heap;
  Allocation& block = heap.allocate(sizeof contents, MemoryKind::kHost, stream.device, "the grid's barrier");
  std::memcpy(block.data, contents.data(), sizeof contents);
  std::memcpy(&task.launch->argument_bytes[kGridBarrierOffset], &block.region.address, sizeof(uint64_t));
  runtime.streams.enqueue(stream, std::move(task));
  runtime.streams.enqueue(stream, {.action = [&heap, &block](Agent&) { heap.free(block); }});
}

hipError_t launch(const void* function, const Configuration& configuration, const void* caller, void** arguments,
                  void** extra = nullptr) {
  return api([&](Runtime& runtime) {
    const auto& [grid, block, shared_bytes, handle, cooperative] = configuration;
    const Program* program = find_kernel(runtime, function);
    if (program == nullptr) return hipErrorInvalidDeviceFunction;
    Context& context = runtime.context;
    std::string limit = exceeded_limit(*context.architecture, *program, grid, block, shared_bytes);
    const hipError_t refusal = limit.empty() ? hipErrorCooperativeLaunchTooLarge : hipErrorInvalidConfiguration;
    if (limit.empty() && cooperative) limit = exceeded_residency(context, *program, configuration);
    if (!limit.empty()) {
      Site site = program->sites[0];
      if (const std::string location = Runtime::host_location(caller); !location.empty()) site.location = location;
      if (context.is_new(FaultKind::kLaunchError, program->sites[0])) {
        context.report(FaultKind::kLaunchError, site,
                       fmt::format("{} cannot be launched with grid ({}, {}, {}) and block ({}, {}, {}): {}",
                                   program->name, grid.x, grid.y, grid.z, block.x, block.y, block.z, limit));
      }
      context.publish();
      return refusal;
    }
    Stream& stream = runtime.stream(handle);
    auto all = locate_arguments(*program, arguments, extra);
    if (!all) return hipErrorInvalidValue;
    for (const std::string& name : program->globals)
      all->push_back(&runtime.symbols[function].module->variable(name, stream.device).region.address);
    Task task;
    task.launch = std::make_unique<Launch>(*program, Dim3{grid.x, grid.y, grid.z}, Dim3{block.x, block.y, block.z},
                                           shared_bytes, all->data());
    if (cooperative) {
      enqueue_cooperative(runtime, stream, std::move(task));
    } else {
      runtime.streams.enqueue(stream, std::move(task));
    }
    return hipSuccess;
  });
}

hipError_t with_kernel(const void* function, const std::function<void(const Architecture&, const Program&)>& use) {
  return api([&](Runtime& runtime) {
    const Program* program = find_kernel(runtime, function);
    if (program == nullptr) return hipErrorInvalidDeviceFunction;
    use(*runtime.context.architecture, *program);
    return hipSuccess;
  });
}

}  // namespace

extern "C" {

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, hipStream_t* stream) {
  if (configurations.empty()) return hipErrorMissingConfiguration;
  const Configuration& top = configurations.back();
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  configurations.pop_back();
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                           hipStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, __builtin_return_address(0), arguments);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 hipStream_t stream, void** arguments, void** extra) {
  return launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream},
                __builtin_return_address(0), arguments, extra);
}

hipError_t hipExtLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                              hipStream_t stream, hipEvent_t start, hipEvent_t stop, int /*flags*/) {
  hipError_t error = start != nullptr ? hipEventRecord(start, stream) : hipSuccess;
  if (error == hipSuccess)
    error = launch(function, {grid, block, shared_bytes, stream}, __builtin_return_address(0), arguments);
  return error == hipSuccess && stop != nullptr ? hipEventRecord(stop, stream) : error;
}

hipError_t hipLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                      unsigned shared_bytes, hipStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream, true}, __builtin_return_address(0), arguments);
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                            hipStream_t stream, void** arguments) {
  return launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, true},
                __builtin_return_address(0), arguments);
}

hipError_t hipFuncSetAttribute(const void* /*function*/, hipFuncAttribute /*attribute*/, int /*value*/) {
  return hipSuccess;
}
hipError_t hipFuncSetCacheConfig(const void* /*function*/, hipFuncCache_t /*config*/) { return hipSuccess; }

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* function) {
  return with_kernel(function, [&](const Architecture& architecture, const Program& program) {
    *attributes = {};
    attributes->maxThreadsPerBlock = static_cast<int>(program.max_workgroup_size);
    attributes->sharedSizeBytes = program.static_shared_bytes();
    attributes->maxDynamicSharedSizeBytes =
        static_cast<int>(architecture.shared_per_workgroup - attributes->sharedSizeBytes);
  });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                        size_t dynamic_bytes) {
  return with_kernel(function, [&](const Architecture& architecture, const Program& program) {
    *blocks = occupancy(architecture, program, threads, dynamic_bytes);
  });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                 size_t dynamic_bytes, unsigned /*flags*/) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_bytes);
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* function, size_t dynamic_bytes,
                                             int limit) {
  return with_kernel(function, [&](const Architecture& architecture, const Program& program) {
    *threads = std::min(static_cast<int>(program.max_workgroup_size), limit > 0 ? limit : kMaxWorkgroupSize);
    *blocks = occupancy(architecture, program, *threads, dynamic_bytes) * Runtime::get().context.compute_units();
  });
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function, int threads,
                                                              size_t dynamic_bytes) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, static_cast<const void*>(function), threads,
                                                      dynamic_bytes);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* blocks, int* threads, hipFunction_t function,
                                                   size_t dynamic_bytes, int limit) {
  return hipOccupancyMaxPotentialBlockSize(blocks, threads, static_cast<const void*>(function), dynamic_bytes, limit);
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
  hipFuncAttributes all{};
  if (const hipError_t error = hipFuncGetAttributes(&all, function); error != hipSuccess) return error;
  return answer(value, [&](Runtime&) {
    switch (attribute) {
      case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return all.maxThreadsPerBlock;
      case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(all.sharedSizeBytes);
      case HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return all.maxDynamicSharedSizeBytes;
      default: return 0;  // Registers and spills are the back end's business.
    }
  });
}

}  // extern "C"
