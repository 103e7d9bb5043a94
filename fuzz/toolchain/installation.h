// Where wavefuzz's own files are, and the tools that it was built beside.
#pragma once

#include <filesystem>
#include <string>

namespace wavefuzz {

/// The folder that holds bin/, lib/ and share/.
std::filesystem::path installation_root();
/// A folder of share/wavefuzz/, by its real path.
std::filesystem::path shared_folder(const char* name);
std::filesystem::path cache_folder();

std::filesystem::path llvm_tool(const char* name);
std::filesystem::path nvcc();
/// The HIP that wavefuzz itself was built with.
std::filesystem::path system_hip_headers();
/// From $ROCM_PATH or /opt/rocm if they have it, and otherwise the system's.
std::filesystem::path hip_headers();
std::filesystem::path device_bitcode();
/// For the references of custom ops.
std::filesystem::path eigen_headers();

}  // namespace wavefuzz
