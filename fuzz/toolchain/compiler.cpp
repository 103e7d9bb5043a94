// For the executor and for AMD GPUs, clang compiles a file's device half first, and then its host half around that.
#include "fuzz/toolchain/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/sim/architecture.h"
#include "fuzz/sim/code_object.h"
#include "fuzz/toolchain/cache.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"
#include "reports/status.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Kind = Platform::Kind;

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void run_step(Arguments command) {
  const auto [status, output] = run_program(std::move(command));
  if (status == 0) return;
  std::string message = "the compiler failed:\n" + output;
  const size_t missing = output.find("' file not found");
  const std::string header = missing != std::string::npos ? output.substr(output.rfind('\'', missing - 1) + 1, 3) : "";
  if (header == "hip" || header == "roc") {
    message += fmt::format("That header is not among the ROCm headers in {}. Set ROCM_PATH to a ROCm that has it.\n",
                           hip_headers().string());
  }
  throw bad_input(message.substr(0, message.find_last_not_of('\n') + 1));
}

/// gfx10 and later run waves of 32 unless told otherwise.
bool has_wide_waves(const std::string& processor, const Arguments& flags) {
  return processor.size() <= std::string_view("gfx942").size() || std::ranges::count(flags, "-mwavefrontsize64") > 0;
}

/// ROCm's device libraries, with the files that set their options as hipcc does by default.
Arguments library_flags(const std::string& processor, bool wide_waves) {
  const fs::path folder = device_bitcode();
  std::string isa = "oclc_isa_version_" + processor.substr(3);
  // Older libraries know only earlier members of the same family.
  if (!fs::exists(folder / (isa + ".bc")))
    isa = processor.size() > 6 ? "oclc_isa_version_1030" : "oclc_isa_version_940";
  Arguments flags;
  for (const std::string& name :
       Arguments{"hip", "ocml", "ockl", "oclc_daz_opt_off", "oclc_unsafe_math_off", "oclc_finite_only_off",
                 "oclc_correctly_rounded_sqrt_on", wide_waves ? "oclc_wavefrontsize64_on" : "oclc_wavefrontsize64_off",
                 isa, "oclc_abi_version_500"}) {
    const fs::path file = folder / (name + ".bc");
    if (fs::exists(file)) flags = flags + Arguments{"-Xclang", "-mlink-builtin-bitcode", "-Xclang", file};
  }
  return flags;
}

void wrap_bitcode(const fs::path& file, const std::string& architecture) {
  const std::string bitcode = read_file(file);
  sim::CodeObjectHeader header{.bitcode_bytes = bitcode.size()};
  architecture.copy(header.architecture.data(), header.architecture.size() - 1);
  write_file(file, std::string(reinterpret_cast<const char*>(&header), sizeof header) + bitcode);
}

fs::path cuda_headers() { return shared_folder("headers") / "cuda_on_hip"; }

/// The commands, without their files.
struct Recipe {
  Arguments device;  // Empty if `host` does both halves.
  Arguments host;
  Arguments link;
};

Recipe clang_recipe(const Platform& platform, const Arguments& flags, Coverage coverage) {
  const std::string processor = platform.architecture.substr(0, platform.architecture.find(':'));
  const bool wide_waves = has_wide_waves(processor, flags);
  const Arguments clang{llvm_tool("clang++"), "-Qunused-arguments"};
  Arguments common = clang + Arguments{"-x",
                                       "hip",
                                       "-std=c++20",
                                       "--offload-arch=" + platform.architecture,
                                       "-nogpulib",
                                       "-gline-tables-only",
                                       "-w",
                                       "--rocm-path=" + system_hip_headers().parent_path().string(),
                                       "-I" + shared_folder("include").string(),
                                       fmt::format("-D__AMDGCN_WAVEFRONT_SIZE={}", wide_waves ? 64 : 32),
                                       "-include",
                                       shared_folder("headers") / "prelude.h"};
  common =
      common + Arguments{"-isystem", cuda_headers(), "-isystem", shared_folder("names"), "-idirafter", eigen_headers()};
  if (hip_headers() != system_hip_headers()) common = common + Arguments{"-isystem", hip_headers()};
  Recipe recipe{
      common + Arguments{"--cuda-device-only", "-O3", "-mcode-object-version=5"} + library_flags(processor, wide_waves),
      common + Arguments{"--cuda-host-only", "-O1", "-fPIC"} + flags,
      clang + Arguments{"-shared", "-fuse-ld=lld", "-Wl,-Bsymbolic"} + flags};
  if (platform.kind == Kind::kSim) recipe.device = recipe.device + Arguments{"-emit-llvm", "-D__WAVEFUZZ_EXECUTOR__"};
  recipe.device = recipe.device + flags;
  if (coverage == Coverage::kNone) return recipe;
  recipe.host = recipe.host + Arguments{"-Xarch_host", "-fsanitize=fuzzer-no-link"};
  for (const char* hook : {"cmp4", "cmp8", "const_cmp4", "const_cmp8", "switch"})
    recipe.link.push_back(fmt::format("-Wl,--wrap=__sanitizer_cov_trace_{}", hook));
  return recipe;
}

