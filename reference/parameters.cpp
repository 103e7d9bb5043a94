#include "reference/parameters.h"

#include <numeric>

namespace wavefuzz {

size_t type_parameter(Domain& domain, const std::string& name, std::initializer_list<DType> allowed,
                      const char* other) {
  Domain::Words vocabulary = format_names();
  Domain::Words names;
  if (other != nullptr) names.push_back(vocabulary.emplace_back(other));
  for (const DType dtype : allowed) names.emplace_back(format(dtype).name);
  return domain.word(name, vocabulary, names, {names[0]});
}

size_t option_parameter(Domain& domain, const std::string& name, const std::string& unexplored) {
  return domain.allows(name, unexplored) ? domain.number(name, {0, 1}) : domain.number(name, {0});
}

std::optional<size_t> optional_size(Domain& domain, const std::string& clause, const std::string& unexplored,
                                    const std::string& name, int64_t low, int64_t high, int64_t most) {
  return domain.allows(clause, unexplored) ? std::optional(domain.size(name, low, high, most)) : std::nullopt;
}

size_t family_parameter(Domain& domain, const Domain::Words& names) {
  return domain.word("family", names, names, names);
}

bool align(const Parameter& parameter, int64_t& size, int64_t unit) {
  if (size % unit == 0) return true;
  if (parameter.kind == Parameter::Kind::kChoice) return false;
  unit = std::lcm(unit, parameter.multiple);
  size = size / unit * unit;
  if (size < parameter.low) size += unit;
  return parameter.contains(size);
}

Placement::Placement(Domain& domain, const std::string& name, Shape shape) : space_(domain.space) {
  constexpr int64_t kMostPadding = (int64_t{1} << 32) + 1;
  constexpr int64_t kMostOffset = 15;
  if (shape == Shape::kMatrix) {
    const bool strided = domain.allows("strided", "padded rows (.strided)");
    if (const Clause* multiple = strided ? domain.take(link::Verb::kMultiple, "row_stride") : nullptr) {
      stride_multiple_ = static_cast<int64_t>(multiple->numbers[0]);
      if (stride_multiple_ < 1) throw bad_input("the multiple for row_stride must be 1 or more");
    }
    if (const Clause* range = strided ? domain.take(link::Verb::kRange, "row_stride") : nullptr) {
      least_stride_ = static_cast<int64_t>(range->numbers[0]);
      most_stride_ = static_cast<int64_t>(std::min(range->numbers[1], 0x1p62));
    }
    padding_ = domain.padding(name + "_pad", strided ? std::min(kMostPadding, most_stride_) : 0);
  }
  offset_ =
      domain.padding(name + "_offset", domain.allows("misaligned", "misaligned bases (.misaligned)") ? kMostOffset : 0);
}

bool Placement::place(Case& values, Layout& layout, TensorSpec tensor) const {
  const int64_t per_byte = format(tensor.dtype).bits < 8 ? 2 : 1;
  if (padding_) {
    const int64_t unit = std::lcm(stride_multiple_, per_byte);
    const int64_t room = most_stride_ / unit * unit - tensor.columns;
    if (room >= space_[*padding_].low) values[*padding_] = std::min(values[*padding_], room);
    tensor.stride = (tensor.columns + values[*padding_] + unit - 1) / unit * unit;
  }
  tensor.offset_bytes = bytes_of(tensor.dtype, values[offset_] * per_byte);
  layout.tensors.push_back(tensor);
  return !padding_ || (tensor.stride >= least_stride_ && tensor.stride <= most_stride_);
}

void Placement::omit(Case& values) const {
  if (padding_) values[*padding_] = space_[*padding_].simplest();
  values[offset_] = space_[offset_].simplest();
}

}  // namespace wavefuzz
