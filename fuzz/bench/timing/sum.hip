// An ordinary HIP program: sums as many floats as its argument says, through shared memory and an atomic.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <vector>

constexpr int kThreads = 256;

__global__ void sum(float* total, const float* values, int count) {
  __shared__ float partial[kThreads];
  const int index = blockIdx.x * kThreads + threadIdx.x;
  partial[threadIdx.x] = index < count ? values[index] : 0;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

int main(int, char** arguments) {
  const int count = std::atoi(arguments[1]);
  // The total comes first.
  std::vector<float> host(1 + count, 1);
  float* device = nullptr;
  hipMalloc(&device, host.size() * sizeof(float));
  hipMemcpy(device, host.data(), host.size() * sizeof(float), hipMemcpyHostToDevice);
  sum<<<(count + kThreads - 1) / kThreads, kThreads>>>(device, device + 1, count);
  hipMemcpy(host.data(), device, sizeof(float), hipMemcpyDeviceToHost);
  return host[0] == 1 + count ? 0 : 1;
}
