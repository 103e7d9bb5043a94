// Runs the bodies that random_kernels_test.cpp writes, on the device and on the host.
#include <utility>

#include "check.h"

constexpr int kEntries = 1024;

struct Table {
  constexpr Table() {
    for (unsigned long i = 0, state = 1; i < kEntries; ++i) {
      pairs[i] = state = state * 6364136223846793005 + 1442695040888963407;
      words[i] = state >> 39;
      bytes[i] = state >> 31;
    }
  }
  unsigned long pairs[kEntries]{};
  unsigned words[kEntries]{};
  unsigned char bytes[kEntries]{};
};

// Constant memory is read as a target's inputs are.
__device__ const Table kDeviceTable;
const Table kHostTable;

template <int Which>
__host__ __device__ __forceinline__ void body(unsigned* out, const Table& table, const unsigned* tile, unsigned t,
                                              unsigned workgroup, unsigned n) {
  unsigned a = table.words[workgroup + t], b = tile[t], c = t, u = table.words[workgroup], v = n;
  *out = 0;
#include "bodies.h"
  *out += a + b * 3 + c * 5 + u * 11 + v * 13;
}

template <int Which>
__global__ void kernel(unsigned* out, unsigned n) {
  __shared__ unsigned tile[kEntries];
  for (unsigned i = threadIdx.x; i < kEntries; i += blockDim.x) tile[i] = kDeviceTable.words[i];
  __syncthreads();
  body<Which>(out + blockIdx.x * blockDim.x + threadIdx.x, kDeviceTable, tile, threadIdx.x, blockIdx.x, n);
}

template <int Which>
void compare() {
  constexpr unsigned kWorkgroups = 12;
  for (const unsigned threads : {128, 96, 128}) {
    const unsigned n = 1 + rand() % 50;
    const Buffer<unsigned> out(kWorkgroups * threads);
    kernel<Which><<<kWorkgroups, threads>>>(out, n);
    const std::vector<unsigned> results = out.read();
    for (unsigned i = 0; i < results.size(); ++i) {
      unsigned expected = 0;
      body<Which>(&expected, kHostTable, kHostTable.words, i % threads, i / threads, n);
      CHECK(results[i] == expected, "kernel %d, element %u of %zu\n", Which, i, results.size());
    }
  }
}

int main() {
  []<int... Which>(std::integer_sequence<int, Which...>) {
    (compare<Which>(), ...);
  }(std::make_integer_sequence<int, KERNELS>());
}
