// Small targets as users write them: one that is right, and one for each way of being wrong.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <unistd.h>
#include <wavefuzz/wavefuzz.h>

#include <cstdlib>
#include <stdexcept>

using wavefuzz::RmsNorm;

enum class Flaw {
  kNone,
  kSkipsLast,
  kWritesPadding,
  kWritesPastEnd,
  kWritesInput,
  kReadsNextRow,
  kWrongEps,
  kNarrowSum,
  kTruncates,
  kSpins,
  kUnsupported,
  kRareWidth,
  kReadsOutput,
  kIntOffset
};

__global__ void normalize(Flaw flaw, __half* out, __half* x, const __half* weight, int n, long x_stride,
                          long out_stride, float eps) {
  const bool last_row = blockIdx.x == gridDim.x - 1;
  x += flaw == Flaw::kIntOffset ? static_cast<int>(blockIdx.x * x_stride) : blockIdx.x * x_stride;
  out += blockIdx.x * out_stride;
  float sum = flaw == Flaw::kReadsNextRow && !last_row ? __half2float(x[x_stride]) * __half2float(x[x_stride]) : 0;
  for (int i = 0; i < n; ++i) {
    sum += __half2float(x[i]) * __half2float(x[i]);
    if (flaw == Flaw::kNarrowSum && sum < 60000) sum = __half2float(__float2half(sum));
  }
  const float factor = flaw == Flaw::kWrongEps ? 1 / (sqrtf(sum / n) + eps) : rsqrtf(sum / n + eps);
  for (int i = threadIdx.x; i < n - (flaw == Flaw::kSkipsLast && n > 5); i += blockDim.x) {
    float value = __half2float(x[i]) * factor * __half2float(weight[i]);
    if (flaw == Flaw::kReadsOutput) value += 0 * __half2float(out[i]);
    if (flaw == Flaw::kRareWidth && n == 1237) value *= 2;
    out[i] = flaw == Flaw::kTruncates ? __half(__builtin_amdgcn_cvt_pkrtz(value, 0)[0]) : __float2half(value);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  if ((flaw == Flaw::kWritesPadding && out_stride > n && !last_row) || (flaw == Flaw::kWritesPastEnd && last_row))
    out[n] = 1;
  if (flaw == Flaw::kWritesInput) x[0] = 77;
  while (flaw == Flaw::kSpins && n % 4 == 3) asm volatile("s_nop 0");
  if (flaw == Flaw::kUnsupported) asm volatile("s_sethalt 0");
}

template <Flaw F>
static void launch(const RmsNorm& op) {
  normalize<<<op.m, op.knob("block"), 0, op.stream>>>(F, op.out.data<__half>(), op.x.data<__half>(),
                                                      op.weight.data<__half>(), op.n, op.x.row_stride,
                                                      op.out.row_stride, op.eps);
}

static wavefuzz::Target<RmsNorm> domain(wavefuzz::Target<RmsNorm> target) {
  return target.dtypes({"f16"}).range("m", 1, 8).range("n", 1, 100).knob("block", {64, 128}).strided();
}

WAVEFUZZ_TARGET(right, launch<Flaw::kNone>).with(domain).deterministic();
WAVEFUZZ_TARGET(skips_last, launch<Flaw::kSkipsLast>).with(domain);
WAVEFUZZ_TARGET(writes_padding, launch<Flaw::kWritesPadding>).with(domain);
WAVEFUZZ_TARGET(writes_past_end, launch<Flaw::kWritesPastEnd>).with(domain);
WAVEFUZZ_TARGET(writes_input, launch<Flaw::kWritesInput>).with(domain);
WAVEFUZZ_TARGET(reads_next_row, launch<Flaw::kReadsNextRow>).with(domain);
WAVEFUZZ_TARGET(reads_output, launch<Flaw::kReadsOutput>).with(domain);
WAVEFUZZ_TARGET(wrong_eps, launch<Flaw::kWrongEps>).with(domain);
WAVEFUZZ_TARGET(narrow_sum, launch<Flaw::kNarrowSum>).with(domain);
WAVEFUZZ_TARGET(declared_narrow_sum, launch<Flaw::kNarrowSum>).with(domain).contracts({"narrow_sums"});
WAVEFUZZ_TARGET(truncates, launch<Flaw::kTruncates>).with(domain);
WAVEFUZZ_TARGET(declared_truncation, launch<Flaw::kTruncates>).with(domain).contracts({"truncation"});
WAVEFUZZ_TARGET(tolerated_truncation, launch<Flaw::kTruncates>).with(domain).tolerance(1e-3, 1e-6);
WAVEFUZZ_TARGET(spins, launch<Flaw::kSpins>).with(domain);
WAVEFUZZ_TARGET(unsupported, launch<Flaw::kUnsupported>).with(domain);
WAVEFUZZ_TARGET(rare_width, launch<Flaw::kRareWidth>).with(domain).range("n", 1, 8192).range("m", 1, 1);
WAVEFUZZ_TARGET(int_offset, launch<Flaw::kIntOffset>).with(domain).range("m", 1, 256).range("row_stride", 1, 1 << 24);

/// Right, except that at one width the launcher does this first.
template <void (*Mishap)(const RmsNorm&)>
static void launch_after(const RmsNorm& op) {
  if (op.n == 3) Mishap(op);
  launch<Flaw::kNone>(op);
}

static void segfault(const RmsNorm&) { *static_cast<volatile int*>(nullptr) = 1; }
static void leave(const RmsNorm&) { std::exit(0); }
static void raise_exception(const RmsNorm&) { throw std::runtime_error("no kernel for 3"); }
static void use_wild_stream(const RmsNorm&) { hipStreamSynchronize(reinterpret_cast<hipStream_t>(64)); }
static void hang(const RmsNorm&) { pause(); }
static void launch_too_wide(const RmsNorm& op) {
  normalize<<<1, 2048, 0, op.stream>>>(Flaw::kNone, nullptr, nullptr, nullptr, 0, 0, 0, 0);
  if (hipGetLastError() != hipSuccess) std::abort();
}
static void launch_with_too_much_memory(const RmsNorm& op) {
  normalize<<<1, 64, 1 << 20, op.stream>>>(Flaw::kNone, nullptr, nullptr, nullptr, 0, 0, 0, 0);
}

WAVEFUZZ_TARGET(segfaults, launch_after<segfault>).with(domain);
WAVEFUZZ_TARGET(wild_stream, launch_after<use_wild_stream>).with(domain);
WAVEFUZZ_TARGET(exits, launch_after<leave>).with(domain);
WAVEFUZZ_TARGET(throws, launch_after<raise_exception>).with(domain);
WAVEFUZZ_TARGET(hangs, launch_after<hang>).with(domain);
WAVEFUZZ_TARGET(block_too_wide, launch_after<launch_too_wide>).with(domain);
WAVEFUZZ_TARGET(too_much_shared_memory, launch_after<launch_with_too_much_memory>).with(domain);
WAVEFUZZ_TARGET(ruled_out, launch_after<segfault>).with(domain).where([](const RmsNorm& op) { return op.n != 3; });

/// Either of two right answers, by turns.
static void launch_by_turns(const RmsNorm& op) {
  static int calls = 0;
  ++calls % 2 == 0 ? launch<Flaw::kNone>(op) : launch<Flaw::kTruncates>(op);
}
WAVEFUZZ_TARGET(wavers, launch_by_turns).with(domain).contracts({"truncation"}).deterministic();

/// Right only if the set-up has zeroed the workspace.
static void launch_if_zeroed(const RmsNorm& op) {
  int word = 0;
  hipMemcpy(&word, op.workspace.data(), sizeof word, hipMemcpyDeviceToHost);
  if (word == 0) launch<Flaw::kNone>(op);
}
WAVEFUZZ_TARGET(needs_set_up, launch_if_zeroed)
    .with(domain)
    .workspace([](const RmsNorm&) { return int64_t{4}; })
    .set_up([](const RmsNorm& op) { hipMemsetAsync(op.workspace.data(), 0, 4, op.stream); });

static void launch_unsupported_when_narrow(const RmsNorm& op) {
  op.n < 4 ? launch<Flaw::kUnsupported>(op) : launch<Flaw::kSkipsLast>(op);
}
WAVEFUZZ_TARGET(unsupported_nearby, launch_unsupported_when_narrow).with(domain).values("n", {2, 50, 60, 70, 80, 90});

static void refuse_odd_widths(const RmsNorm& op) { op.n % 2 == 1 ? op.refuse("odd") : launch<Flaw::kNone>(op); }
WAVEFUZZ_TARGET(refuses_odd, refuse_odd_widths).with(domain);

WAVEFUZZ_TARGET(empty_range, launch<Flaw::kNone>).with(domain).range("n", 9, 15).multiple("n", 8);
WAVEFUZZ_TARGET(empty_where, launch<Flaw::kNone>).with(domain).where([](const RmsNorm&) { return false; });
WAVEFUZZ_TARGET(misspelt_size, launch<Flaw::kNone>).with(domain).range("width", 1, 2);
WAVEFUZZ_TARGET(misspelt_dtype, launch<Flaw::kNone>).with(domain).dtypes({"half"});
WAVEFUZZ_TARGET(foreign_clause, launch<Flaw::kNone>).with(domain).bias();
WAVEFUZZ_TARGET(undeclared_knob, launch<Flaw::kNone>).dtypes({"f16"}).knob("threads", {64});

// An all-reduce through a persistent workspace, with launchers that wait for their own stream.
struct Pointers {
  float* at[4];
};

__global__ void sum_peers(float* out, Pointers staged, int* arrivals, int world, int n, int goal) {
  __threadfence_system();
  atomicAdd(arrivals, 1);
  while (*static_cast<volatile int*>(arrivals) < goal) {
  }
  __threadfence_system();
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int peer = 0; peer < world; ++peer) sum += staged.at[peer][2 + i];
    out[i] = sum;
  }
}

