// RmsNorm:  s = x + residual_in,  residual_out = s,  out = s / sqrt(mean(s^2) + eps) * weight,  perhaps quantized.
#include <algorithm>
#include <cmath>

#include "reference/quantization.h"

namespace wavefuzz {
namespace {

enum Family : uint8_t {
  kAlternating,  ///< Exact sums of squares; rows near sqrt(eps) take turns with large ones.
  kReals,
  kSpikes,  ///< One element, often the last, decides the row.
  kZeros,
  kHostile,  ///< Every other row is NaN or infinite, and is not judged.
};

/// The points at which kernels in common use round to the storage type.
struct Variant {
  bool sum_in_variance;
  bool sum_in_result;
  bool before_weight;
  bool before_quantizing;
  bool factor;
};

struct Tensors {
  explicit Tensors(Images all) : images(all) {}

  /// Null if the case has no such tensor.
  [[nodiscard]] const Image* find(std::string_view name) const {
    const auto found = std::ranges::find(images, name, [](const Image& image) { return image.spec.name; });
    return found != images.end() ? &*found : nullptr;
  }

  Images images;
  const Image& x = images[0];
  const Image& weight = images[1];
  const Image& out = images[2];
  const Image* residual_in = find("residual_in");
  const Image* residual_out = find("residual_out");
  const Image* scale = find("scale");
};

std::vector<Variant> possible_variants(const Tensors& tensors) {
  std::vector<Variant> variants;
  variants.reserve(32);
  for (int bits = 0; bits < (tensors.x.spec.dtype == DType::kF32 ? 1 : 32); ++bits) {
    const Variant variant{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0, (bits & 16) != 0};
    const bool possible = (!variant.sum_in_variance || variant.sum_in_result) &&
                          (tensors.residual_in != nullptr || !variant.sum_in_result) &&
                          (tensors.scale != nullptr || !variant.before_quantizing);
    if (possible) variants.push_back(variant);
  }
  return variants;
}

class RowJudge {
 public:
  RowJudge(const Tensors& tensors, double eps, const Contracts& contracts)
      : tensors_(tensors), dtype_(tensors.x.spec.dtype), eps_(eps), contracts_(contracts), bounds_(contracts) {
    read_before(tensors.weight, 0, weight_);
  }

  std::optional<Mismatch> operator()(int64_t row) {
    read_before(tensors_.x, row, sum_);
    if (!std::isfinite(sum_[0])) return std::nullopt;
    if (tensors_.residual_in != nullptr) {
      read_before(*tensors_.residual_in, row, rounded_sum_);
      sum_ += rounded_sum_;
      bounds_.exactly(sum_);
      if (auto mismatch = bounds_.check(*tensors_.residual_out, row)) return mismatch;
      read_after(*tensors_.residual_out, row, rounded_sum_);
    }
    return variants_.explain([&](int index) { return check(row, possible_[index]); });
  }

 private:
  std::optional<Mismatch> check(int64_t row, const Variant& variant) {
    Row& squared = variant.sum_in_variance ? rounded_sum_ : sum_;
    const auto n = static_cast<double>(squared.size());
    const double squares = sum_of(squared.size(), [&](Chunk at) { return at.wide(squared) * at.wide(squared); });
    const double unit = grain(span_of(squared));
    const int precision = sum_precision(dtype_, contracts_);
    const bool exact = precision == 24 && squares < kExactLimit * unit * unit;
    // An fp16 sum of small squares also loses what lies below its subnormals.
    const double underflow = precision == format(DType::kF16).precision ? 0x1p-24 / (squares / n + eps_) : 0;
    double error = 10 * kUnit + (exact ? 0 : gamma(n, precision) / 2) + underflow;

    double factor = 1 / std::sqrt(squares / n + eps_);
    std::array ends{static_cast<float>(factor * (1 - error)), static_cast<float>(factor * (1 + error))};
    if (variant.factor) {
      round_to(dtype_, Rounding::kNearest, ends);
      error = 2 * kUnit + (double{ends[1]} - ends[0]) / (double{ends[1]} + ends[0]);
      factor = (double{ends[0]} + ends[1]) / 2;
    }
    const Row& scaled = variant.sum_in_result ? rounded_sum_ : sum_;
    const bool weighted = !variant.before_weight;
    bounds_.fill(scaled.size(), [&, weighted, least = factor * (1 - error), most = factor * (1 + error)](Chunk at) {
      const simd::F32 weight = weighted ? at.of(weight_.data()) : simd::F32(1);
      const simd::F32 inner = product(at.of(scaled.data()), least, weight);
      const simd::F32 outer = product(at.of(scaled.data()), most, weight);
      return std::array{lanewise::min(inner, outer), lanewise::max(inner, outer)};
    });
    if (variant.before_weight) {
      bounds_.round(dtype_);
      bounds_.multiply(weight_);
    }
    if (tensors_.scale == nullptr) return bounds_.check(tensors_.out, row);
    if (variant.before_quantizing) bounds_.round(dtype_);
    return quantized_.check(bounds_, tensors_.out, *tensors_.scale, row);
  }

