#pragma once

#include <filesystem>
#include <span>

#include "fuzz/toolchain/platform.h"
#include "fuzz/toolchain/process.h"

namespace wavefuzz {

enum class Coverage : uint8_t { kNone, kHostCode };

/// A library that a worker for `platform` can load, from the cache if nothing has changed. A compile error is thrown as
/// bad input, with the compiler's message.
std::filesystem::path compile(std::span<const std::filesystem::path> files, const Platform& platform,
                              const Arguments& flags, Coverage coverage);

/// Where a source runs if the user does not say. Code that includes CUDA's runtime header counts on waves of 32.
Platform default_platform(const std::filesystem::path& file, const Arguments& flags);

}  // namespace wavefuzz
