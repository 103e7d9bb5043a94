// Each rank computes its columns of C and sends them to every peer, with one workgroup for each compute unit. Fused,
// all workgroups do both. Specialised, the first `gemm_sms` only compute, and the rest send each tile once it is
// flagged.
#pragma once

#include "common/gemm_tile.h"
#include "common/ranks.h"

namespace kernels::gemm_all_scatter {

using wavefuzz::GemmAllScatter;

/// The parts that a faulty twin swaps.
struct Pieces : TilePieces {
  /// Whether the computing workgroups must send their tiles themselves, because no others exist.
  static bool sends_own_tiles(bool specialised, int gemm_sms, int workgroups) {
    return !specialised || gemm_sms == workgroups;
  }
};

using TileShapes = Shapes<Shape<16, 16, 32>, Shape<32, 64, 64>, Shape<128, 128, 64>>;

template <class T>
struct Arguments {
  Panel<T> a, b;
  Peers<T> c;
  int64_t c_stride;
  int* tile_flags;
  int k, first_column, rank, world, group, computing, sending;
};

/// Copies a tile from this rank's C to every other's.
template <class S, class T>
__device__ inline void send(const Arguments<T>& args, TilePosition tile) {
  const int rows = min(S::kRows, args.a.count - tile.row * S::kRows);
#pragma unroll 1
  for (int index = threadIdx.x; index < rows * S::kColumns; index += S::kThreads) {
    const int column = tile.column * S::kColumns + index % S::kColumns;
    if (column >= args.b.count) continue;
    const int64_t at = (tile.row * S::kRows + index / S::kColumns) * args.c_stride + args.first_column + column;
    const T value = args.c.at[args.rank][at];
#pragma unroll 1
    for (int step = 1; step < args.world; ++step) args.c.at[(args.rank + step) % args.world][at] = value;
  }
}

template <class T, class S, class P>
__global__ void __launch_bounds__(S::kThreads) kernel(const Arguments<T> args, bool sends_own_tiles) {
  __shared__ typename Tile<T, S, P>::Shared shared;
  const int rows = divide_up(args.a.count, S::kRows);
  const int columns = divide_up(args.b.count, S::kColumns);
  const int own = blockIdx.x;
  if (own >= args.computing) {
    for (int index = own - args.computing; index < rows * columns; index += args.sending) {
      wait_for_flag(args.tile_flags + index, 1);
      send<S>(args, grouped_position(index, rows, columns, args.group));
    }
    return;
  }
  for (int index = own; index < rows * columns; index += args.computing) {
    const TilePosition position = grouped_position(index, rows, columns, args.group);
    Tile<T, S, P> tile(position);
    tile.accumulate(shared, args.a, args.b, 0, args.k, args.k % S::kDepth == 0);
    tile.for_each_element(args.a.count, args.b.count, [&](int row, int column, float sum) {
      args.c.at[args.rank][row * args.c_stride + args.first_column + column] = narrow<T>(sum);
    });
    if (sends_own_tiles) {
      __syncthreads();
      send<S>(args, position);
    } else {
      publish_stores();
      if (threadIdx.x == 0) add_to_flag(args.tile_flags + index);
    }
  }
}

inline int tiles(const GemmAllScatter& op) {
  return divide_up(op.m, op.knob("block_m")) * divide_up(op.share(op.rank).count, op.knob("block_n"));
}

template <class P>
void launch(const GemmAllScatter& op) {
  const bool specialised = op.knob("specialised") != 0;
  const int computing = specialised ? op.knob("gemm_sms") : op.compute_units;
  const int workgroups = op.compute_units;
  static_cast<void>(hipMemsetAsync(op.workspace.pointer, 0, op.workspace.columns, op.stream));
  Types<__half, Bf16>::dispatch(op.a.dtype, [&](auto element) {
    using T = decltype(element);
    const Arguments<T> args{rows_of<T>(op.a),
                            columns_of<T>(op.b),
                            {op.c, op.world},
                            op.c[0].row_stride,
                            op.workspace.data<int>(),
                            op.k,
                            op.share(op.rank).first,
                            op.rank,
                            op.world,
                            op.knob("group_m"),
                            computing,
                            workgroups - computing};
    TileShapes::dispatch(op, [&](auto shape) {
      using S = decltype(shape);
      kernel<T, S, P>
          <<<workgroups, S::kThreads, 0, op.stream>>>(args, P::sends_own_tiles(specialised, computing, workgroups));
    });
  });
}

inline wavefuzz::Target<GemmAllScatter> domain(wavefuzz::Target<GemmAllScatter> target) {
  return target.dtypes({"f16", "bf16"})
      .range("world", 1, kMostRanks)
      .range("m", 1, 16384)
      .range("n", 1, 16384)
      .range("k", 1, 16384)
      .range("compute_units", 1, 304)
      .uneven()
      .strided()
      .knob("block_m", {16, 32, 128})
      .knob("block_n", {16, 64, 128})
      .knob("block_k", {32, 64})
      .where(TileShapes::has_chosen<GemmAllScatter>)
      .tile("block_m", "block_n")
      .knob("group_m", {1, 2, 6})
      .knob("specialised", {0, 1})
      .knob_range("gemm_sms", 1, 304)
      .where([](const GemmAllScatter& op) { return op.knob("gemm_sms") <= op.compute_units; })
      .workspace([](const GemmAllScatter& op) { return int64_t{4} * tiles(op); })
      .deterministic();
}

}  // namespace kernels::gemm_all_scatter