Recipe nvcc_recipe(const Platform& platform, const Arguments& flags) {
  const Arguments compiler{nvcc(), "-arch=" + platform.architecture, "-cudart=shared"};
  return {{},
          compiler +
              Arguments{"-x", "cu", "-std=c++20", "-O2", "-lineinfo", "--expt-relaxed-constexpr",
                        "-Xcompiler=-fPIC,-g1", "-I" + shared_folder("include").string(),
                        "-I" + (shared_folder("headers") / "hip_on_cuda").string(),
                        "-I" + shared_folder("names").string(), "-isystem", eigen_headers()} +
              flags,
          compiler + Arguments{"-shared", "-Xlinker=-Bsymbolic"} + flags};
}

Arguments absolute_paths(std::span<const fs::path> sources) {
  Arguments files;
  for (const fs::path& source : sources) files.push_back(fs::absolute(source).lexically_normal());
  return files;
}

/// `words` start with the compiler.
std::string cache_key(const Arguments& words, const Arguments& flags) {
  // Flags may hold relative paths, and the compiler may be replaced.
  std::error_code unknown;
  return fmt::format("{}\n{}\n{}", fmt::join(words, "\n"), flags.empty() ? "" : fs::current_path().string(),
                     fs::last_write_time(words[0], unknown).time_since_epoch().count());
}

/// Returns the object file, whose name starts with `stem`.
std::string compile_file(const Recipe& recipe, const Platform& platform, const std::string& file,
                         const std::string& stem) {
  const auto from_file = [&](const std::string& product) {
    return Arguments{"-c", file, "-o", product, "-MD", "-MF", product + ".d"};
  };
  Arguments embedding;
  if (!recipe.device.empty()) {
    run_step(recipe.device + from_file(stem + ".device"));
    if (platform.kind == Kind::kSim) wrap_bitcode(stem + ".device", platform.architecture);
    embedding = {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", stem + ".device"};
  }
  run_step(recipe.host + embedding + from_file(stem + ".o"));
  return stem + ".o";
}

}  // namespace

fs::path compile(std::span<const fs::path> sources, const Platform& platform, const Arguments& flags,
                 Coverage coverage) {
  const Recipe recipe =
      platform.kind == Kind::kCuda ? nvcc_recipe(platform, flags) : clang_recipe(platform, flags, coverage);
  const Arguments files = absolute_paths(sources);
  return cached(cache_key(recipe.host + recipe.device + recipe.link + files, flags),
                [&](const fs::path& folder, const fs::path& output) {
                  Arguments objects;
                  for (const std::string& file : files)
                    objects.push_back(compile_file(recipe, platform, file, folder / std::to_string(objects.size())));
                  // Objects go before the user's flags, which may name libraries.
                  Arguments link = recipe.link + Arguments{"-o", output, "-Xlinker",
                                                           "--dependency-file=" + (folder / "link.d").string()};
                  link.insert(link.begin() + 1, objects.begin(), objects.end());
                  run_step(link);
                });
}

Platform default_platform(const fs::path& source, const Arguments& flags) {
  const Arguments scan =
      clang_recipe(Platform::parse(kDefaultDevice), flags, Coverage::kNone).host + absolute_paths({&source, 1});
  return Platform::parse(read_file(cached(cache_key(scan, flags), [&](const fs::path& folder, const fs::path& output) {
    run_step(scan + Arguments{"-M", "-MF", folder / "scan.d"});
    const bool is_cuda =
        std::ranges::count(parse_dependencies(read_file(folder / "scan.d")), cuda_headers() / "cuda_runtime.h") > 0;
    write_file(output, is_cuda ? "sim:gfx1100" : kDefaultDevice);
  })));
}

}  // namespace wavefuzz
