// Tries each device with a small built-in target, from the compiler to the verdict.
#include <fmt/core.h>

#include "fuzz/cli/commands.h"
#include "fuzz/driver/catalog.h"
#include "fuzz/sim/architecture.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

void try_device(const std::string& name) {
  const ScratchFolder corpus;
  const Setup setup = prepare_targets({"softmax"}, {Platform::parse(name)}).front();
  const Result result = fuzz_target(setup, {.runs = 20}, corpus.path(), {});
  if (!result.findings.empty()) throw cannot_check("a correct kernel fails: " + result.findings[0].symptom.message);
  if (result.failure != Status::kClean) throw cannot_check(result.error);
}

}  // namespace

void doctor_command(const Options& /*options*/, Reporter& /*reporter*/) {
  const auto row = [](std::string_view name, const std::string& text) {
    fmt::print("{:<16} {}\n", name, text);
    std::fflush(stdout);
  };
  row("clang", llvm_tool("clang++"));
  row("HIP headers", hip_headers());
  row("device libraries", device_bitcode());
  row("nvcc", nvcc());
  row("cache", cache_folder());
  std::vector<std::string> devices;
  devices.reserve(sim::kArchitectures.size() + 2);
  for (const sim::Architecture& architecture : sim::kArchitectures)
    devices.push_back(fmt::format("sim:{}", architecture.name));
  devices.insert(devices.end(), {"hip", "cuda"});
  bool any = false;
  for (const std::string& device : devices) {
    try {
      try_device(device);
      row(device, "works");
      any = true;
    } catch (const Error& error) {
      row(device, fmt::format("does not work: {}", error.what()));
    }
  }
  if (!any) throw cannot_check("no device works");
}

}  // namespace wavefuzz
