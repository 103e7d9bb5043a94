// One workgroup's tile of a matrix product, and the order in which tiles are taken.
#pragma once

#include "matrix_core.h"

namespace kernels {

/// The parts that a faulty twin swaps.
struct TilePieces {
  using Offset = int64_t;

  /// The end of the `split`th stretch of `length` along k.
  __device__ static int split_end(int split, int length, int k) { return min((split + 1) * length, k); }

  /// Workgroups go round the chiplets in turn. This gives each chiplet a run of neighbouring tiles instead.
  __device__ static int remap_for_chiplets(int index, int count, int chiplets) {
    const int chiplet = index % chiplets;
    return chiplet * (count / chiplets) + min(chiplet, count % chiplets) + index / chiplets;
  }
};

struct TilePosition {
  int row;
  int column;
};

/// Goes down `group` rows of tiles before it moves right, so that neighbours share their operands in cache.
__device__ inline TilePosition grouped_position(int index, int rows, int columns, int group) {
  const int first_row = index / (group * columns) * group;
  const int height = min(rows - first_row, group);
  const int within = index % (group * columns);
  return {first_row + within % height, within / height};
}

/// `count` vectors along k: the rows of A, or the columns of B.
template <class T>
struct Panel {
  const T* data;
  int count;
  int64_t stride;
  int64_t k_stride;
};

template <class T>
Panel<T> rows_of(const wavefuzz::Tensor& a) {
  return {a.data<T>(), static_cast<int>(a.rows), a.row_stride, a.column_stride};
}
template <class T>
Panel<T> columns_of(const wavefuzz::Tensor& b) {
  return {b.data<T>(), static_cast<int>(b.columns), b.column_stride, b.row_stride};
}

template <int Rows, int Columns, int Depth>
struct Shape {
  static constexpr int kRows = Rows;
  static constexpr int kColumns = Columns;
  static constexpr int kDepth = Depth;
  static constexpr int kThreads = Rows * Columns >= 2048 ? 256 : 64;

  static bool is_chosen(const wavefuzz::Launch& op) {
    return op.knob("block_m") == Rows && op.knob("block_n") == Columns && op.knob("block_k") == Depth;
  }
};

template <class... S>
struct Shapes {
  template <class Op>
  static bool has_chosen(const Op& op) {
    return (S::is_chosen(op) || ...);
  }
  template <class Use>
  static void dispatch(const wavefuzz::Launch& op, Use use) {
    ((S::is_chosen(op) ? use(S{}) : void()), ...);
  }
};

template <class T, class S, class P>
class Tile {
  static constexpr int kWaves = S::kThreads / kWaveSize;
  static constexpr int kBlocksAcross = S::kColumns / kBlock;
  static constexpr int kBlocks = S::kRows / kBlock * kBlocksAcross;
  static constexpr int kOwnBlocks = divide_up(kBlocks, kWaves);
  // Wide elements are staged a part of the depth at a time, to fit in shared memory.
  static constexpr int kStaged = sizeof(Staged<T>) * S::kDepth > 128 ? kBlockDepth : S::kDepth;
  static constexpr int kStride = kStaged + 16 / sizeof(Staged<T>);

 public:
  struct Shared {
    alignas(16) Staged<T> a[S::kRows * kStride];
    alignas(16) Staged<T> b[S::kColumns * kStride];
  };

  __device__ explicit Tile(TilePosition position)
      : first_row_(position.row * S::kRows), first_column_(position.column * S::kColumns) {}

  /// Adds the products from `k` up to `end`. With `even_k`, the caller vouches that no stage crosses `end`.
  __device__ void accumulate(Shared& shared, const Panel<T>& a, const Panel<T>& b, int k, int end, bool even_k) {
    for (; k < end; k += kStaged) {
      const int depth = even_k ? kStaged : end - k;
      stage(shared.a, a, first_row_, S::kRows, k, depth);
      stage(shared.b, b, first_column_, S::kColumns, k, depth);
      __syncthreads();
      for_each_block(a.count, b.count, [&](Fragment<T>& sums, int row, int column) {
#pragma unroll 1
        for (int at = 0; at < min(kStaged, depth); at += kBlockDepth)
          multiply_block(sums, shared.a + row * kStride + at, shared.b + column * kStride + at, kStride);
      });
      __syncthreads();
    }
  }

  /// Calls `use(row, column, sum)` for this thread's elements inside an m x n result.
  template <class Use>
  __device__ void for_each_element(int m, int n, Use use) {
    for_each_block(m, n, [&](const Fragment<T>& sums, int block_row, int block_column) {
#pragma unroll
      for (int i = 0; i < kBlock * kBlock / kWaveSize; ++i) {
        const int row = first_row_ + block_row + fragment_row(i);
        const int column = first_column_ + block_column + fragment_column(i);
        if (row < m && column < n) use(row, column, sums.at[i]);
      }
    });
  }

 private:
  template <class Visit>
  __device__ void for_each_block(int m, int n, Visit visit) {
#pragma unroll
    for (int own = 0; own < kOwnBlocks; ++own) {
      const int block = own * kWaves + threadIdx.x / kWaveSize;
      const int row = block / kBlocksAcross * kBlock;
      const int column = block % kBlocksAcross * kBlock;
      if (block < kBlocks && first_row_ + row < m && first_column_ + column < n) visit(sums_[own], row, column);
    }
  }

  /// Fills the blocks that hold any of the panel's vectors, with zeros beyond its ends.
  __device__ static void stage(Staged<T>* into, const Panel<T>& panel, int first, int most, int k, int depth) {
    using Offset = typename P::Offset;
    constexpr int kRun = 16 / sizeof(Staged<T>);
    const int vectors = min(most, divide_up(panel.count - first, kBlock) * kBlock);
#pragma unroll 1
    for (int index = threadIdx.x; index < vectors * (kStaged / kRun); index += S::kThreads) {
      const int vector = index / (kStaged / kRun);
      const int at = index % (kStaged / kRun) * kRun;
      const T* from = panel.data + (static_cast<Offset>(first + vector) * static_cast<Offset>(panel.stride) +
                                    static_cast<Offset>(k + at) * static_cast<Offset>(panel.k_stride));
      const int count = first + vector < panel.count ? depth - at : 0;
      Pack<T, kRun> run{};
      if (count >= kRun && panel.k_stride == 1 && reinterpret_cast<uintptr_t>(from) % sizeof run == 0) {
        run = *reinterpret_cast<const Pack<T, kRun>*>(from);
      } else {
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          if (i < count) run.at[i] = from[i * static_cast<Offset>(panel.k_stride)];
        }
      }
      Pack<Staged<T>, kRun> staged;
      if constexpr (kLacksInstruction<T>) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) staged.at[i] = narrow<__half>(widen(run.at[i]));
      } else {
        staged = run;
      }
      *reinterpret_cast<WordPack<4>*>(into + vector * kStride + at) = bit_cast<WordPack<4>>(staged);
    }
  }

  int first_row_;
  int first_column_;
  Fragment<T> sums_[kOwnBlocks] = {};
};

}  // namespace kernels
