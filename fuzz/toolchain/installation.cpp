#include "fuzz/toolchain/installation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "reports/status.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? fs::absolute(value) : fs::path();
}

fs::path rocm_root() { return from_environment("ROCM_PATH").empty() ? "/opt/rocm" : from_environment("ROCM_PATH"); }

}  // namespace

fs::path installation_root() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path shared_folder(const char* name) { return fs::canonical(installation_root() / "share/wavefuzz" / name); }

fs::path cache_folder() {
  for (const auto& [name, below] :
       {std::pair("WAVEFUZZ_CACHE", ""), {"XDG_CACHE_HOME", "wavefuzz"}, {"HOME", ".cache/wavefuzz"}}) {
    if (const fs::path base = from_environment(name); !base.empty()) return base / below;
  }
  throw bad_input("there is no place for compiled targets: set WAVEFUZZ_CACHE or HOME");
}

fs::path llvm_tool(const char* name) { return fs::path(WAVEFUZZ_LLVM_BIN) / name; }

fs::path nvcc() {
  if (const fs::path root = from_environment("CUDA_PATH"); !root.empty()) return root / "bin/nvcc";
  return fs::exists(WAVEFUZZ_NVCC) ? WAVEFUZZ_NVCC : "nvcc";
}

fs::path system_hip_headers() { return WAVEFUZZ_HIP_INCLUDE; }

fs::path hip_headers() {
  if (fs::exists(rocm_root() / "include/hip/hip_runtime.h")) return rocm_root() / "include";
  if (!from_environment("ROCM_PATH").empty())
    throw bad_input(fmt::format("ROCM_PATH is {}, which has no include/hip/hip_runtime.h", rocm_root().string()));
  return system_hip_headers();
}

fs::path device_bitcode() {
  return fs::exists(rocm_root() / "amdgcn/bitcode/ocml.bc") ? rocm_root() / "amdgcn/bitcode" : WAVEFUZZ_DEVICE_BITCODE;
}

fs::path eigen_headers() { return WAVEFUZZ_EIGEN_INCLUDE; }

}  // namespace wavefuzz
