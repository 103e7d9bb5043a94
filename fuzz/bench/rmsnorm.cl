// The plain path of kernels/rmsnorm.h in OpenCL, for Oclgrind: fp16, eight elements a thread, one workgroup a row.
// OpenCL 1.2 has no shuffles, so the sum goes through local memory.
kernel void rmsnorm(global half* out, global const half* x, global const half* weight, int n, float eps) {
  local float partials[128];
  const int thread = get_local_id(0);
  const int first = get_group_id(0) * n;
  float values[8];
  float squares = 0;
  for (int i = 0; i < 8; ++i) {
    values[i] = 8 * thread + i < n ? vload_half(first + 8 * thread + i, x) : 0;
    squares += values[i] * values[i];
  }
  partials[thread] = squares;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = 64; distance > 0; distance /= 2) {
    if (thread < distance) partials[thread] += partials[thread + distance];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const float factor = rsqrt(partials[0] / n + eps);
  for (int i = 0; i < 8 && 8 * thread + i < n; ++i) {
    vstore_half(values[i] * factor * vload_half(8 * thread + i, weight), first + 8 * thread + i, out);
  }
}