  const Tensors& tensors_;
  DType dtype_;
  double eps_;
  const Contracts& contracts_;
  std::vector<Variant> possible_ = possible_variants(tensors_);
  Variants variants_{static_cast<int>(possible_.size())};
  Bounds bounds_;
  QuantizedJudge quantized_{contracts_};
  Row weight_;
  Row sum_;
  Row rounded_sum_;
};

class RmsNorm final : public Op {
 public:
  explicit RmsNorm(Domain& domain) : domain_(domain) {}

  bool lay_out(Case& values, Layout& layout) const override {
    const auto dtype = static_cast<DType>(values[dtype_]);
    const std::optional<DType> codes = quantization_.codes(values);
    if (!quantization_.fit(values, n_)) return false;
    const int64_t m = values[m_];
    const int64_t n = values[n_];
    layout.scalars.assign({{"m", m}, {"n", n}, {"eps", eps_.of(values)}, {"group", quantization_.group(values)}});
    bool admitted = x_.place(values, layout, own_rows("x", Role::kInput, dtype, m, n)) &&
                    weight_.place(values, layout, {"weight", Role::kInput, dtype, 1, n}) &&
                    out_.place(values, layout, own_rows("out", Role::kOutput, codes.value_or(dtype), m, n));
    if (values[residual_] != 0) {
      admitted = admitted && residual_in_.place(values, layout, own_rows("residual_in", Role::kInput, dtype, m, n)) &&
                 residual_out_.place(values, layout, own_rows("residual_out", Role::kOutput, dtype, m, n));
    } else {
      residual_in_.omit(values);
      residual_out_.omit(values);
    }
    if (codes) layout.tensors.push_back(quantization_.scales(values, m, n));
    return admitted;
  }

  void generate(const Case& values, Source source, Images images) const override {
    const Tensors tensors(images);
    const int64_t phase = source.fork(0).below(2);
    for_rows(values[m_], values[n_], [&](int64_t begin, int64_t end) {
      Row row(values[n_]);
      if (begin == 0) {
        source.fork(1).reals(span_of(row), 1);
        write_before(tensors.weight, 0, row);
      }
      for (int64_t i = begin; i < end; ++i) {
        for (const Image* image : {&tensors.x, tensors.residual_in}) {
          if (image == nullptr) continue;
          fill_row(values, source.fork(image == &tensors.x ? 2 : 3).fork(i), (i + phase) % 2 == 1, row);
          write_before(*image, i, row);
        }
      }
    });
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    const Tensors tensors(images);
    return judge_rows(values[m_], values[n_], [&](int64_t begin, int64_t end) {
      RowJudge judge(tensors, eps_.of(values), contracts);
      std::optional<Mismatch> mismatch;
      for (int64_t row = begin; row < end && !mismatch; ++row) mismatch = judge(row);
      return mismatch;
    });
  }

 private:
  void fill_row(const Case& values, Source source, bool odd, Row& row) const {
    const int64_t n = row.size();
    // Small enough that the squares sum exactly, even after the residual is added.
    const int most = std::clamp(static_cast<int>(std::sqrt(0x1p21 / static_cast<double>(n))), 1, 255);
    const int64_t family = values[family_];
    if (family == kReals) return source.reals(span_of(row), static_cast<int>(source.fork(0).below(12)) - 6);
    if (family == kZeros && odd) {
      row = 0;
    } else if (family == kHostile && odd && values[m_] > 1) {
      row = source.below(2) == 0 ? NAN : INFINITY;
    } else if (family == kSpikes) {
      source.integers(span_of(row), -3, 3, -4);
      row[source.fork(0).below(2) == 0 ? n - 1 : source.fork(1).below(n)] = odd ? -40 : 24;
    } else if (family == kAlternating && odd) {
      source.integers(span_of(row), -std::min(most, 15), std::min(most, 15),
                      std::max(std::ilogb(eps_.of(values)) / 2 - 3, -14));
    } else {
      source.integers(span_of(row), -most, most, 0);
    }
  }

  Domain& domain_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t n_ = domain_.size("n", 1, 8192);
  size_t residual_ = option_parameter(domain_, "residual", "a residual (.residual)");
  Quantization quantization_{domain_, "none"};
  Placement x_{domain_, "x"};
  Placement weight_{domain_, "weight", Placement::Shape::kVector};
  Placement out_{domain_, "out"};
  Placement residual_in_{domain_, "residual_in"};
  Placement residual_out_{domain_, "residual_out"};
  Epsilon eps_{domain_};
  size_t family_ = family_parameter(domain_, {"alternating", "reals", "spikes", "zeros", "hostile"});
};

const OpRegistration kRegistration("RmsNorm", construct<RmsNorm>);

}  // namespace
}  // namespace wavefuzz
