#include "fuzz/check/inputs.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "fuzz/check/guards.h"

namespace wavefuzz {
namespace {

/// Inputs with more elements than this, all together, are left to the generator.
constexpr int64_t kMostStoredElements = 256;

std::string hash_inputs(Images images) {
  uint64_t hash = 0;
  for (const Image& image : images) {
    if (image.spec.is_generated()) hash = hash_rows(image, image.before, hash);
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace

uint64_t hash_rows(const Image& image, const std::byte* first_row, uint64_t seed) {
  for (int64_t row = 0; row < image.spec.rows; ++row)
    seed = XXH3_64bits_withSeed(first_row + row * image.pitch, image.spec.row_bytes(), seed);
  return seed;
}

Inputs record_inputs(Images images, int world) {
  Inputs inputs{kGeneratorVersion, hash_inputs(images)};
  int64_t elements = 0;
  for (const Image& image : images) elements += image.spec.is_generated() ? image.spec.rows * image.spec.columns : 0;
  for (const Image& image : images) {
    const TensorSpec& spec = image.spec;
    if (!spec.is_generated() || elements > kMostStoredElements) continue;
    std::vector<float>& values = inputs.values[label(spec, world)];
    values.resize(spec.rows * spec.columns);
    for (int64_t row = 0; row < spec.rows; ++row)
      decode(spec.dtype, image.row_before(row), std::span(values).subspan(row * spec.columns, spec.columns));
  }
  return inputs;
}

void restore_inputs(const Inputs& stored, Images images, int world) {
  if (stored.values.empty()) {
    if (stored.generator != kGeneratorVersion)
      throw bad_input(fmt::format("the entry names generator {}, and this wavefuzz has generator {}", stored.generator,
                                  kGeneratorVersion));
    if (stored.hash != hash_inputs(images))
      throw bad_input(
          "damaged entry: its parameters give other inputs than its hash says; to try other parameters, use fuzz "
          "--set");
    return;
  }
  for (const Image& image : images) {
    const TensorSpec& spec = image.spec;
    if (!spec.is_generated()) continue;
    const auto values = stored.values.find(label(spec, world));
    const int64_t count = values != stored.values.end() ? std::ssize(values->second) : 0;
    if (count != spec.rows * spec.columns) {
      throw bad_input(fmt::format("damaged entry: it holds {} elements of {}, and its parameters call for {}", count,
                                  label(spec, world), spec.rows * spec.columns));
    }
    for (int64_t row = 0; row < spec.rows; ++row)
      encode(spec.dtype, std::span(values->second).subspan(row * spec.columns, spec.columns), image.row_before(row));
  }
}

}  // namespace wavefuzz
