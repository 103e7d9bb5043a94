// RmsNorm:  s = x + residual_in,  residual_out = s,  out = s / sqrt(mean(s^2) + eps) * weight,  perhaps quantized.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference/parameters.h"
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

/// The points at which kernels in common use round to the storage type. One variant must explain a whole row.
struct Variant {
  bool sum_in_variance;
  bool sum_in_result;
  bool before_weight;
  bool before_quantizing;
  bool factor;
};

struct Tensors {
  explicit Tensors(Images images) : x(images[0]), weight(images[1]), out(images[2]) {
    for (const Image& image : images.subspan(3)) {
      const std::string_view name = image.spec.name;
      if (name == "residual_in") residual_in = &image;
      if (name == "residual_out") residual_out = &image;
      if (name == "scale") scale = &image;
    }
  }

  const Image& x;
  const Image& weight;
  const Image& out;
  const Image* residual_in = nullptr;
  const Image* residual_out = nullptr;
  const Image* scale = nullptr;
};

class RowJudge {
 public:
  RowJudge(const Tensors& tensors, double eps, const Contracts& contracts)
      : tensors_(tensors), dtype_(tensors.x.spec.dtype), eps_(eps), contracts_(contracts), bounds_(contracts) {
    read_before(tensors.weight, 0, weight_);
    for (int bits = 0; bits < (dtype_ == DType::kF32 ? 1 : 32); ++bits) {
      const Variant variant{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0, (bits & 16) != 0};
      const bool possible = (!variant.sum_in_variance || variant.sum_in_result) &&
                            (tensors.residual_in != nullptr || !variant.sum_in_result) &&
                            (tensors.scale != nullptr || !variant.before_quantizing);
      if (possible) variants_.push_back(variant);
    }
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
    std::optional<Mismatch> closest;
    for (Variant& variant : variants_) {
      const auto mismatch = check(row, variant);
      if (mismatch) {
        keep_closer(closest, *mismatch);
        continue;
      }
      std::swap(variant, variants_[0]);  // It will most likely explain the next row too.
      return std::nullopt;
    }
    return closest;
  }

 private:
  std::optional<Mismatch> check(int64_t row, const Variant& variant) {
    Row& squared = variant.sum_in_variance ? rounded_sum_ : sum_;
    const auto n = static_cast<double>(squared.size());
    wide_ = squared.cast<double>();
    const double squares = wide_.square().sum();
    const double unit = grain(span_of(squared));
    const int precision = sum_precision(dtype_, contracts_);
    const bool exact = precision == 24 && squares < kExactLimit * unit * unit;
    // An fp16 sum of small squares also loses what lies below its subnormals.
    const double underflow = precision == format(DType::kF16).precision ? 0x1p-24 / (squares / n + eps_) : 0;
    double error = 10 * kUnit + (exact ? 0 : gamma(n, precision) / 2) + underflow;

    if (variant.sum_in_result != variant.sum_in_variance) wide_ = rounded_sum_.cast<double>();
    const double factor = 1 / std::sqrt(squares / n + eps_);
    std::array ends{static_cast<float>(factor * (1 - error)), static_cast<float>(factor * (1 + error))};
    if (variant.factor) {
      round_to(dtype_, Rounding::kNearest, ends);
      error = 2 * kUnit + (double{ends[1]} - ends[0]) / (double{ends[1]} + ends[0]);
    }
    wide_ *= variant.factor ? (double{ends[0]} + ends[1]) / 2 : factor;
    if (!variant.before_weight) wide_ *= weight_.cast<double>();
    bounds_.around(wide_, wide_.abs() * error);
    if (variant.before_weight) {
      bounds_.round(dtype_);
      bounds_.multiply(weight_);
    }
    if (tensors_.scale == nullptr) return bounds_.check(tensors_.out, row);
    if (variant.before_quantizing) bounds_.round(dtype_);
    return check_quantized(bounds_, tensors_.out, *tensors_.scale, row, sum_.size() / tensors_.scale->spec.columns,
                           contracts_);
  }

  const Tensors& tensors_;
  DType dtype_;
  double eps_;
  const Contracts& contracts_;
  std::vector<Variant> variants_;
  Bounds bounds_;
  Row weight_;
  Row sum_;
  Row rounded_sum_;
  Eigen::ArrayXd wide_;
};

