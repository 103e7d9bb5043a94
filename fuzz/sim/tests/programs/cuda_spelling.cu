// Right only in waves of 32: a wave of 64 would sum both warps together.
#include <cooperative_groups/reduce.h>
#include <cuda_runtime.h>

#include <cstdio>

__global__ void sum_warps(int* sums) {
  int value = threadIdx.x;
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(0xffffffff, value, distance);
  if (threadIdx.x == 0) printf("sum %d, %.2f from %s\n", value, 1.5, "the device");
  namespace cg = cooperative_groups;
  const int top =
      cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), min(99, threadIdx.x + 0), cg::greater<unsigned>());
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value + top;
}

int main() {
  int* sums = nullptr;
  int first = 0;
  cudaMalloc(&sums, 2 * sizeof(int));
  sum_warps<<<1, 64>>>(sums);
  cudaMemcpy(&first, sums, sizeof first, cudaMemcpyDeviceToHost);
  return cudaGetLastError() == cudaSuccess && first == 496 + 7 ? 0 : 1;
}