template <bool CountsCalls>
static void staged_all_reduce(const wavefuzz::AllReduce& op) {
  // Word 0 of rank 0's workspace counts arrivals, and word 1 of each counts its calls.
  int calls = 0;
  hipMemcpyAsync(&calls, op.workspace.data<int>() + 1, 4, hipMemcpyDeviceToHost, op.stream);
  hipStreamSynchronize(op.stream);
  ++calls;
  hipMemcpyAsync(op.workspace.data<int>() + 1, &calls, 4, hipMemcpyHostToDevice, op.stream);
  hipMemcpyAsync(op.workspace.data<float>() + 2, op.in[op.rank].data(), 4 * op.n, hipMemcpyDeviceToDevice, op.stream);
  Pointers staged{};
  for (int peer = 0; peer < op.world; ++peer) staged.at[peer] = op.workspaces[peer].data<float>();
  sum_peers<<<1, 1, 0, op.stream>>>(op.out[op.rank].data<float>(), staged, op.workspaces[0].data<int>(), op.world, op.n,
                                    op.world * (CountsCalls ? calls : 1));
  hipStreamSynchronize(op.stream);
}

static wavefuzz::Target<wavefuzz::AllReduce> staged_domain(wavefuzz::Target<wavefuzz::AllReduce> target) {
  return target.range("world", 1, 4).range("n", 1, 20).persistent_workspace([](const wavefuzz::AllReduce& op) {
    return int64_t{4} * (op.n + 2);
  });
}
WAVEFUZZ_TARGET(counts_calls, staged_all_reduce<true>).with(staged_domain);
WAVEFUZZ_TARGET(stale_counter, staged_all_reduce<false>).with(staged_domain);
