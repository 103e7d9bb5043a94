// For the executor's test programs. Each line that should be reported says so in a comment, "finds: KIND".
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(condition, ...)                           \
  if (!(condition)) {                                   \
    std::printf("line %d: %s; ", __LINE__, #condition); \
    std::printf(__VA_ARGS__);                           \
    std::exit(1);                                       \
  }
#define GIVES(expected, call) CHECK((call) == (expected), "%s\n", hipGetErrorName(hipGetLastError()))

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
