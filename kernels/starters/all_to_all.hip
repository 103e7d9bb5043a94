// Rank r's out is share r of every rank's in, in rank order. The launcher is called once for each rank.
// Put your own kernel in place of this one, or #include its file, and declare the cases that it is meant to handle.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

__global__ void copy(float* out, const float* in, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = in[i];
}

static void launch(const wavefuzz::AllToAll& op) {
  const auto [first, count] = op.share(op.rank);
  for (int peer = 0; peer < op.world; ++peer)
    copy<<<1, 256, 0, op.stream>>>(op.out[op.rank].data<float>() + peer * count, op.in[peer].data<float>() + first,
                                   count);
}

// These kernels do not wait for their peers, so an input must stay as it is until all ranks are done.
WAVEFUZZ_TARGET(my_all_to_all, launch).dtypes({"f32"}).range("world", 1, 8).values("reuse", {0});
