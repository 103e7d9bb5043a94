// Small targets for campaigns. The environment stands in for edits, so that one build serves every test.
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

using wavefuzz::Softmax;

__global__ void softmax(float* out, const float* x, int n, int stores, bool overruns) {
  x += blockIdx.x * n;
  out += blockIdx.x * n;
  float most = x[0];
  for (int i = 0; i < n; ++i) most = fmaxf(most, x[i]);
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += expf(x[i] - most);
  for (int i = threadIdx.x; i < stores; i += blockDim.x) out[i] = expf(x[i] - most) / sum;
  if (overruns && threadIdx.x == 0 && blockIdx.x == gridDim.x - 1) {
    out[n] = 1;
  }
}

static void run(const Softmax& op, bool skips, bool overruns) {
  const bool faulty = std::getenv("FIXED") == nullptr;
  softmax<<<op.m, 64, 0, op.stream>>>(op.out.data<float>(), op.x.data<float>(), op.n, op.n - (faulty && skips),
                                      faulty && overruns);
}

static wavefuzz::Target<Softmax> small(wavefuzz::Target<Softmax> target) {
  return target.dtypes({"f32"}).range("m", 1, 8).range("n", 1, std::getenv("NARROW") == nullptr ? 40 : 4);
}

WAVEFUZZ_TARGET(right, +[](const Softmax& op) { run(op, false, false); }).with(small);
WAVEFUZZ_TARGET(skips, +[](const Softmax& op) { run(op, op.n > 5, false); }).with(small);
WAVEFUZZ_TARGET(overruns, +[](const Softmax& op) { run(op, false, op.n % 4 == 3); }).with(small);

static void sometimes(const Softmax& op) {
  static int calls = 0;
  run(op, false, ++calls % 3 == 0);
}
WAVEFUZZ_TARGET(flickers, sometimes).with(small);

/// Dies as if from outside, once for each of these files.
static void unlucky(const Softmax& op) {
  for (const char* file : {"first_kill", "second_kill"}) {
    if (std::remove(file) == 0) std::raise(SIGKILL);
  }
  run(op, false, false);
}
WAVEFUZZ_TARGET(killed, unlucky).with(small);
