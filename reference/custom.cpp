// Custom: an op whose sizes, tensors and reference the target itself declares.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "reference/arithmetic.h"
#include "reference/custom_tensor.h"

namespace wavefuzz {
namespace {

using link::Verb;

/// A reference holds 32 bytes for each element.
constexpr double kMostElements = 0x1p26;
/// An output that its reference leaves undefined in this many cases always is.
constexpr int kMostEmptyCases = 50;

/// A case as the target's reference and derived sizes see it.
class HostCall final : public link::Call {
 public:
  HostCall(const Space& space, const Case& values, const Scalars& scalars)
      : space_(space), values_(values), scalars_(scalars) {}

  [[nodiscard]] double scalar(const char* name) const override {
    const auto found = std::ranges::find(scalars_, name, [](const auto& scalar) { return scalar.first; });
    if (found == scalars_.end()) link::fail_lookup("size or scalar", name);
    return found->second;
  }
  [[nodiscard]] int knob(const char* name) const override {
    const auto index = space_.find(name);
    if (!index || space_[*index].owner != Parameter::Owner::kKnob) link::fail_lookup("knob", name);
    return static_cast<int>(values_[*index]);
  }
  [[nodiscard]] Tensor tensor(const char* name, int /*rank*/) const override {
    for (size_t i = 0; i < images.size(); ++i) {
      const TensorSpec& spec = images[i].spec;
      if (std::string_view(name) == spec.name)
        return {arrays[i].data(), spec.dtype, spec.rows, spec.columns, spec.columns};
    }
    return {};
  }
  void refuse(const char* /*reason*/) const override { throw bad_input("only a launcher can refuse a case"); }

  Images images;
  mutable std::vector<Reals> arrays;

 private:
  const Space& space_;
  const Case& values_;
  const Scalars& scalars_;
};

class CustomOp final : public Op {
 public:
  explicit CustomOp(Domain& domain)
      : space_(domain.space),
        dtype_(type_parameter(domain, "dtype",
                              {DType::kF32, DType::kF16, DType::kBf16, DType::kInt8, DType::kFp8E4M3,
                               DType::kFp8E4M3Fnuz, DType::kFp8E5M2, DType::kFp8E5M2Fnuz})) {
    for (const Clause* size : domain.take_all(Verb::kSize)) {
      names_.push_back(size->name);
      sizes_.push_back({size->hook ? 0 : domain.own_size(*size), size->hook});
    }
    for (const Clause* tensor : domain.take_all(Verb::kTensor)) {
      const Domain::Words& shape = domain.take(Verb::kShape, tensor->name)->words;
      if (shape.empty()) throw bad_input(fmt::format("the tensor {} has no shape", tensor->name));
      tensors_.emplace_back(*tensor, shape, names_, domain);
    }
    if (tensors_.empty()) throw bad_input("a custom op needs tensors: declare them with .input() and .output()");
    if (const Clause* rows = domain.take(Verb::kSet, "independent_rows"))
      independent_rows_.emplace(rows->words, names_);
    require_independent_rows();
    empty_cases_ = std::vector<std::atomic<int64_t>>(tensors_.size());
    if (const Clause* work = domain.take(Verb::kSet, "work")) work_.emplace(work->words, names_);
    for (const Clause* scalar : domain.take_all(Verb::kScalar)) {
      Domain::Words words;
      for (const double number : scalar->numbers) words.push_back(fmt::to_string(number));
      names_.push_back(scalar->name);
      scalars_.emplace_back(domain.word(scalar->name, words, words, words), scalar->numbers);
    }
    if (const Clause* reference = domain.take(Verb::kReference, "reference")) reference_ = reference->hook;
    if (!reference_) domain.leaves_out("whether the outputs' values are right (.reference)");
    if (!independent_rows_) domain.leaves_out("whether rows leak into each other (.independent_rows)");
    Domain::Words families{"integers", "reals", "sparse", "large", "small"};
    if (independent_rows_) families.emplace_back("hostile");
    family_ = family_parameter(domain, families);
  }

  bool lay_out(Case& values, Layout& layout) const override {
    layout.scalars = scalars(values);
    double products = 1;
    for (size_t i = 0; i < sizes_.size(); ++i) {
      if (layout.scalars[i].second < 1) return false;
      if (!sizes_[i].derive) products *= layout.scalars[i].second;
    }
    layout.products = static_cast<uint64_t>(std::min(work_ ? work_->of(layout.scalars) : products, 0x1p62));
    double elements = 0;
    for (const CustomTensor& tensor : tensors_) {
      if (!tensor.lay_out(values, static_cast<DType>(values[dtype_]), independent_rows_, layout)) return false;
      TensorSpec& spec = layout.tensors.back();
      spec.has_reference = reference_.has_value();
      elements += static_cast<double>(spec.rows * spec.columns);
    }
    return !reference_ || elements <= kMostElements;
  }

  void generate(const Case& values, Source source, Images images) const override {
    const Scalars own = scalars(values);
    for (size_t i = 0; i < tensors_.size(); ++i)
      tensors_[i].generate(static_cast<CustomFamily>(values[family_]), source.fork(i), own, images[i]);
  }

