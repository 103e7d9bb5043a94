// Correct kernels that look wrong. None may be reported.
#include <numeric>

#include "check.h"

__global__ void same_value_from_everyone(int* data) { data[0] = 7; }

__global__ void lockstep(int* data) {
  __shared__ volatile int tile[32];
  tile[threadIdx.x] = 1;
  for (int distance = 16; distance > 0; distance /= 2) {
    if (threadIdx.x < distance) tile[threadIdx.x] += tile[threadIdx.x + distance];
  }
  if (threadIdx.x == 0) data[0] = tile[0];
}

__global__ void unused_garbage(int* data, int n) {
  __shared__ int tile[64];
  if (threadIdx.x < n) tile[threadIdx.x] = 1;
  __syncthreads();
  int value = tile[threadIdx.x];
  asm volatile("" : "+v"(value));
  atomicAdd(data, threadIdx.x < n ? value : 0);
}

__global__ void leaves_before_the_barrier(int* data, int n) {
  __shared__ int tile[128];
  if (threadIdx.x >= n) return;
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  atomicAdd(data, tile[n - 1 - threadIdx.x]);
}

__global__ void barrier_orders_global_memory(int* scratch, int* data) {
  scratch[threadIdx.x] = 1;
  __syncthreads();
  atomicAdd(data, scratch[blockDim.x - 1 - threadIdx.x]);
}

__global__ void neighbouring_bytes(char* bytes) { bytes[threadIdx.x * gridDim.x + blockIdx.x] = 1; }

__global__ void last_workgroup_sums(int* partials, unsigned* arrived, int* data) {
  partials[blockIdx.x] = blockIdx.x;
  __threadfence();
  if (atomicAdd(arrived, 1) != gridDim.x - 1) return;
  __threadfence();
  for (unsigned i = 0; i < gridDim.x; ++i) data[0] += partials[i];
}

__global__ void under_a_lock(int* lock, int* data) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  data[0] += 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void swap_loop(int* data) {
  int seen = *data;
  for (int guess = ~seen; guess != seen;) {
    guess = seen;
    seen = atomicCAS(data, guess, guess + 2);
  }
}

/// Each workgroup waits for the one after it, which has not yet started.
__global__ void relay(volatile int* flags, int* data) {
  if (blockIdx.x + 1 < gridDim.x) {
    while (flags[blockIdx.x + 1] == 0) {
    }
  }
  __threadfence();
  data[0] += 1;
  __threadfence();
  flags[blockIdx.x] = 1;
}

__global__ void gives_up_waiting(volatile int* flag, int* data) {
  int polls = 0;
  while (*flag == 0 && polls < 1000) ++polls;
  data[0] = polls;
}

__constant__ int kFactors[2];
__global__ void scale(int* data) {
  extern __shared__ int dynamic[];
  dynamic[0] = data[0];
  data[0] = dynamic[0] * kFactors[1];
}

/// The optimizer loads `found` ahead of the loop in every thread, though only one thread touches it.
__global__ void one_thread_updates(int* data, int count, int wanted) {
  __shared__ int found;
  if (threadIdx.x == 0) found = 16;
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    if (i * i / 3 == wanted) found |= i;
  }
  __syncthreads();
  if (threadIdx.x == 0) *data = found;
}

/// As in rocPRIM's block scan: every wave reads `total`, but only the one that overwrites it uses what it read.
__global__ void one_wave_uses(int* data) {
  __shared__ int total;
  if (threadIdx.x == 0) total = *data + 3;
  __syncthreads();
  const int before = total;
  if (threadIdx.x < 32) {
    if (threadIdx.x == 1) atomicAdd(data, before);
    const int next = __shfl(before * 2, 5);
    if (threadIdx.x == 0) total = next;
  }
  __syncthreads();
  if (threadIdx.x == 200) atomicAdd(data, total);
}

template <class Launch>
void expect(int expected, Launch launch) {
  const Buffer<int> data(1, 0);
  launch(data.data);
  CHECK(data.read()[0] == expected, "got %d, not %d\n", data.read()[0], expected);
}

int main() {
  expect(7, [](int* data) { same_value_from_everyone<<<3, 200>>>(data); });
  expect(16 | 66, [](int* data) { one_thread_updates<<<1, 256>>>(data, 600, 66 * 22); });
  expect(9, [](int* data) { one_wave_uses<<<1, 256>>>(data); });
  expect(32, [](int* data) { lockstep<<<1, 32>>>(data); });
  expect(41, [](int* data) { unused_garbage<<<1, 64>>>(data, 41); });
  expect(70 * 69 / 2, [](int* data) { leaves_before_the_barrier<<<1, 128>>>(data, 70); });
  expect(256, [](int* data) { barrier_orders_global_memory<<<1, 256>>>(Buffer<int>(256), data); });
  expect(45, [](int* data) { last_workgroup_sums<<<10, 1>>>(Buffer<int>(10), Buffer<unsigned>(1, 0), data); });
  expect(9, [](int* data) { under_a_lock<<<9, 1>>>(Buffer<int>(1, 0), data); });
  expect(600, [](int* data) { swap_loop<<<3, 100>>>(data); });
  expect(20, [](int* data) { relay<<<20, 1>>>(Buffer<int>(20, 0).data, data); });
  expect(1000, [](int* data) { gives_up_waiting<<<1, 1>>>(Buffer<int>(1, 0).data, data); });

  const Buffer<char> bytes(3 * 64);
  neighbouring_bytes<<<3, 64>>>(bytes);
  const std::vector<char> written = bytes.read();
  CHECK(std::accumulate(written.begin(), written.end(), 0) == 192, "\n");

  const int factors[] = {2, 3};
  hipMemcpyToSymbol(HIP_SYMBOL(kFactors), factors, sizeof factors);
  expect(21, [](int* data) {
    hipStream_t first;
    hipStream_t second;
    hipEvent_t event;
    hipStreamCreate(&first);
    hipStreamCreate(&second);
    hipEventCreate(&event);
    same_value_from_everyone<<<1, 1, 0, first>>>(data);
    hipEventRecord(event, first);
    hipStreamWaitEvent(second, event, 0);
    scale<<<1, 1, 4, second>>>(data);
  });
}
