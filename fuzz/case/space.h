// The parameters of a target's cases, and the values that each may take.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/finding.h"

namespace wavefuzz {

inline constexpr size_t kMostParameters = 64;

/// One value for each parameter of a space.
using Case = std::vector<int64_t>;

struct Parameter {
  enum class Kind : uint8_t {
    kSize,     ///< From `low` to `high`.
    kPadding,  ///< The same, but usually 0.
    kSeed,     ///< The same, but its magnitude means nothing.
    kChoice,   ///< One of `values`, the simplest first.
  };
  enum class Owner : uint8_t { kOp, kKnob, kDevice };

  std::string name;
  Kind kind = Kind::kSize;
  Owner owner = Owner::kOp;
  int64_t low = 0;
  int64_t high = 0;
  int64_t multiple = 1;
  std::vector<int64_t> values;
  /// If there are any, each value stands for the word at that index.
  std::vector<std::string> words;

  [[nodiscard]] bool contains(int64_t value) const;
  [[nodiscard]] bool fixed() const { return kind == Kind::kChoice ? values.size() == 1 : low == high; }
  [[nodiscard]] int64_t simplest() const { return kind == Kind::kChoice ? values[0] : low; }
  /// The nearest value in range that is no greater, or else the lowest. Not for a choice.
  [[nodiscard]] int64_t clamp(int64_t value) const;
  void pin(int64_t value);

  [[nodiscard]] Value show(int64_t value) const;
  [[nodiscard]] std::string text(int64_t value) const { return to_text(show(value)); }
  /// Ignores letter case. The value need not be one that the parameter contains.
  [[nodiscard]] std::optional<int64_t> parse(std::string_view text) const;
  /// "1 to 8192", or "f16, bf16".
  [[nodiscard]] std::string describe() const;
};

struct Space {
  std::vector<Parameter> parameters;

  [[nodiscard]] size_t size() const { return parameters.size(); }
  const Parameter& operator[](size_t index) const { return parameters[index]; }
  [[nodiscard]] std::optional<size_t> find(std::string_view name) const;
  /// The first parameter whose value it does not contain.
  [[nodiscard]] std::optional<size_t> outsider(const Case& values) const;
  [[nodiscard]] Case simplest() const;
  [[nodiscard]] std::string names() const;

  /// Applies "NAME=VALUE". Throws bad input.
  void pin(std::string_view setting);

  /// Leaves out padding that is 0.
  [[nodiscard]] Params show(const Case& values) const;
  /// "m=2 n=1 dtype=f16": leaves out what a reader would assume.
  [[nodiscard]] std::string summarize(const Case& values) const;
};

}  // namespace wavefuzz
