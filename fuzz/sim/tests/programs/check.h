// For the executor's test programs. Each line that should be reported says so in a comment, "finds: KIND".
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#define CHECK(condition, ...)                           \
  if (!(condition)) {                                   \
    std::printf("line %d: %s; ", __LINE__, #condition); \
    std::printf(__VA_ARGS__);                           \
    std::exit(1);                                       \
  }
#define GIVES(expected, call) CHECK((call) == (expected), "%s\n", hipGetErrorName(hipGetLastError()))

using Wide = unsigned __int128;
template <class T, int N>
using Vector [[clang::ext_vector_type(N)]] = T;

template <class T>
struct Buffer {
  /// Without values.
  explicit Buffer(size_t count) : count(count) { hipMalloc(&data, count * sizeof(T)); }
  explicit Buffer(const std::vector<T>& values) : Buffer(values.size()) {
    hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice);
  }
  Buffer(size_t count, T value) : Buffer(std::vector<T>(count, value)) {}
  Buffer(const Buffer&) = delete;
  ~Buffer() { hipFree(data); }

  operator T*() const { return data; }
  std::vector<T> read() const {
    std::vector<T> values(count);
    hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost);
    return values;
  }

  T* data = nullptr;
  size_t count;
};

inline int wave_size() {
  int lanes = 0;
  hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0);
  return lanes;
}

inline bool is(const char* architecture) {
  hipDeviceProp_t card;
  hipGetDeviceProperties(&card, 0);
  return std::strcmp(card.gcnArchName, architecture) == 0;
}

template <class Operation>
__global__ void each_lane(unsigned* results, Operation operation) {
  results[threadIdx.x] = operation(threadIdx.x, 100 + threadIdx.x);
}

/// `operation` gets the lane and a value, 100 more than that.
template <class Operation>
void expect(const char* name, Operation operation, const std::function<unsigned(unsigned)>& expected) {
  const Buffer<unsigned> output(wave_size());
  each_lane<<<1, wave_size()>>>(output.data, operation);
  const std::vector<unsigned> results = output.read();
  for (unsigned lane = 0; lane < results.size(); ++lane)
    CHECK(results[lane] == expected(lane), "%s gave %#x in lane %u, not %#x\n", name, results[lane], lane,
          expected(lane));
}

#define EXPECT(device, host)                                                         \
  expect(                                                                            \
      #device, [] __device__(unsigned l, unsigned v) -> unsigned { return device; }, \
      [&](unsigned l) -> unsigned { return host; })
