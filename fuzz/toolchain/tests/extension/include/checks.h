// The kind of header that a PyTorch extension has: host and device code, side by side.
#pragma once

#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

#define CHECK_INPUT(x) TORCH_CHECK((x).is_cuda() && (x).is_contiguous(), #x " must be a contiguous CUDA tensor")

inline void check_matrix(const torch::Tensor& tensor) { TORCH_CHECK(tensor.dim() == 2, "not a matrix: }"); }

struct Shape {
  Shape(int all_rows, int all_columns) : rows(all_rows), columns(all_columns) {}
  explicit Shape(const at::Tensor& tensor) : rows(tensor.size(0)), columns(tensor.size(1)) {}
  int rows;
  int columns;
};

template <class T>
struct Limits {
  static constexpr bool kSaturates = false;
};
template <>
struct Limits<c10::Float8_e4m3fn> {
  static constexpr bool kSaturates = true;
};
