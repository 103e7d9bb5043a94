// Every white-box check, made to fire.
#include "check.h"

__global__ void past_the_end(int* data) {
  data[threadIdx.x + 1] = 1;  // finds: out-of-bounds
}

__global__ void scattered_past_the_end(int* data) {
  data[threadIdx.x * 3] = 1;  // finds: out-of-bounds
}

__global__ void past_a_shared_array(int* data) {
  __shared__ int first[64];
  __shared__ int second[64];
  first[threadIdx.x] = second[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  const int next = first[threadIdx.x + 1];  // finds: out-of-bounds
  data[threadIdx.x] = next + second[63 - threadIdx.x];
}

__global__ void past_a_private_array(int* data, int count) {
  int own[40];
  for (int i = 0; i < 40; ++i) own[i] = data[i];
  __syncthreads();
  data[threadIdx.x] = own[count];  // finds: out-of-bounds
}

__global__ void after_free(const int* gone, int* data) {
  data[0] = gone[0];  // finds: out-of-bounds
}

__global__ void missing_barrier(int* data) {
  __shared__ int tile[128];
  tile[threadIdx.x] = 0;
  __syncthreads();
  tile[threadIdx.x] = threadIdx.x + 1;  // finds: race
  data[threadIdx.x] = tile[127 - threadIdx.x];
}

__global__ void overwritten_too_soon(int* data) {
  __shared__ int tile[256];
  tile[2 * threadIdx.x] = threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = tile[254 - 2 * threadIdx.x];  // finds: race
  tile[2 * threadIdx.x] = -1;
  __syncthreads();
  data[threadIdx.x] += tile[0];
}

__global__ void between_workgroups(int* data) {
  data[0] = blockIdx.x + 1;  // finds: race
}

__global__ void between_streams(int* data, int value) {
  data[threadIdx.x] = value;  // finds: race
}

__global__ void flag_without_fence(int* data, volatile int* flag) {
  if (blockIdx.x == 0) {
    data[0] = 42;  // finds: race
    *flag = 1;
    return;
  }
  while (*flag == 0) {
  }
  __threadfence();
  data[1] = data[0];
}

__global__ void branches_on_nothing(const int* fresh, int* data) {
  const int value = fresh[threadIdx.x];  // finds: uninitialized-read
  if (value > 0) data[threadIdx.x] = 1;
}

__global__ void misaligned(int* data) {
  reinterpret_cast<int4*>(data + 1)[0] = make_int4(1, 2, 3, 4);  // finds: misaligned
}

__global__ void divergent_barrier(int* data) {
  __shared__ int tile[32];
  if (threadIdx.x < 7) {
    tile[threadIdx.x] = 1;
    __syncthreads();  // finds: barrier-divergence
  }
  tile[threadIdx.x] = 2;
  __syncthreads();
  data[threadIdx.x] = tile[31 - threadIdx.x];
}

__global__ void false_assumption(int* data, int n) {
  __builtin_assume(n % 4 == 0);  // finds: broken-assumption
  data[0] = n;
}

__global__ void waits_for_no_one(volatile int* flag) {
  while (*flag == 0) continue;  // finds: deadlock
}

__global__ void asserts(int n) {
  assert(n == 0);  // finds: crash
}

int main() {
  const auto zeros = [](size_t count) { return Buffer<int>(count, 0); };
  past_the_end<<<1, 64>>>(zeros(64));
  scattered_past_the_end<<<1, 64>>>(zeros(189));
  past_a_shared_array<<<1, 64>>>(zeros(64));
  past_a_private_array<<<1, 64>>>(zeros(64), 40);
  const int* gone = zeros(1);
  after_free<<<1, 1>>>(gone, zeros(1));
  missing_barrier<<<1, 128>>>(zeros(128));
  overwritten_too_soon<<<1, 128>>>(zeros(128));
  between_workgroups<<<2, 1>>>(zeros(1));
  {
    const Buffer<int> data(64, 0);
    hipStream_t streams[2];
    for (int i = 0; i < 2; ++i) {
      hipStreamCreate(&streams[i]);
      between_streams<<<1, 64, 0, streams[i]>>>(data, i + 1);
    }
  }
  flag_without_fence<<<2, 1>>>(zeros(2), zeros(1).data);
  branches_on_nothing<<<1, 64>>>(Buffer<int>(64), zeros(64));
  misaligned<<<1, 1>>>(zeros(8));
  divergent_barrier<<<1, 32>>>(zeros(32));
  false_assumption<<<1, 1>>>(zeros(1), 5);
  waits_for_no_one<<<1, 1>>>(zeros(1).data);
  asserts<<<1, 1>>>(1);
  hipDeviceSynchronize();
  asserts<<<1, 2048>>>(0);  // finds: launch-error
}
