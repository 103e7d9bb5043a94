// For the executor and for AMD GPUs, clang compiles a file's device half first, and then its host half around that.
#include "fuzz/toolchain/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/sim/architecture.h"
#include "fuzz/sim/code_object.h"
#include "fuzz/toolchain/cache.h"
#include "fuzz/toolchain/device_half.h"
#include "fuzz/toolchain/diagnostics.h"
#include "fuzz/toolchain/flags.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"
#include "reports/status.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Kind = Platform::Kind;

/// A failure of the compiler's.
class Rejection : public Error {
 public:
  explicit Rejection(const std::string& output) : Error(compile_error(output)), missing(missing_header(output)) {}
  std::string missing;
};

void run_step(Arguments command) {
  const auto [status, output] = run_program(std::move(command));
  if (status != 0) throw Rejection(output);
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

/// The commands, without their files and the user's flags.
struct Recipe {
  Arguments device;  // Empty if `host` does both halves.
  Arguments host;
  Arguments link;
  Arguments only_check;  // Added to `host`.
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
                                       fmt::format("-D__AMDGCN_WAVEFRONT_SIZE={}", wide_waves ? 64 : 32),
                                       "-include",
                                       shared_folder("headers") / "prelude.h"};
  for (const fs::path& folder : {shared_folder("include"), cuda_headers(), shared_folder("names")})
    common = common + Arguments{"-isystem", folder};
  if (hip_headers() != system_hip_headers()) common = common + Arguments{"-isystem", hip_headers()};
  common = common + Arguments{"-idirafter", eigen_headers()};
  Recipe recipe{
      common + Arguments{"--cuda-device-only", "-O3", "-mcode-object-version=5"} + library_flags(processor, wide_waves),
      common + Arguments{"--cuda-host-only", "-O1", "-fPIC"},
      clang + Arguments{"-shared", "-fuse-ld=lld", "-Wl,-Bsymbolic"},
      {"-fsyntax-only", "-ferror-limit=0"}};
  if (platform.kind == Kind::kSim) recipe.device = recipe.device + Arguments{"-emit-llvm", "-D__WAVEFUZZ_EXECUTOR__"};
  if (coverage == Coverage::kNone) return recipe;
  recipe.host = recipe.host + Arguments{"-Xarch_host", "-fsanitize=fuzzer-no-link"};
  for (const char* hook : {"cmp4", "cmp8", "const_cmp4", "const_cmp8", "switch"})
    recipe.link.push_back(fmt::format("-Wl,--wrap=__sanitizer_cov_trace_{}", hook));
  return recipe;
}

Recipe nvcc_recipe(const Platform& platform) {
  const Arguments compiler{nvcc(), "-arch=" + platform.architecture, "-cudart=shared"};
  Arguments host =
      compiler +
      Arguments{"-x", "cu", "-std=c++20", "-O2", "-lineinfo", "--expt-relaxed-constexpr", "-Xcompiler=-fPIC,-g1"};
  for (const fs::path& folder :
       {shared_folder("include"), shared_folder("headers") / "hip_on_cuda", shared_folder("names"), eigen_headers()}) {
    host = host + Arguments{"-isystem", folder};
  }
  return {{},
          host,
          compiler + Arguments{"-shared", "-Xlinker=-Bsymbolic"},
          {"--cuda", "-w", "-Xcudafe=--error_limit=10000"}};
}

Recipe make_recipe(const Platform& platform, const Arguments& flags, Coverage coverage) {
  Recipe recipe = platform.kind == Kind::kCuda ? nvcc_recipe(platform) : clang_recipe(platform, flags, coverage);
  if (coverage == Coverage::kNone) return recipe;
  // Host code that no launcher reaches is dropped, and with it what it needs from the rest of the user's project.
  for (const std::string flag : {"-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"})
    recipe.host.push_back(platform.kind == Kind::kCuda ? "-Xcompiler=" + flag : flag);
  recipe.link = recipe.link + Arguments{"-Xlinker", "--gc-sections"};
  return recipe;
}

Source resolve(const fs::path& file, const Arguments& flags, Kind device) {
  return {fs::absolute(file).lexically_normal(), flags_for(file, flags, device)};
}

