// HIP's runtime API in terms of CUDA's, for `--device cuda`.
#pragma once

#include <cuda_runtime_api.h>
#include <wavefuzz_hip_names.h>

#ifndef __HIP_PLATFORM_NVIDIA__
#define __HIP_PLATFORM_NVIDIA__
#endif
