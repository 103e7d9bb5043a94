// Forward attention with an online softmax. A workgroup takes a tile of queries of one head and walks over tiles of
// keys in shared memory. Each query has a group of lanes, which split the keys for the scores and the head for the
// output.
#pragma once

#include "common/reduce.h"

namespace kernels::attention {

inline constexpr int kKeys = 32;  // In a tile, and the lanes of a query.
inline constexpr int kQueries = 4;
inline constexpr int kMostD = 128;

/// The parts that a faulty twin swaps.
struct Pieces {
  __device__ static int last_key(int query, int m, int n) { return query + n - m; }
  __device__ static int kv_head(int head, int heads, int kv_heads) { return head / (heads / kv_heads); }
};

template <class T>
struct Tokens {
  Tokens(const wavefuzz::Tensor& tensor)
      : data(tensor.data<T>()), row_stride(tensor.row_stride), batch_stride(tensor.batch_stride) {}
  __device__ T& at(int token, int column) const {
    return data[blockIdx.z * batch_stride + token * row_stride + column];
  }

  T* data;
  int64_t row_stride;
  int64_t batch_stride;
};

template <class T>
struct Arguments {
  Tokens<T> q, k, v, out;
  int kv_heads, m, n, d;
  bool causal;
  float scale;
};

template <class T, class P>
__global__ void __launch_bounds__(kKeys* kQueries) kernel(Arguments<T> args) {
  __shared__ float queries[kQueries][kMostD];
  __shared__ float keys[kMostD][kKeys];
  __shared__ float probabilities[kQueries][kKeys];
  const int lane = threadIdx.x % kKeys;
  const int slot = threadIdx.x / kKeys;
  const int query = blockIdx.x * kQueries + slot;
  const int own = blockIdx.y * args.d;
  const int shared = P::kv_head(blockIdx.y, gridDim.y, args.kv_heads) * args.d;
  const auto end_for = [&](int token) {
    return args.causal ? min(P::last_key(token, args.m, args.n) + 1, args.n) : args.n;
  };
  for (int i = lane; i < args.d; i += kKeys) queries[slot][i] = query < args.m ? widen(args.q.at(query, own + i)) : 0;

  float maximum = -3.4e38F;
  float total = 0;
  float sums[kMostD / kKeys] = {};
  for (int first = 0; first < end_for((blockIdx.x + 1) * kQueries - 1); first += kKeys) {
    const int count = min(kKeys, args.n - first);
    for (int i = slot; i < args.d; i += kQueries)
      keys[i][lane] = lane < count ? widen(args.k.at(first + lane, shared + i)) : 0;
    __syncthreads();
    float score = 0;
    for (int i = 0; i < args.d; ++i) score += queries[slot][i] * keys[i][lane];
    score = first + lane < end_for(query) ? score * args.scale : -INFINITY;
    const float raised = fmaxf(maximum, reduce_lanes(score, kKeys, Max{}));
    const float rescale = __expf(maximum - raised);
    const float probability = __expf(score - raised);
    maximum = raised;
    total = total * rescale + reduce_lanes(probability, kKeys, Sum{});
    // As a matrix unit would take them.
    probabilities[slot][lane] = widen(narrow<T>(probability));
    __syncthreads();
#pragma unroll
    for (int part = 0; part < kMostD / kKeys; ++part) {
      const int column = part * kKeys + lane;
      sums[part] *= rescale;
      for (int key = 0; column < args.d && key < count; ++key)
        sums[part] += probabilities[slot][key] * widen(args.v.at(first + key, shared + column));
    }
  }
#pragma unroll
  for (int part = 0; part < kMostD / kKeys; ++part) {
    const int column = part * kKeys + lane;
    if (query < args.m && column < args.d) args.out.at(query, own + column) = narrow<T>(sums[part] / total);
  }
}

template <class P>
void launch(const wavefuzz::Attention& op) {
  FloatTypes::dispatch(op.q.dtype, [&](auto element) {
    using T = decltype(element);
    kernel<T, P><<<dim3(divide_up(op.m, kQueries), op.heads, op.batch), kKeys * kQueries, 0, op.stream>>>(
        {op.q, op.k, op.v, op.out, op.kv_heads, op.m, op.n, op.d, op.causal, op.scale});
  });
}

inline wavefuzz::Target<wavefuzz::Attention> domain(wavefuzz::Target<wavefuzz::Attention> target) {
  return target.with(any_float_rows).range("m", 1, 160).range("n", 1, 160).causal().grouped().cross();
}

}  // namespace kernels::attention
