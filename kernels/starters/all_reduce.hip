// Each rank's out is the sum of every rank's in. The launcher is called once for each rank.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void add(float* out, const float* in, int n, bool first) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = in[i] + (first ? 0 : out[i]);
}

static void launch(const wavefuzz::AllReduce& op) {
  for (int peer = 0; peer < op.world; ++peer)
    add<<<1, 256, 0, op.stream>>>(op.out[op.rank].data<float>(), op.in[peer].data<float>(), op.n, peer == 0);
}

// These kernels do not wait for their peers, so an input must stay as it is until all ranks are done.
WAVEFUZZ_TARGET(my_all_reduce, launch).dtypes({"f32"}).range("world", 1, 8).values("reuse", {0});
