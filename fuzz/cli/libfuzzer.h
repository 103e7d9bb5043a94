#pragma once

#include "fuzz/driver/catalog.h"

namespace wavefuzz {

/// Writes a plain libFuzzer program for the target, which runs where neither wavefuzz nor ROCm is installed.
void write_libfuzzer(const TargetSpec& spec, const Platform& platform, const std::filesystem::path& program);

}  // namespace wavefuzz
