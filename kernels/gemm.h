// A tiled GEMM on matrix instructions. With split-K, workgroups leave partial sums in the workspace and a second kernel
// adds them up.
#pragma once

#include "common/gemm_tile.h"

namespace kernels::gemm {

using wavefuzz::Gemm;

struct Pieces : TilePieces {
  using Elements = Types<__half, Bf16, float, int8_t, Fp8<DType::kFp8E4M3>, Fp8<DType::kFp8E4M3Fnuz>>;
};
/// The twins' faults do not depend on the type, and each type takes seconds to compile.
struct HalfPieces : TilePieces {
  using Elements = Types<__half>;
};

using TileShapes = Shapes<Shape<16, 16, 32>, Shape<32, 64, 64>, Shape<64, 32, 32>, Shape<128, 128, 64>>;

struct Output {
  wavefuzz::Tensor c;
  const void* bias;
  float alpha;
  float beta;
};

template <class Out, class Sum>
__device__ inline void store(const Output& output, int64_t at, int column, Sum sum) {
  Out* c = static_cast<Out*>(output.c.pointer) + at;
  float value = output.alpha * static_cast<float>(sum);
  if (output.beta != 0) value += output.beta * widen(*c);
  if (output.bias != nullptr) value += widen(static_cast<const Out*>(output.bias)[column]);
  *c = narrow<Out>(value);
}

template <class T>
__device__ __noinline__ void finish(const Output& output, int batch, int row, int column, Accumulator<T> sum) {
  const int64_t at = batch * output.c.batch_stride + row * output.c.row_stride + column;
  if constexpr (std::is_same_v<T, int8_t>) {
    static_cast<int*>(output.c.pointer)[at] = sum;
  } else if constexpr (sizeof(T) == 2) {
    output.c.dtype == DType::kF32 ? store<float>(output, at, column, sum) : store<T>(output, at, column, sum);
  } else {
    store<float>(output, at, column, sum);
  }
}

template <class T>
struct Arguments {
  Panel<T> a, b;
  int64_t a_batch_stride, b_batch_stride;
  Output output;
  Accumulator<T>* partials;
  int k, batches, splits, group, chiplets;
};

template <class T, class S, class P>
__global__ void __launch_bounds__(S::kThreads) multiply(Arguments<T> args) {
  __shared__ typename Tile<T, S, P>::Shared shared;
  const int m = args.a.count;
  const int n = args.b.count;
  const int rows = divide_up(m, S::kRows);
  const int columns = divide_up(n, S::kColumns);
  const int length = divide_up(args.k, args.splits * S::kDepth) * S::kDepth;
  for (int job = blockIdx.x; job < rows * columns * args.splits * args.batches; job += gridDim.x) {
    const int part = job / (rows * columns);
    const int batch = part / args.splits;
    const int split = part % args.splits;
    Tile<T, S, P> tile(grouped_position(P::remap_for_chiplets(job % (rows * columns), rows * columns, args.chiplets),
                                        rows, columns, args.group));
    Panel<T> a = args.a;
    Panel<T> b = args.b;
    a.data += batch * args.a_batch_stride;
    b.data += batch * args.b_batch_stride;
    tile.accumulate(shared, a, b, split * length, args.splits == 1 ? args.k : P::split_end(split, length, args.k),
                    args.k % S::kDepth == 0);
    tile.for_each_element(m, n, [&](int row, int column, Accumulator<T> sum) {
      if (args.splits == 1) return finish<T>(args.output, batch, row, column, sum);
      args.partials[(int64_t{part} * m + row) * n + column] = sum;
    });
  }
}

template <class T>
__global__ void add_partials(Arguments<T> args) {
  const int n = args.b.count;
  const int64_t size = int64_t{args.a.count} * n;
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= size) return;
  Accumulator<T> sum = 0;
  for (int split = 0; split < args.splits; ++split)
    sum += args.partials[(blockIdx.y * args.splits + split) * size + index];
  finish<T>(args.output, blockIdx.y, index / n, index % n, sum);
}

template <class P>
void launch(const Gemm& op) {
  P::Elements::dispatch(op.a.dtype, [&](auto element) {
    using T = decltype(element);
    const Arguments<T> args{rows_of<T>(op.a),
                            columns_of<T>(op.b),
                            op.a.batch_stride,
                            op.b.batch_stride,
                            {op.c, op.bias.pointer, op.alpha, op.beta},
                            op.workspace.data<Accumulator<T>>(),
                            op.k,
                            op.batch,
                            op.knob("split_k"),
                            op.knob("group_m"),
                            op.knob("chiplets")};
    TileShapes::dispatch(op, [&](auto shape) {
      using S = decltype(shape);
      const int jobs = divide_up(op.m, S::kRows) * divide_up(op.n, S::kColumns) * args.splits * op.batch;
      multiply<T, S, P>
          <<<op.knob("persistent") != 0 ? min(jobs, op.compute_units) : jobs, S::kThreads, 0, op.stream>>>(args);
    });
    if (args.splits > 1) add_partials<<<dim3((int64_t{op.m} * op.n + 255) / 256, op.batch), 256, 0, op.stream>>>(args);
  });
}

inline wavefuzz::Target<Gemm> domain(wavefuzz::Target<Gemm> target) {
  return target.dtypes({"f16"})
      .out_dtypes({"natural", "f32"})
      .range("m", 1, 16384)
      .range("n", 1, 16384)
      .range("k", 1, 16384)
      .range("compute_units", 1, 304)
      .a_layouts({"row", "column"})
      .b_layouts({"row", "column"})
      .strided()
      .misaligned()
      .alpha_beta()
      .bias()
      .batched()
      .knob("block_m", {16, 32, 64, 128})
      .knob("block_n", {16, 32, 64, 128})
      .knob("block_k", {32, 64})
      .where(TileShapes::has_chosen<Gemm>)
      .tile("block_m", "block_n")
      .knob("split_k", {1, 2, 3, 4})
      .knob("group_m", {1, 2, 6, 8})
      .knob("persistent", {0, 1})
      .knob("chiplets", {1, 2, 8})
      .workspace([](const Gemm& op) {
        return op.knob("split_k") == 1 ? 0 : int64_t{4} * op.m * op.n * op.batch * op.knob("split_k");
      })
      .deterministic();
}

}  // namespace kernels::gemm