class RmsNorm final : public Op {
 public:
  explicit RmsNorm(Domain& domain) : domain_(domain), space_(domain.space) {
    if (space_[quant_].fixed() && space_[quant_].simplest() == kOtherType)
      domain.leaves_out("quantized outputs (.quantized)");
  }

  bool lay_out(Case& values, Layout& layout) const override {
    const bool quantized = values[quant_] != kOtherType;
    const auto dtype = static_cast<DType>(values[dtype_]);
    const DType out_type = quantized ? static_cast<DType>(values[quant_]) : dtype;
    if (!quantized) {
      for (const size_t index : {group_, scale_type_}) values[index] = space_[index].simplest();
    }
    const int64_t group = quantized ? values[group_] : 0;
    if (!align(space_[n_], values[n_], std::lcm<int64_t>(std::max<int64_t>(group, 1), out_type == DType::kFp4 ? 2 : 1)))
      return false;
    const int64_t m = values[m_];
    const int64_t n = values[n_];
    layout.scalars.assign({{"m", m}, {"n", n}, {"eps", eps(values)}, {"group", group}});
    const auto matrix = [&](const char* name, Role role, DType type, int64_t columns) {
      return TensorSpec{.name = name, .role = role, .dtype = type, .rows = m, .columns = columns, .isolated = true};
    };
    bool admitted = x_.place(values, layout, matrix("x", Role::kInput, dtype, n)) &&
                    weight_.place(values, layout, {"weight", Role::kInput, dtype, 1, n}) &&
                    out_.place(values, layout, matrix("out", Role::kOutput, out_type, n));
    if (values[residual_] != 0) {
      admitted = admitted && residual_in_.place(values, layout, matrix("residual_in", Role::kInput, dtype, n)) &&
                 residual_out_.place(values, layout, matrix("residual_out", Role::kOutput, dtype, n));
    } else {
      residual_in_.omit(values);
      residual_out_.omit(values);
    }
    if (quantized)
      layout.tensors.push_back(
          matrix("scale", Role::kOutput, static_cast<DType>(values[scale_type_]), group > 0 ? n / group : 1));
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
      RowJudge judge(tensors, eps(values), contracts);
      std::optional<Mismatch> mismatch;
      for (int64_t row = begin; row < end && !mismatch; ++row) mismatch = judge(row);
      return mismatch;
    });
  }

 private:
  [[nodiscard]] float eps(const Case& values) const {
    return std::array{1e-5F, 1e-6F, 1e-3F, 1e-8F, 1e-12F}[values[eps_]];
  }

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
                      std::max(std::ilogb(eps(values)) / 2 - 3, -14));
    } else {
      source.integers(span_of(row), -most, most, 0);
    }
  }

  Domain& domain_;
  const Space& space_;
  size_t dtype_ = type_parameter(domain_, "dtype", kFloatTypes);
  size_t m_ = domain_.size("m", 1, 256);
  size_t n_ = domain_.size("n", 1, 8192);
  size_t residual_ = option_parameter(domain_, "residual", "a residual (.residual)");
  size_t quant_ = type_parameter(
      domain_, "quant",
      {DType::kInt8, DType::kFp8E4M3, DType::kFp8E4M3Fnuz, DType::kFp8E5M2, DType::kFp8E5M2Fnuz, DType::kFp4}, "none");
  size_t group_ = domain_.number("group", {0});
  size_t scale_type_ = type_parameter(domain_, "scale", {DType::kF32, DType::kE8M0});
  Placement x_{domain_, "x"};
  Placement weight_{domain_, "weight", Placement::Shape::kVector};
  Placement out_{domain_, "out"};
  Placement residual_in_{domain_, "residual_in"};
  Placement residual_out_{domain_, "residual_out"};
  Domain::Words eps_words_{"1e-05", "1e-06", "0.001", "1e-08", "1e-12"};
  size_t eps_ = domain_.word("eps", eps_words_, eps_words_, {"1e-05", "1e-06", "0.001"});
  size_t family_ = family_parameter(domain_, {"alternating", "reals", "spikes", "zeros", "hostile"});
};

const OpRegistration kRegistration("RmsNorm", construct<RmsNorm>);

}  // namespace
}  // namespace wavefuzz
