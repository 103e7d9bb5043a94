// Declaring a target and its domain. docs/targets.md describes each clause.
#pragma once

#include <type_traits>

#include "wavefuzz/link.h"

namespace wavefuzz {

template <class Op>
class Target {
  using Words = std::initializer_list<const char*>;
  using Numbers = std::initializer_list<double>;
  using Verb = link::Verb;
  using Occasion = link::Occasion;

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

  template <class Result>
  Target attach(Occasion occasion, Result (*function)(const Op&)) {
    const auto adapter = [](void (*erased)(), const link::Call& call) -> int64_t {
      const auto typed = reinterpret_cast<Result (*)(const Op&)>(erased);
      if constexpr (std::is_void_v<Result>) {
        typed(Op(call));
        return 0;
      } else {
        return typed(Op(call));
      }
    };
    declarer_->attach(occasion, {reinterpret_cast<void (*)()>(function), adapter});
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
