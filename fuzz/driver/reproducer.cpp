#include "fuzz/driver/reproducer.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "fuzz/driver/capture.h"
#include "fuzz/driver/python.h"
#include "fuzz/toolchain/cache.h"
#include "fuzz/toolchain/flags.h"
#include "fuzz/toolchain/installation.h"
#include "reports/files.h"
#include "reports/terminal.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

fs::path plain(const fs::path& path) { return (fs::absolute(path) / "").lexically_normal().parent_path(); }

/// The target's own files. They keep their places relative to each other, so that their includes still work.
class Sources {
 public:
  Sources(const fs::path& source, const fs::path& library, const Arguments& flags)
      : root_(plain(source).parent_path()) {
    // Whoever gets the reproducer has a compiler, ROCm and the system's headers.
    const std::array<fs::path, 5> toolchain{"/usr", "/lib", "/lib64", plain(hip_headers()).parent_path(),
                                            plain(llvm_tool("clang++")).parent_path().parent_path()};
    const std::array ours{shared_folder("include"), shared_folder("headers"), shared_folder("names")};
    files_.insert(plain(source));
    for (const fs::path& used : sources_of(library)) {
      const fs::path file = plain(used);
      const auto holds = [&](const fs::path& folder) { return is_inside(file, folder); };
      const bool is_own = holds(root_) || std::ranges::none_of(toolchain, holds);
      if (is_own && std::ranges::none_of(ours, holds)) files_.insert(file);
    }
    for (const fs::path& file : files_) {
      while (!is_inside(file, root_)) root_ = root_.parent_path();
    }
    // A folder of headers may lie above them all.
    for (size_t i = 1; i < flags.size(); ++i) {
      if (names_headers(flags[i - 1]) && is_inside(root_, plain(flags[i]))) root_ = plain(flags[i]);
    }
  }

  void copy_to(const fs::path& folder) const {
    for (const fs::path& file : files_) write_file(folder / place_of(file), read_file(file));
  }

  /// Of a file or a folder, in the reproducer. One that has not been copied stays where it is.
  [[nodiscard]] fs::path place_of(const fs::path& path) const {
    const fs::path full = plain(path);
    const auto lies_there = [&](const fs::path& file) { return is_inside(file, full); };
    if (!is_inside(full, root_) || std::ranges::none_of(files_, lies_there)) return path;
    return "source" / full.lexically_relative(root_);
  }

 private:
  fs::path root_;
  std::set<fs::path> files_;
};

void copy_files(const fs::path& from, const char* extension, const fs::path& to) {
  for (const fs::path& file : fs::directory_iterator(from)) {
    if (file.extension() == extension) write_file(to / file.filename(), read_file(file));
  }
}

std::string literal(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text)
    quoted +=
        c < ' ' || c > '~' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  return quoted + "\"";
}

/// The case as the constants that repro.hip expects.
std::string case_header(const Json& json) {
  std::string text = "// The case, as in case.json.\n";
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "const char* const kTarget = {};\n", literal(json.at("target")));
  fmt::format_to(
      out, "const int kWorld = {};\nconst int kCalls = {};\nconst int kComputeUnits = {};\nconst bool kReuse = {};\n",
      json.at("world").dump(), json.at("calls").dump(), json.at("compute_units").dump(), json.at("reuse").dump());
  for (const auto& [constant, key] : {std::pair("kScalars", "scalars"), {"kKnobs", "knobs"}}) {
    fmt::format_to(out, "const std::map<std::string, double> {}{{\n", constant);
    for (const auto& [name, value] : json.at(key).items())
      fmt::format_to(out, "    {{{}, {}}},\n", literal(name), value.dump());
    text += "};\n";
  }
  text += "const std::vector<Spec> kTensors{\n";
  for (const Json& tensor : json.at("tensors")) {
    text += "    {";
    for (const char* key : {"name", "role", "dtype", "file"}) text += literal(tensor.at(key)) + ", ";
    for (const char* key : {"rank", "bits", "rows", "columns", "stride", "offset_bytes"})
      text += tensor.at(key).dump() + ", ";
    text += "{nullptr, wavefuzz::DType(" + tensor.at("dtype_number").dump() + ")";
    for (const Json& number : tensor.at("view")) text += ", " + number.dump();
    text += "}},\n";
  }
  return text + "};\n";
}

