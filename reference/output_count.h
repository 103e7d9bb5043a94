#pragma once

#include <atomic>
#include <cstdint>

namespace wavefuzz {

/// Counts the output elements that a target's own reference has computed.
struct OutputCount {
  std::atomic<uint64_t> elements;
  std::atomic<uint64_t> unjudged;  ///< Those that it gave no bounds.
};

}  // namespace wavefuzz
