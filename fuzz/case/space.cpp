#include "fuzz/case/space.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "reports/status.h"

namespace wavefuzz {
namespace {

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

bool Parameter::contains(int64_t value) const {
  if (kind == Kind::kChoice) return std::ranges::find(values, value) != values.end();
  return value >= low && value <= high && (multiple == 1 || value % multiple == 0);
}

int64_t Parameter::clamp(int64_t value) const { return std::clamp(value, low, high) / multiple * multiple; }

void Parameter::pin(int64_t value) {
  low = high = value;
  if (kind == Kind::kChoice) values = {value};
}

Value Parameter::show(int64_t value) const { return words.empty() ? Value(value) : Value(words.at(value)); }

std::optional<int64_t> Parameter::parse(std::string_view text) const {
  if (!words.empty()) {
    const auto number = parse_number<double>(text);
    const auto word = std::ranges::find_if(words, [&](const std::string& known) {
      return same_word(known, text) || (number && number == parse_number<double>(known));
    });
    return word != words.end() ? std::optional(word - words.begin()) : std::nullopt;
  }
  return parse_number<int64_t>(text);
}

std::string Parameter::describe() const {
  if (fixed()) return "only " + text(simplest());
  if (kind != Kind::kChoice)
    return fmt::format("{} to {}{}", low, high, multiple > 1 ? fmt::format(" in multiples of {}", multiple) : "");
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [&](int64_t value) { return text(value); });
  return fmt::to_string(fmt::join(texts, ", "));
}

std::optional<size_t> Space::find(std::string_view name) const {
  const auto found = std::ranges::find_if(parameters, [&](const Parameter& p) { return same_word(p.name, name); });
  return found != parameters.end() ? std::optional<size_t>(found - parameters.begin()) : std::nullopt;
}

std::optional<size_t> Space::outsider(const Case& values) const {
  for (size_t i = 0; i < size(); ++i) {
    if (!parameters[i].contains(values[i])) return i;
  }
  return std::nullopt;
}

Case Space::simplest() const {
  Case values(size());
  std::ranges::transform(parameters, values.begin(), &Parameter::simplest);
  return values;
}

std::string Space::names() const {
  std::vector<std::string_view> all(size());
  std::ranges::transform(parameters, all.begin(), &Parameter::name);
  return fmt::to_string(fmt::join(all, ", "));
}

void Space::pin(std::string_view setting) {
  const size_t equals = setting.find('=');
  if (equals == std::string_view::npos) throw bad_input(fmt::format("--set takes NAME=VALUE, not '{}'", setting));
  const std::string_view name = setting.substr(0, equals);
  const auto index = find(name);
  if (!index) throw bad_input(fmt::format("there is no parameter or knob '{}'; the choices are {}", name, names()));
  Parameter& parameter = parameters[*index];
  const auto value = parameter.parse(setting.substr(equals + 1));
  if (!value || !parameter.contains(*value)) {
    throw bad_input(fmt::format("{} is outside the target's domain, where {} is {}", setting, parameter.name,
                                parameter.describe()));
  }
  parameter.pin(*value);
}

Params Space::show(const Case& values) const {
  Params params;
  for (size_t i = 0; i < size(); ++i) {
    if (parameters[i].kind != Parameter::Kind::kPadding || values[i] != 0)
      params.emplace_back(parameters[i].name, parameters[i].show(values[i]));
  }
  return params;
}

std::string Space::summarize(const Case& values) const {
  std::vector<std::string> settings;
  for (size_t i = 0; i < size(); ++i) {
    const Parameter& parameter = parameters[i];
    const bool shape =
        parameter.kind == Parameter::Kind::kSize && parameter.owner == Parameter::Owner::kOp && parameter.high > 1;
    const bool telling =
        shape || parameter.owner == Parameter::Owner::kKnob || parameter.name == "dtype" || parameter.name == "world";
    if (telling || values[i] != parameter.simplest())
      settings.push_back(parameter.name + "=" + parameter.text(values[i]));
  }
  return fmt::to_string(fmt::join(settings, " "));
}

}  // namespace wavefuzz
