// Recursion, function pointers, the device heap, wide integers, and barriers across a grid.
#include <hip/hip_runtime.h>
// Needs the runtime's header first.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include <cmath>

#include "check.h"

#define BOTH __host__ __device__ __attribute__((noinline))

BOTH unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

BOTH unsigned odd_step(unsigned n, unsigned* steps);
BOTH unsigned even_step(unsigned n, unsigned* steps) {
  unsigned own[2] = {n, 1};
  const unsigned rest = n == 0 ? 1 : odd_step(n / 2, &own[n % 2]);
  *steps += own[0] + own[1];
  return rest * 3 + own[n % 2];
}
BOTH unsigned odd_step(unsigned n, unsigned* steps) { return n ^ even_step(n - n % 3, steps); }

struct Shape {
  __host__ __device__ virtual unsigned area(unsigned scale) const { return scale; }
};
struct Square : Shape {
  __host__ __device__ unsigned area(unsigned scale) const override { return side * side * scale; }
  unsigned side = 3;
};
BOTH unsigned area_of(const Shape& shape, unsigned scale) { return shape.area(scale); }

using Function = unsigned (*)(unsigned);
BOTH unsigned twice(unsigned n) { return 2 * n; }
__device__ Function functions[] = {twice, fibonacci, nullptr};

BOTH unsigned mix(unsigned l) {
  const Wide a = (Wide{0x9e3779b97f4a7c15} << l) * (0xc2b2ae3d27d4eb4f + l) + l;
  const Wide b = static_cast<Wide>(static_cast<__int128>(a) >> (2 * l)) - (Wide{l} << 70);
  return static_cast<unsigned>(b >> 96) ^ static_cast<unsigned>(b >> 40) ^ (a < b) ^
         (static_cast<__int128>(a) <= static_cast<__int128>(b)) << 1;
}

BOTH unsigned varied(unsigned l) {
  unsigned steps = 0;
  const Square square;
  const Shape plain;
  const unsigned mutual = even_step(5 * l, &steps);
  return mutual + 7 * steps + area_of(l % 2 ? square : plain, l);
}

__device__ unsigned on_the_heap(unsigned l) {
  auto* block = new unsigned[l + 1];
  for (unsigned i = 0; i <= l; ++i) block[i] = i;
  asm volatile("" : "+v"(block) : : "memory");
  const unsigned last = block[l];
  delete[] block;
  return last;
}

__global__ void misuse_heap(int* out) {
  auto* block = static_cast<volatile int*>(malloc(8));
  block[2] = 1;  // finds: out-of-bounds
  free(const_cast<int*>(block));
  *out = block[0];                // finds: out-of-bounds
  free(const_cast<int*>(block));  // finds: crash
}

__global__ void call_nothing(int* out) {
  *out = functions[2 + threadIdx.x](1);  // finds: crash
}

__global__ void sines(double* values) { values[threadIdx.x] = sin(values[threadIdx.x]); }

__global__ void rotate(int* values, int rounds) {
  const auto grid = cooperative_groups::this_grid();
  const unsigned own = grid.thread_rank();
  for (int round = 0; round < rounds; ++round) {
    const int next = values[(own + blockDim.x) % grid.size()];
    grid.sync();
    values[own] = next + 1;
    grid.sync();
  }
}

void cooperative() {
  std::vector<int> start(3 * 128);
  for (size_t i = 0; i < start.size(); ++i) start[i] = i;
  Buffer<int> values(start);
  int rounds = 3;
  void* arguments[] = {&values.data, &rounds};
  const auto* kernel = reinterpret_cast<const void*>(rotate);
  GIVES(hipSuccess, hipLaunchCooperativeKernel(kernel, 3, 128, arguments, 0, nullptr));
  for (int& value : start) value += rounds;
  CHECK(values.read() == start, "after barriers across the grid\n");
  hipLaunchCooperativeKernel(kernel, 100000, 128, arguments, 0, nullptr);  // finds: launch-error
  CHECK(hipGetLastError() == hipErrorCooperativeLaunchTooLarge, "\n");
}

int main() {
  EXPECT(fibonacci(l % 12), fibonacci(l % 12));
  // The lanes come back from different depths, and must meet again before the shuffle.
  EXPECT(fibonacci(__shfl_xor(fibonacci(l % 7), 1)), fibonacci(fibonacci((l ^ 1) % 7)));
  EXPECT(varied(l), varied(l));
  EXPECT(functions[l % 2](l % 10), l % 2 ? fibonacci(l % 10) : twice(l % 10));
  EXPECT(mix(l), mix(l));
  EXPECT(8 + 8 * __half2float(hsin(__int2half_rn(l % 8))), 8 + 8 * std::sin(l % 8));
  EXPECT(on_the_heap(l), l);

  const std::vector large{1e10, -3e22, 7e150, 1.7e308};
  const Buffer<double> values(large);
  sines<<<1, large.size()>>>(values);
  for (size_t i = 0; const double sine : values.read())
    CHECK(std::abs(sine - std::sin(large[i++])) < 1e-15, "sin gave %g\n", sine);

  cooperative();
  const Buffer<int> out(1);
  misuse_heap<<<1, 1>>>(out);
  call_nothing<<<1, 1>>>(out);
}
