// What the executor must refuse, but only where a wave reaches it. The argument picks the line.
#include "check.h"

__device__ __attribute__((noinline)) int nested(int depth, int* above) {
  int own = *above + 1;
  return depth == 1 ? own : own - 3 * nested(depth - 1, &own);
}

__global__ void beyond(int which, int* out) {
  // The deepest calls that fit, or one more.
  *out = nested(which == 0 ? 65 : 64, out);
  // The register is not the statement's own.
  if (which == 1) asm volatile("v_mov_b32 v7, 0");
  if (which == 2) *out = __builtin_amdgcn_cvt_sr_fp8_f32(*out, 1, 0, 0);
  __shared__ volatile int one[1];
  __shared__ volatile int other[1];
  one[0] = other[0] = 1;
  if (which == 3) asm volatile("ds_read_b32 %0, %1" : "=v"(*out) : "v"(0));
}

int main(int, char** arguments) {
  const Buffer<int> out(1, 0);
  beyond<<<1, 1>>>(std::atoi(arguments[1]), out);
}
