// CUDA's reduction over a tile of a warp, which HIP lacks.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <class T>
struct plus {
  __device__ T operator()(T a, T b) const { return a + b; }
};
template <class T>
struct less {
  __device__ T operator()(T a, T b) const { return b < a ? b : a; }
};
template <class T>
struct greater {
  __device__ T operator()(T a, T b) const { return a < b ? b : a; }
};

template <class Tile, class T, class Combine>
__device__ T reduce(const Tile& tile, T value, Combine combine) {
  for (unsigned distance = tile.size() / 2; distance > 0; distance /= 2) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (int& word : words) word = __shfl_xor(word, distance);
    T other = value;
    __builtin_memcpy(&other, words, sizeof other);
    value = combine(value, other);
  }
  return value;
}

}  // namespace cooperative_groups
