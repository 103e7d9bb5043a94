// Declaring a target and its domain. docs/targets.md describes each clause.
#pragma once

#include <limits>
#include <type_traits>

#include "wavefuzz/link.h"

namespace wavefuzz {

struct Reference;

/// What a custom op's tensor holds, where that is not any value of the case's `dtype`.
struct Contents {
  const char* type = "";
  double low = std::numeric_limits<double>::quiet_NaN();
  double high = std::numeric_limits<double>::quiet_NaN();
};

template <class Op>
class Target {
  using Words = std::initializer_list<const char*>;
  using Numbers = std::initializer_list<double>;
  using Verb = link::Verb;
  using Occasion = link::Occasion;
  using Use = link::Use;

 public:
  Target(const char* name, void (*launch)(const Op&)) : declarer_(&link::declare(name, Op::kName)) {
    attach(Occasion::kLaunch, launch);
  }

  // Sizes and knobs.
  Target range(const char* name, int64_t low, int64_t high) {
    return say(Verb::kRange, name, {static_cast<double>(low), static_cast<double>(high)});
  }
  Target multiple(const char* name, int of) { return say(Verb::kMultiple, name, {static_cast<double>(of)}); }
  Target values(const char* name, Numbers values) { return say(Verb::kChoose, name, values); }
  Target knob(const char* name, Numbers values) { return say(Verb::kKnob, name, values); }
  Target knob_range(const char* name, int low, int high) {
    return say(Verb::kKnobRange, name, {static_cast<double>(low), static_cast<double>(high)});
  }
  /// `admits` sees sizes, types, strides and knobs, but no memory.
  Target where(bool (*admits)(const Op&)) { return attach(Occasion::kWhere, admits); }

  // Tensors.
  Target dtypes(Words names) { return say(Verb::kChoose, "dtype", {}, names); }
  Target out_dtypes(Words names) { return say(Verb::kChoose, "out_dtype", {}, names); }
  Target a_layouts(Words names) { return say(Verb::kChoose, "a_layout", {}, names); }
  Target b_layouts(Words names) { return say(Verb::kChoose, "b_layout", {}, names); }
  Target index_dtypes(Words names) { return say(Verb::kChoose, "index_dtype", {}, names); }
  Target table_dtypes(Words names) { return say(Verb::kChoose, "table_dtype", {}, names); }
  Target families(Words names) { return say(Verb::kChoose, "family", {}, names); }
  Target strided() { return say(Verb::kAllow, "strided"); }
  Target misaligned() { return say(Verb::kAllow, "misaligned"); }

  // More than the plain op.
  Target residual() { return say(Verb::kAllow, "residual"); }
  Target quantized(Words names) { return say(Verb::kChoose, "quant", {}, names); }
  Target groups(Numbers sizes) { return say(Verb::kChoose, "group", sizes); }
  Target scales(Words names) { return say(Verb::kChoose, "scale", {}, names); }
  Target alpha_beta() { return say(Verb::kAllow, "alpha_beta"); }
  Target bias() { return say(Verb::kAllow, "bias"); }
  Target batched() { return say(Verb::kAllow, "batched"); }
  Target uneven() { return say(Verb::kAllow, "uneven"); }
  Target statistics() { return say(Verb::kAllow, "statistics"); }
  Target interleaved() { return say(Verb::kAllow, "interleaved"); }
  Target partial() { return say(Verb::kAllow, "partial"); }
  Target in_place() { return say(Verb::kAllow, "in_place"); }
  Target sorted() { return say(Verb::kAllow, "sorted"); }
  Target causal() { return say(Verb::kAllow, "causal"); }
  Target grouped() { return say(Verb::kAllow, "grouped"); }
  Target cross() { return say(Verb::kAllow, "cross"); }

