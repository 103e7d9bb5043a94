// Targets, as the library that holds them declares them while it is loaded.
#pragma once

#include <deque>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "fuzz/case/domain.h"

namespace wavefuzz {

struct Declared final : link::Declarer {
  std::string name;
  std::string op;
  std::vector<Clause> clauses;
  std::multimap<link::Occasion, link::Hook> hooks;

  void say(link::Verb verb, const char* subject, std::initializer_list<double> numbers,
           std::initializer_list<const char*> words) override {
    clauses.push_back({verb, subject, numbers, {words.begin(), words.end()}});
  }
  void attach(link::Occasion occasion, link::Hook hook) override { hooks.emplace(occasion, hook); }
  void define(link::Verb verb, const char* subject, link::Hook hook) override {
    clauses.push_back({verb, subject, {}, {}, hook});
  }

  [[nodiscard]] const link::Hook* hook(link::Occasion occasion) const {
    const auto found = hooks.find(occasion);
    return found != hooks.end() ? &found->second : nullptr;
  }
};

/// Thrown by a launch hook that can say more about its failure than a plain exception does.
struct LauncherFailure : std::exception {
  explicit LauncherFailure(Symptom own) : symptom(std::move(own)) {}
  Symptom symptom;
};

struct Library {
  void* handle = nullptr;
  std::deque<Declared> targets;

  /// Throws bad input if there is none of that name.
  [[nodiscard]] const Declared& target(const std::string& name) const;
};

/// Its targets are added to those of earlier ones. Throws bad input.
const Library& load_library(const std::string& path);

}  // namespace wavefuzz
