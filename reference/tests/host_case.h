// For testing an op's judge against plain fp32 models of kernels.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "reference/op.h"
#include "reference/tests/property.h"

namespace wavefuzz {

using Values = std::vector<float>;

/// One case of an op, in host memory.
class HostCase {
 public:
  HostCase(const std::string& op, const std::map<std::string, Value>& params, int seed = 1,
           std::vector<Clause> clauses = {})
      : domain_(std::move(clauses)), op_(make_op(op, domain_)), values_(domain_.space.simplest()), source_(seed) {
    for (const auto& [name, value] : params) {
      const size_t index = domain_.space.find(name).value();
      values_[index] = domain_.space[index].parse(to_text(value)).value();
    }
    if (!op_->lay_out(values_, layout)) throw std::invalid_argument("no such case");
    for (const TensorSpec& spec : layout.tensors) {
      std::byte* before = memory_.emplace_back(2 * spec.span_bytes()).data();
      images.push_back({spec, before, before + spec.span_bytes(), spec.stride_bytes()});
    }
    op_->generate(values_, source_, images);
  }

  [[nodiscard]] Values row(const char* name, int64_t index, int rank = 0) const {
    const Image& image = find(name, rank);
    Values values(image.spec.columns);
    decode(image.spec.dtype, image.row_before(index), values);
    return values;
  }
  void store(const char* name, int64_t index, const Values& values, int rank = 0) const {
    encode(find(name, rank).spec.dtype, values, find(name, rank).row_after(index));
  }
  [[nodiscard]] bool accepted(const Contracts& contracts = {}) const {
    return !op_->judge(values_, source_, images, contracts);
  }
  [[nodiscard]] std::string explanation() const {
    return op_->explain(values_, source_, images, op_->judge(values_, source_, images, {}).value());
  }

  Layout layout;
  std::vector<Image> images;

 private:
  [[nodiscard]] const Image& find(std::string_view name, int rank) const {
    return *std::ranges::find_if(
        images, [&](const Image& image) { return image.spec.name == name && image.spec.rank == rank; });
  }

  Domain domain_;
  std::unique_ptr<Op> op_;
  Case values_;
  Source source_;
  std::vector<std::vector<std::byte>> memory_;
};

inline float shuffled_sum(Values terms, int seed) {
  std::ranges::shuffle(terms, std::mt19937(seed));
  return std::accumulate(terms.begin(), terms.end(), 0.0F);
}

inline float narrowed(float value, DType dtype) {
  round_to(dtype, Rounding::kNearest, {&value, 1});
  return value;
}

inline std::string any_float_type() { return *rc::gen::element<std::string>("f16", "bf16", "f32"); }

inline Clause allow(const char* name) { return {link::Verb::kAllow, name}; }

}  // namespace wavefuzz
