#include "fuzz/toolchain/device_half.h"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <map>
#include <regex>
#include <sstream>

#include "fuzz/toolchain/cache.h"
#include "fuzz/toolchain/declarations.h"
#include "fuzz/toolchain/diagnostics.h"
#include "fuzz/toolchain/flags.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"
#include "reports/status.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Role = Declaration::Role;

bool starts_with_any(const std::string& text, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); });
}

/// Whether it is safe to go on without a declaration that has this error. Device code comes last, since its errors may
/// be mere echoes of those before it.
bool may_leave_out(const Declaration& declaration, const Complaint& complaint, Role highest) {
  if (declaration.role <= highest) return true;
  // What is declared for a type of PyTorch's that is not there cannot be the one that some call or type picks.
  static const std::regex unknown(
      R"re(named '(\w+)' in namespace '(?:at|c10|torch)'|"(?:at|c10|torch)" has no member "(\w+)")re");
  std::smatch name;
  return declaration.role != Role::kTarget && std::regex_search(complaint.text, name, unknown) &&
         declaration.head.find(": : " + name.str(1) + name.str(2) + " ") != std::string::npos;
}

/// The user's files, under a folder that stands for the root, so that they find each other as before.
class Copies {
 public:
  Copies(fs::path root, const std::set<std::string>& files) : root_(std::move(root)) {
    for (const std::string& file : files) write(file, {});
  }

  void write(const std::string& file, std::span<const Declaration> left_out) const {
    std::string text = read_file(file);
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    static const std::regex absolute(R"((#[ \t]*include[ \t]*["<])(/[^">\n]*))");
    std::string copy;
    auto rest = (text = without(text, left_out)).cbegin();
    for (std::smatch match; std::regex_search(rest, text.cend(), match, absolute); rest = match[2].first)
      copy += std::string(rest, match[2].first) + root_.string();
    std::ostringstream name;
    name << std::quoted(file);
    write_file(place(file), fmt::format("#line 1 {}\n{}{}", name.str(), copy, std::string(rest, text.cend())));
  }

  [[nodiscard]] Source of(const Source& source) const {
    Arguments flags;
    for (const std::string& flag : source.flags) {
      if (!flags.empty() && names_headers(flags.back()) && fs::exists(place(flag))) {
        const std::string option = flags.back();
        flags.push_back(place(flag));
        if (option == "-include") continue;
        flags.push_back(option);
      }
      flags.push_back(flag);
    }
    return {place(source.file), flags};
  }

 private:
  [[nodiscard]] fs::path place(const fs::path& path) const {
    return root_ / fs::absolute(path).lexically_normal().relative_path();
  }

  fs::path root_;
};

class Reduction {
 public:
  Reduction(Source source, fs::path folder) : source_(std::move(source)), folder_(std::move(folder)) {
    source_.flags = source_.flags + Arguments{"-isystem", folder_ / "stand-ins"};
  }

  /// Adds stand-ins until the half can be preprocessed, and outlines it.
  void read(const Arguments& half) {
    const fs::path text = folder_ / "preprocessed";
    make_folder(folder_ / "stand-ins");
    for (;;) {
      const auto [status, output] = run_program(half + source_.flags + Arguments{source_.file, "-E", "-o", text});
      if (status == 0) break;
      const std::string header = missing_header(output);
      if (!has_stand_in(header) || !stand_ins_.insert(header).second) throw failure(output);
      const fs::path contents = shared_folder("headers") / "pytorch.h";
      write_file(folder_ / "stand-ins" / header,
                 is_pytorch_header(header) ? fmt::format("#include \"{}\"\n", contents.string()) : "");
    }
    Outline found = outline(read_file(text));
    // GCC names the current folder too, and #line may name anything.
    std::erase_if(found.files, [](const std::string& file) { return !fs::is_regular_file(file); });
    found.files.merge(outline_.files);
    outline_ = std::move(found);
  }

  Source reduce(const Arguments& check) {
    const Copies copies(folder_ / "copies", outline_.files);
    write_file(folder_.string() + ".d", make_dependencies(outline_.files));
    Source copy = copies.of(source_);
    for (;;) {
      const auto [status, output] = run_program(check + copy.flags + Arguments{copy.file});
      if (status == 0) return copy;
      const std::vector<Complaint> errors = complaints(output);
      if (!leave_out(errors, Role::kHost) && !leave_out(errors, Role::kDevice)) throw failure(output);
      for (const auto& [file, declarations] : left_out_) copies.write(file, declarations);
    }
  }

 private:
  /// Returns whether there was any to leave out.
  bool leave_out(std::span<const Complaint> errors, Role highest) {
    bool any = false;
    for (const Complaint& error : errors) {
      const auto found = std::ranges::find_if(outline_.declarations, [&](const Declaration& declaration) {
        return declaration.first_line <= error.line && error.line <= declaration.last_line &&
               declaration.file == error.file;
      });
      if (found == outline_.declarations.end() || !may_leave_out(*found, error, highest)) continue;
      if (!reasons_.emplace(&*found, error.text).second) continue;
      left_out_[found->file].push_back(*found);
      any = true;
    }
    return any;
  }

  [[nodiscard]] Error failure(const std::string& output) const {
    if (stand_ins_.empty()) return compile_error(output);
    std::string message = std::string(compile_error(output).what()) + "\n";
    for (const auto& [declaration, reason] : reasons_) {
      const std::string& name = declaration->name;
      if (output.find("'" + name + "'") != std::string::npos || output.find('"' + name + '"') != std::string::npos)
        message += fmt::format("{} was left out, because of {}\n", name, reason);
    }
    return bad_input(message + fmt::format("{} is not on the include path, so the code that needs it was left out. A "
                                           "target launches such a file's kernels itself.",
                                           *stand_ins_.begin()));
  }

  Source source_;
  fs::path folder_;
  std::set<std::string> stand_ins_;
  Outline outline_;
  std::map<std::string, std::vector<Declaration>> left_out_;
  std::map<const Declaration*, std::string> reasons_;
};

}  // namespace

bool is_pytorch_header(const std::string& name) { return starts_with_any(name, {"torch/", "ATen/", "c10/", "THC/"}); }

bool has_stand_in(const std::string& header) {
  // Libraries that only host code can call.
  return header.find("..") == std::string::npos &&
         (is_pytorch_header(header) ||
          starts_with_any(header, {"Python.h", "pybind11/", "nanobind/", "only_on_cuda/", "cudnn.h", "nccl.h",
                                   "hipblas.h", "hipblas/", "hipblaslt/", "rocblas/", "hipsparse/", "miopen/", "rccl/",
                                   "mpi.h", "nvtx3/", "roctracer/"}));
}

Source device_half(Source source, const Passes& passes, const fs::path& folder) {
  Reduction reduction(std::move(source), folder);
  for (const Arguments& half : passes.halves) reduction.read(half);
  return reduction.reduce(passes.check);
}

}  // namespace wavefuzz
