// What a worker leaves in the folder that `Run::capture` names.
#pragma once

namespace wavefuzz {

/// Heat maps of the outputs, if the kernel got to its end.
inline constexpr const char* kCapturedMaps = "outputs.state";
/// Where this folder is there, the worker fills it and describes it in `kCapturedCase`, as docs/corpus.md says.
inline constexpr const char* kCapturedTensors = "tensors";
inline constexpr const char* kCapturedCase = "case.json";

}  // namespace wavefuzz
