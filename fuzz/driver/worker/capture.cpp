#include "fuzz/driver/worker/capture.h"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "fuzz/check/diagnosis.h"
#include "fuzz/check/inputs.h"
#include "fuzz/check/survey.h"
#include "fuzz/driver/capture.h"
#include "reports/files.h"
#include "reports/saved.h"

namespace wavefuzz {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Version 1.0 of NumPy's format: its header is padded to end at a multiple of 64 bytes.
void write_npy(const fs::path& path, std::span<const float> values, int64_t rows, int64_t columns) {
  constexpr size_t kStart = 128;
  const std::string shape =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
  std::string bytes =
      fmt::format("\x93NUMPY\x01{0}{1}{0}{2:<{3}}\n", '\0', static_cast<char>(kStart - 10), shape, kStart - 11);
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  write_file(path, bytes);
}

class Capture {
 public:
  Capture(const fs::path& folder, const Subject& subject, Images images)
      : folder_(folder), subject_(subject), images_(images) {}

  void describe() const {
    const Layout& layout = subject_.layout();
    Json json{{"format", 1},
              {"target", subject_.declared.name},
              {"op", subject_.declared.op},
              {"world", layout.world},
              {"calls", subject_.calls()},
              {"compute_units", subject_.conditions().compute_units},
              {"reuse", subject_.reuses_input()},
              {"scalars", Json::object()},
              {"knobs", Json::object()}};
    for (const auto& [name, value] : layout.scalars) json["scalars"][std::string(name)] = value;
    const Space& space = subject_.space();
    for (size_t i = 0; i < space.size(); ++i) {
      if (space[i].owner == Parameter::Owner::kKnob) json["knobs"][space[i].name] = subject_.values()[i];
    }
    for (const Image& image : images_) {
      json["tensors"].push_back(describe(image.spec));
      if (image.spec.is_judged()) write_codes(image.spec.dtype);
    }
    write_file(folder_ / kCapturedCase, json.dump(2, ' ', false, Json::error_handler_t::replace));
  }

  void write_inputs(int call) const {
    for (const Image& image : images_) {
      if (!image.spec.is_generated()) continue;
      std::string bytes;
      for (int64_t row = 0; row < image.spec.rows; ++row)
        bytes.append(reinterpret_cast<const char*>(image.row_before(row)), image.spec.row_bytes());
      write_file(path(image.spec, call, ".bin"), bytes);
      write_values(path(image.spec, call, ".npy"), image, image.before);
    }
  }

  void write_outputs(int call, const Survey& survey, bool ran_to_its_end) const {
    for (const Surveyed& output : survey.outputs) {
      const TensorSpec& spec = output.image->spec;
      write_npy(path(spec, call, ".low.npy"), output.low, spec.rows, spec.columns);
      write_npy(path(spec, call, ".high.npy"), output.high, spec.rows, spec.columns);
    }
    for (const Image& image : images_) {
      if (ran_to_its_end && image.spec.is_judged())
        write_values(path(image.spec, call, ".actual.npy"), image, image.after);
    }
  }

 private:
  [[nodiscard]] fs::path stem(const TensorSpec& spec) const {
    fs::path name = kCapturedTensors / target_folder(spec.name, false);
    if (subject_.layout().world > 1) name += fmt::format(".rank{}", spec.rank);
    return name;
  }

  [[nodiscard]] fs::path path(const TensorSpec& spec, int call, const char* ending) const {
    return (folder_ / stem(spec)) += (call > 0 ? fmt::format(".call{}", call) : "") + ending;
  }

  [[nodiscard]] Json describe(const TensorSpec& spec) const {
    constexpr std::array kRoles{"input", "output", "updated", "scratch", "flags", "persistent"};
    const Tensor view = view_of(spec, nullptr);
    return {{"name", spec.name},
            {"rank", spec.rank},
            {"role", kRoles.at(static_cast<size_t>(spec.role))},
            {"dtype", format(spec.dtype).name},
            {"dtype_number", spec.dtype},
            {"bits", format(spec.dtype).bits},
            {"file", stem(spec).string()},
            {"rows", spec.rows},
            {"columns", spec.columns},
            {"stride", spec.stride},
            {"offset_bytes", spec.offset_bytes},
            {"view",
             {{"rows", view.rows},
              {"columns", view.columns},
              {"row_stride", view.row_stride},
              {"column_stride", view.column_stride},
              {"batch_stride", view.batch_stride}}}};
  }

  /// The value of each code of a narrow type, so that a reproducer need know no number format.
  void write_codes(DType dtype) const {
    const Format& type = format(dtype);
    const fs::path file = folder_ / kCapturedTensors / fmt::format("{}.codes.npy", type.name);
    if (type.bits > 16 || fs::exists(file)) return;
    std::vector<float> values(size_t{1} << type.bits);
    for (uint32_t code = 0; code < values.size(); ++code)
      decode(dtype, reinterpret_cast<const std::byte*>(&code), std::span(values).subspan(code, 1));
    write_npy(file, values, 1, std::ssize(values));
  }

  static void write_values(const fs::path& file, const Image& image, const std::byte* first_row) {
    const TensorSpec& spec = image.spec;
    std::vector<float> values(spec.rows * spec.columns);
    for (int64_t row = 0; row < spec.rows; ++row)
      decode(spec.dtype, first_row + row * image.pitch, std::span(values).subspan(row * spec.columns, spec.columns));
    write_npy(file, values, spec.rows, spec.columns);
  }

  const fs::path& folder_;
  const Subject& subject_;
  Images images_;
};

}  // namespace

void capture_case(const Run& request, const Subject& subject, Stage& stage, Verdict& verdict) {
  // A survey holds two floats for each element.
  constexpr int64_t kMostElementsDrawn = 1 << 24;
  const fs::path folder = request.capture;
  const bool exports = fs::is_directory(folder / kCapturedTensors);
  const Images images = stage.images();
  const int world = subject.layout().world;
  const auto is_large = [](const Image& image) { return image.spec.rows * image.spec.columns > kMostElementsDrawn; };
  if (!exports && std::ranges::any_of(images, is_large)) return;
  const Capture capture(folder, subject, images);
  if (exports) capture.describe();
  for (int call = 0; call < subject.calls(); ++call) {
    const Source source = Source(subject.seed()).fork(call);
    subject.op->generate(subject.values(), source, images);
    if (call == 0 && request.inputs.generator != 0) restore_inputs(request.inputs, images, world);
    if (exports) capture.write_inputs(call);
    bool complete = false;
    if (!verdict.fatal) {
      const Execution execution = stage.execute({kPoisons[0], call == 0, subject.conditions()});
      verdict.fatal = execution.fatal;
      complete = execution.complete;
    }
    if (!complete && !exports) return;
    for (const Image& image : images) {
      for (int64_t row = 0; !complete && image.spec.is_judged() && row < image.spec.rows; ++row)
        std::memset(image.row_after(row), kPoisons[0], image.spec.row_bytes());
    }
    const Survey outputs = survey(*subject.op, subject.values(), source, images, subject.contracts);
    if (exports) {
      capture.write_outputs(call, outputs, complete);
      continue;
    }
    const std::vector<HeatMap> maps = heat_maps(outputs, *subject.op, subject.values(), world, subject.tile());
    write_heat_maps(folder / kCapturedMaps, maps);
    if (!maps.empty() && maps[0].wrong > 0) return;
  }
}

}  // namespace wavefuzz