  [[nodiscard]] std::optional<Mismatch> judge(const Case& values, Source /*source*/, Images images,
                                              const Contracts& contracts) const override {
    if (!reference_) return std::nullopt;
    images = images.first(tensors_.size());
    Arithmetic arithmetic(static_cast<DType>(values[dtype_]), contracts);
    const std::vector<Reals> arrays = evaluate_each_way(values, images, arithmetic);
    const bool hostile = static_cast<CustomFamily>(values[family_]) == CustomFamily::kHostile;
    Bounds bounds(contracts);
    bounds.excuses_unbounded = true;
    for (size_t i = 0; i < images.size(); ++i) {
      const TensorSpec& spec = images[i].spec;
      if (!spec.is_judged()) continue;
      if (!std::ranges::all_of(arrays[i], is_undefined)) empty_cases_[i] = INT64_MIN;
      if (++empty_cases_[i] >= kMostEmptyCases)
        throw cannot_check(fmt::format(
            "the reference bounds no element of {}: it gives NaN, or divides by what may be zero", spec.name));
      for (int64_t row = 0; row < spec.rows; row += hostile && spec.isolated ? 2 : 1) {
        bounds.set(std::span(arrays[i]).subspan(row * spec.columns, spec.columns));
        if (outputs != nullptr) {
          outputs->elements += spec.columns;
          outputs->unjudged += bounds.low.isNaN().count();
        }
        if (auto mismatch = bounds.check(images[i], row)) return mismatch;
      }
    }
    return std::nullopt;
  }

 private:
  struct Size {
    size_t parameter;
    std::optional<link::Hook> derive;
  };

  void require_independent_rows() const {
    const auto has = [&](Role role) {
      return std::ranges::any_of(tensors_, [&](const CustomTensor& tensor) {
        return tensor.is_isolated(independent_rows_) && (tensor.role() == role || tensor.role() == Role::kUpdated);
      });
    };
    if (!independent_rows_ || (has(Role::kInput) && has(Role::kOutput))) return;
    throw bad_input(
        R"(.independent_rows() needs an input and an output with just that many rows; for the shape {"b", "h", "d"} those are "b*h")");
  }

  /// The sizes come first, in the order of their clauses. Stops after one that is below 1.
  [[nodiscard]] Scalars scalars(const Case& values) const {
    Scalars all;
    for (const Size& size : sizes_) {
      const int64_t value = size.derive ? (*size.derive)(HostCall(space_, values, all)) : values[size.parameter];
      all.emplace_back(names_[all.size()], value);
      if (value < 1) return all;
    }
    for (const auto& [parameter, choices] : scalars_)
      all.emplace_back(names_[all.size()], static_cast<float>(choices[values[parameter]]));
    return all;
  }

  /// A kernel answers each undecided comparison for itself, so what the answers change is added up.
  [[nodiscard]] std::vector<Reals> evaluate_each_way(const Case& values, Images images, Arithmetic& arithmetic) const {
    std::vector<Reals> arrays = evaluate(values, images);
    const int64_t groups = std::min<int64_t>(arithmetic.undecided, Arithmetic::kGroups);
    if (groups == 0) return arrays;
    const bool several = arithmetic.undecided > groups;
    const std::vector<Reals> base = arrays;
    // The last turn has every answer true, for conditions of several comparisons.
    for (int64_t turn = 0; turn <= groups; ++turn) {
      arithmetic.leanings = turn < groups ? 1U << turn : ~0U;
      arithmetic.undecided = 0;
      const std::vector<Reals> other = evaluate(values, images);
      for (size_t i = 0; i < arrays.size(); ++i) {
        for (size_t at = 0; images[i].spec.is_judged() && at < arrays[i].size(); ++at) {
          Real& total = arrays[i][at];
          total = turn < groups ? add_deviation(total, base[i][at], other[i][at], several) : hull(total, other[i][at]);
        }
      }
    }
    return arrays;
  }

  [[nodiscard]] std::vector<Reals> evaluate(const Case& values, Images images) const {
    const Scalars own = scalars(values);
    HostCall call(space_, values, own);
    call.images = images;
    for (const Image& image : images) {
      Reals& array = call.arrays.emplace_back(image.spec.rows * image.spec.columns);
      for (int64_t row = 0; image.spec.is_generated() && row < image.spec.rows; ++row)
        read_reals(image, row, &array[row * image.spec.columns]);
    }
    try {
      (*reference_)(call);
    } catch (const Error& error) {
      throw Error(error.status, fmt::format("at {}, {}", space_.summarize(values), error.what()));
    } catch (const std::exception& exception) {
      throw bad_input(fmt::format("at {}, the reference threw: {}", space_.summarize(values), exception.what()));
    }
    return std::move(call.arrays);
  }

  const Space& space_;
  size_t dtype_;
  size_t family_ = 0;
  std::vector<std::string> names_;  // Of the sizes, and then of the scalars.
  std::vector<Size> sizes_;
  std::vector<std::pair<size_t, std::vector<double>>> scalars_;
  std::vector<CustomTensor> tensors_;
  std::optional<Extent> independent_rows_;
  std::optional<Extent> work_;
  std::optional<link::Hook> reference_;
  mutable std::vector<std::atomic<int64_t>> empty_cases_;  // For each tensor. Far below zero once it has had bounds.
};

const OpRegistration kRegistration("Custom", construct<CustomOp>);

}  // namespace

void link::fail_lookup(const char* kind, const char* name) {
  throw bad_input(fmt::format("the target asks for the {} '{}', which it does not declare", kind, name));
}

void link::fail_assertion(const char* condition) {
  throw bad_input(fmt::format("a shape or an index in the reference does not fit; Eigen asserts {}", condition));
}

}  // namespace wavefuzz
