// Fuzzing with an eye on coverage, and the folder in which that outlives a run.
//
// A target's folder holds files named OWNER.HASH.cases, with a case on each line. A run reads them all, and then
// replaces the ones that it owns by a file of the cases that still add coverage. It removes only files that it has
// read, so any number of runs can share a folder, and copying files merges two.
#pragma once

#include <set>

#include "fuzz/driver/catalog.h"
#include "fuzz/driver/fuzz.h"

namespace wavefuzz {

inline constexpr const char* kCasesExtension = ".cases";

/// Cases by their parameters' names, so that they survive changes to the domain.
struct KeptCases {
  std::string owner;
  std::set<std::string> lines;
  std::set<std::string> replaces;  ///< The names of files.

  /// These throw bad input.
  void load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder);

  /// What the space lacks is left at its simplest.
  [[nodiscard]] std::vector<Case> in(const Space& space) const;
  void assign(std::span<const Case> cases, const Space& space);
};

/// Tells one build of a target from the others, wherever the project lies. `variant` counts sets of flags.
std::string build_name(const TargetSpec& spec, const Setup& setup, int variant = 0);

/// As `fuzz_target`, and gives the result its coverage, and a timeline that goes on from `timeline`.
Result explore(const Setup& setup, const Budget& budget, const std::filesystem::path& corpus, const Progress& progress,
               Carried& carried, std::vector<Milestone> timeline = {});

void add_reach(std::span<const FileCoverage> coverage, sim::LineReach& reach);

}  // namespace wavefuzz