  // A custom op. A shape lists products of sizes and numbers, such as {"m", "2*n"}.
  Target size(const char* name, int low, int high) {
    return say(Verb::kSize, name, {static_cast<double>(low), static_cast<double>(high)});
  }
  /// `derive` sees the sizes declared before it, and the knobs.
  Target size(const char* name, int (*derive)(const Op&)) { return define(Verb::kSize, name, derive); }
  Target scalar(const char* name, Numbers values) { return say(Verb::kScalar, name, values); }
  Target input(const char* name, Words shape, Contents contents = {}) {
    return tensor(Use::kInput, name, shape, contents);
  }
  Target output(const char* name, Words shape, Contents contents = {}) {
    return tensor(Use::kOutput, name, shape, contents);
  }
  Target updated(const char* name, Words shape, Contents contents = {}) {
    return tensor(Use::kUpdated, name, shape, contents);
  }
  Target scratch(const char* name, Words shape, Contents contents = {}) {
    return tensor(Use::kScratch, name, shape, contents);
  }
  Target indices(const char* name, Words shape, const char* below, Contents contents = {}) {
    return tensor(Use::kIndices, name, shape, contents, below);
  }
  Target distinct_indices(const char* name, Words shape, const char* below, Contents contents = {}) {
    return tensor(Use::kDistinctIndices, name, shape, contents, below);
  }
  Target offsets(const char* name, Words shape, const char* total, Contents contents = {}) {
    return tensor(Use::kOffsets, name, shape, contents, total);
  }
  Target independent_rows(const char* rows) { return say(Verb::kSet, "independent_rows", {}, {rows}); }
  Target work(const char* products) { return say(Verb::kSet, "work", {}, {products}); }
  /// Needs <wavefuzz/reference.h>.
  Target reference(void (*compute)(const Reference&)) { return define(Verb::kReference, "reference", compute); }

  // Precision.
  Target contracts(Words names) { return say(Verb::kSet, "contracts", {}, names); }
  Target amax_floor(double floor) { return say(Verb::kSet, "amax_floor", {floor}); }
  Target quant_max(double largest) { return say(Verb::kSet, "quant_max", {largest}); }
  Target tolerance(double relative, double absolute) { return say(Verb::kSet, "tolerance", {relative, absolute}); }
  Target deterministic() { return say(Verb::kAllow, "deterministic"); }

  // What the kernel needs around it.
  Target workspace(int64_t (*bytes)(const Op&)) { return attach(Occasion::kWorkspace, bytes); }
  Target persistent_workspace(int64_t (*bytes)(const Op&)) { return attach(Occasion::kPersistentWorkspace, bytes); }
  Target set_up(void (*prepare)(const Op&)) { return attach(Occasion::kSetUp, prepare); }
  Target straddle_rules(Words names) { return say(Verb::kChoose, "straddle", {}, names); }
  /// Names the knobs that hold the output tile's shape, so that findings can speak of tiles.
  Target tile(const char* rows_knob, const char* columns_knob) {
    return say(Verb::kSet, "tile", {}, {rows_knob, columns_knob});
  }

  /// Adds the clauses that several targets share.
  Target with(Target (*clauses)(Target)) { return clauses(*this); }

 private:
  Target say(Verb verb, const char* name, Numbers numbers = {}, Words words = {}) {
    declarer_->say(verb, name, numbers, words);
    return *this;
  }

  Target tensor(Use use, const char* name, Words shape, Contents contents, const char* bound = "1") {
    say(Verb::kTensor, name, {static_cast<double>(use), contents.low, contents.high}, {contents.type, bound});
    return say(Verb::kShape, name, {}, shape);
  }

  template <class Result, class View>
  static link::Hook hook(Result (*function)(const View&)) {
    const auto adapter = [](void (*erased)(), const link::Call& call) -> int64_t {
      const auto typed = reinterpret_cast<Result (*)(const View&)>(erased);
      if constexpr (std::is_void_v<Result>) {
        typed(View(call));
        return 0;
      } else {
        return typed(View(call));
      }
    };
    return {reinterpret_cast<void (*)()>(function), adapter};
  }

  template <class Function>
  Target attach(Occasion occasion, Function function) {
    declarer_->attach(occasion, hook(function));
    return *this;
  }

  template <class Function>
  Target define(Verb verb, const char* name, Function function) {
    declarer_->define(verb, name, hook(function));
    return *this;
  }

  link::Declarer* declarer_;
};

template <class Op>
Target<Op> declare_target(const char* name, void (*launch)(const Op&)) {
  return {name, launch};
}

}  // namespace wavefuzz

/// Declares the target `name`, whose launcher is the second argument: a function that takes one of the ops.
#define WAVEFUZZ_TARGET(name, ...) \
  [[maybe_unused]] static const auto wavefuzz_target_##name = ::wavefuzz::declare_target(#name, __VA_ARGS__)
