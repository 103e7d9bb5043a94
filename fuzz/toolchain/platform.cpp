#include "fuzz/toolchain/platform.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/sim/architecture.h"
#include "reports/status.h"

namespace wavefuzz {

const char* Platform::family() const { return std::array{"sim", "hip", "cuda"}[static_cast<size_t>(kind)]; }

Platform Platform::parse(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  if (name == "sim") name = kDefaultDevice;
  const size_t colon = name.find(':');
  const std::string architecture = colon != std::string::npos ? name.substr(colon + 1) : "";
  for (const auto& [kind, prefix] : {std::pair(Kind::kSim, "gfx"), {Kind::kHip, "gfx"}, {Kind::kCuda, "sm_"}}) {
    Platform platform{kind, architecture};
    const bool known = kind == Kind::kSim ? sim::find_architecture(architecture) != nullptr
                                          : colon == std::string::npos || architecture.starts_with(prefix);
    if (name.substr(0, colon) == platform.family() && known) return platform;
  }
  std::string simulated;
  for (const sim::Architecture& known : sim::kArchitectures) simulated += fmt::format("sim:{}, ", known.name);
  throw bad_input(fmt::format("there is no device '{}'; the choices are {}hip and cuda", name, simulated));
}

}  // namespace wavefuzz