std::string export_hip(const Replayer::Home& home, const fs::path& source, const fs::path& folder, Json& json) {
  Arguments flags = flags_for(source, home.spec.flags, Platform::Kind::kHip);
  const Sources sources(source, home.setup.library, flags);
  for (size_t i = 1; i < flags.size(); ++i) {
    if (names_headers(flags[i - 1])) flags[i] = sources.place_of(flags[i]);
  }
  sources.copy_to(folder);
  json["source"] = sources.place_of(source).string();
  copy_files(shared_folder("include") / "wavefuzz", ".h", folder / "include" / "wavefuzz");
  write_file(folder / "case.h", case_header(json));
  write_file(folder / "repro.hip", read_file(shared_folder("reproducer") / "repro.hip"));
  std::string command = "hipcc -std=c++20 -O3 -pthread -Iinclude";
  if (home.setup.platform.kind != Platform::Kind::kCuda)
    command += " " + shell_word("--offload-arch=" + home.setup.platform.architecture);
  for (const std::string& word : Arguments{"-x", "hip", "repro.hip", json.at("source")} + flags)
    command += " " + shell_word(word);
  return command + " -o repro && ./repro";
}

std::string export_python(const fs::path& source, const fs::path& folder, Json& json) {
  const fs::path copy = "source" / source.filename();
  write_file(folder / copy, read_file(source));
  write_file(folder / "repro.py", read_file(shared_folder("reproducer") / "repro.py"));
  copy_files(shared_folder("python") / "wavefuzz", ".py", folder / "wavefuzz");
  json["source"] = copy.string();
  json["original_source"] = plain(source).string();
  return "python3 repro.py";
}

}  // namespace

std::string export_reproducer(Replayer& replayer, const Entry& entry, const fs::path& folder) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw bad_input(fmt::format("{} is there already; a reproducer needs a new or empty folder", folder.string()));
  const auto [home, outcome] = replayer.run(entry);
  const fs::path source = source_of(home->spec);
  if (source.extension() == ".so")
    throw bad_input(fmt::format("a reproducer needs the source of {}; name that with --target", source.string()));
  make_folder(folder / kCapturedTensors);
  replayer.examiner(*home).run({.values = outcome.values, .inputs = entry.inputs, .capture = fs::absolute(folder)});

  Json json = Json::parse(read_file(folder / kCapturedCase));
  const Symptom& symptom = outcome.findings.empty() ? entry.finding : outcome.findings[0].symptom;
  json["finding"] =
      fmt::format("{}{}: {}", symptom.location.empty() ? "" : symptom.location + ": ", symptom.kind, symptom.message);
  const std::string command =
      is_python(source) ? export_python(source, folder, json) : export_hip(*home, source, folder, json);
  write_file(folder / kCapturedCase, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  write_file(folder / "entry.json", format_entry(entry));
  const Space space = replayer.examiner(*home).opened().space;
  write_file(folder / "README.txt",
             printable(fmt::format(R"({} on {}, with {}
{}{}

To run it:

    {}

It exits with 1 if an output is wrong or a byte beside a tensor was written, and with 0 if not. A race, or a read out
of bounds, may leave the results right on a GPU. tensors/ holds the inputs as NAME.npy, what the kernel gave as
NAME.actual.npy, and the bounds of a right result as NAME.low.npy and NAME.high.npy.
)",
                                   home->setup.name, home->setup.platform.name(), space.summarize(outcome.values),
                                   outcome.findings.empty() ? "It passes now. It was saved for:\n" : "",
                                   json.at("finding").get<std::string>(), command)));
  return command;
}

}  // namespace wavefuzz