/// `words` start with the compiler.
std::string cache_key(const Arguments& words, const Arguments& flags) {
  // Flags may hold relative paths, and the compiler may be replaced.
  std::error_code unknown;
  return fmt::format("{}\n{}\n{}", fmt::join(words, "\n"), flags.empty() ? "" : fs::current_path().string(),
                     fs::last_write_time(words[0], unknown).time_since_epoch().count());
}

/// Makes `stem`.o.
void compile_file(const Recipe& recipe, const Platform& platform, const Source& source, const std::string& stem) {
  const auto making = [&](const std::string& product) {
    return source.flags + Arguments{"-c", source.file, "-o", product, "-MD", "-MF", product + ".d"};
  };
  Arguments embedding;
  if (!recipe.device.empty()) {
    run_step(recipe.device + making(stem + ".device"));
    if (platform.kind == Kind::kSim) wrap_bitcode(stem + ".device", platform.architecture);
    embedding = {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", stem + ".device"};
  }
  run_step(recipe.host + embedding + making(stem + ".o"));
}

/// The same, without the host code that needs a missing library.
void compile_device_half(const Recipe& recipe, const Platform& platform, const Source& source,
                         const std::string& stem) {
  Passes passes{{recipe.host}, recipe.host + recipe.only_check + Arguments{"-o", stem + ".checked"}};
  if (!recipe.device.empty()) passes.halves.insert(passes.halves.begin(), recipe.device);
  compile_file(recipe, platform, device_half(source, passes, stem), stem);
}

/// Whether a file that includes these headers is written for CUDA. PyTorch's bring CUDA's, unless the file has HIP's.
bool is_cuda(const std::vector<fs::path>& headers) {
  const auto any = [&](auto is) { return std::ranges::any_of(headers, is); };
  const auto is_hips = [](const fs::path& header) {
    return header.filename() == "hip_runtime.h" ||
           (is_pytorch_header(header) && header.string().find("/hip/") != std::string::npos);
  };
  return std::ranges::count(headers, cuda_headers() / "cuda_runtime.h") > 0 ||
         (any(is_pytorch_header) && !any(is_hips));
}

}  // namespace

fs::path compile(std::span<const fs::path> files, const Platform& platform, const Arguments& flags, Coverage coverage) {
  std::vector<Source> sources;
  Arguments inputs;
  for (const fs::path& file : files) {
    const Source& source = sources.emplace_back(resolve(file, flags, platform.kind));
    inputs = inputs + source.flags + Arguments{source.file};
  }
  const Recipe recipe = make_recipe(platform, sources.at(0).flags, coverage);
  const auto build = [&](const fs::path& folder, const fs::path& output) {
    // Objects go before the user's flags, which may name libraries.
    Arguments link = recipe.link;
    for (const Source& source : sources) {
      const std::string stem = folder / std::to_string(link.size());
      try {
        compile_file(recipe, platform, source, stem);
      } catch (const Rejection& rejection) {
        // A program is nothing without its host code.
        if (coverage == Coverage::kNone || !has_stand_in(rejection.missing)) throw;
        compile_device_half(recipe, platform, source, stem);
      }
      link.push_back(stem + ".o");
    }
    run_step(link + sources[0].flags +
             Arguments{"-o", output, "-Xlinker", "--dependency-file=" + (folder / "link.d").string()});
  };
  return cached(cache_key(recipe.host + recipe.device + recipe.link + inputs, flags), build);
}

Platform default_platform(const fs::path& file, const Arguments& flags) {
  const Source source = resolve(file, flags, Kind::kSim);
  const Arguments scan = clang_recipe(Platform::parse(kDefaultDevice), source.flags, Coverage::kNone).host +
                         source.flags + Arguments{source.file};
  return Platform::parse(read_file(cached(cache_key(scan, flags), [&](const fs::path& folder, const fs::path& output) {
    run_step(scan + Arguments{"-M", "-MG", "-MF", folder / "scan.d"});
    write_file(output, is_cuda(parse_dependencies(read_file(folder / "scan.d"))) ? "sim:gfx1100" : kDefaultDevice);
  })));
}

}  // namespace wavefuzz
