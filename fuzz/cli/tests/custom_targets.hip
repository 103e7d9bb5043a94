// Custom ops for custom_op_test.cpp. A knob named "fault" plants one where it is not 0.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <wavefuzz/reference.h>

using wavefuzz::Custom;
using wavefuzz::Reference;

static wavefuzz::Target<Custom> rows(wavefuzz::Target<Custom> target) {
  return target.dtypes({"f16"}).size("m", 1, 8).size("n", 1, 300).input("x", {"m", "n"}).independent_rows("m");
}

// out = round(x * rstd) * weight, with the variance summed backwards.
__global__ void norm(__half* out, const __half* x, const __half* weight, int n, int fault) {
  x += blockIdx.x * n;
  float squares = 0;
  for (int i = n - 1; i >= 0; --i) {
    squares += float(x[i]) * float(x[i]);
    if (fault == 1) squares = float(__half(fminf(squares, 6e4F)));
  }
  if (fault == 2 && blockIdx.x > 0) squares += float(x[-1]) * float(x[-1]);
  if (fault == 5 && blockIdx.x > 0) squares += 0 * float(x[-1]);
  for (int i = threadIdx.x; i < n - (fault == 3 ? 1 : 0); i += blockDim.x) {
    const float normalized = float(x[i]) * rsqrtf(squares / n + 1e-5F);
    out[blockIdx.x * n + i] = (fault == 4 ? normalized : float(__half(normalized))) * float(weight[i]);
  }
}
static void launch_norm(const Custom& op) {
  norm<<<op.size("m"), 64, 0, op.stream>>>(op["out"].data<__half>(), op["x"].data<__half>(),
                                           op["weight"].data<__half>(), op.size("n"), op.knob("fault"));
}
static wavefuzz::Target<Custom> norm_domain(wavefuzz::Target<Custom> target) {
  return target.with(rows).input("weight", {"n"}).output("out", {"m", "n"}).knob("fault", {0, 1, 2, 3, 4, 5});
}
WAVEFUZZ_TARGET(norm, launch_norm).with(norm_domain).reference([](const Reference& op) {
  const auto rstd = (op["x"].square().rowwise().mean() + 1e-5).rsqrt().eval();
  op["out"] = rounded(op["x"].colwise() * rstd, op.dtype("x")).rowwise() * op.vector("weight");
});
WAVEFUZZ_TARGET(unreferenced, launch_norm).with(norm_domain);

// out = relu(x w^T), with a threshold that rounding may put on either side.
__global__ void linear(float* out, const __half* x, const __half* w, int n, int fault) {
  float sum = 0;
  for (int i = fault; i < n; ++i) sum += float(x[blockIdx.x * n + i]) * float(w[threadIdx.x * n + i]);
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum / 3 * 3 > 1 ? sum : -1;
}
WAVEFUZZ_TARGET(
    linear,
    +[](const Custom& op) {
      linear<<<op.size("m"), op.size("p"), 0, op.stream>>>(op["out"].data<float>(), op["x"].data<__half>(),
                                                           op["w"].data<__half>(), op.size("n"), op.knob("fault"));
    })
    .with(rows)
    .size("p", 1, 9)
    .input("w", {"p", "n"})
    .output("out", {"m", "p"}, {.type = "f32"})
    .knob("fault", {0, 1})
    .reference([](const Reference& op) {
      const wavefuzz::Array sums = op["x"].matrix() * op["w"].matrix().transpose();
      op["out"] = (sums / 3 * 3 > 1).select(sums, -1);
    });

// Each segment's sum of logarithms goes to its slot of a cache, unless that is -1.
__global__ void segments(float* cache, const float* x, const int* starts, const int64_t* slots, int fault) {
  float sum = 0;
  for (int i = starts[blockIdx.x]; i < starts[blockIdx.x + 1]; ++i) sum += __logf(x[i]);
  if (slots[blockIdx.x] >= 0 || fault == 1) cache[slots[blockIdx.x]] += sum;
}
WAVEFUZZ_TARGET(
    segments,
    +[](const Custom& op) {
      segments<<<op.size("count"), 1, 0, op.stream>>>(op["cache"].data<float>(), op["x"].data<float>(),
                                                      op["starts"].data<int>(), op["slots"].data<int64_t>(),
                                                      op.knob("fault"));
    })
    .size("count", 1, 9)
    .size("n", 1, 99)
    .size("ends", [](const Custom& op) { return op.size("count") + 1; })
    .input("x", {"n"}, {.low = 0.25, .high = 9})
    .offsets("starts", {"ends"}, "n")
    .distinct_indices("slots", {"count"}, "2*count", {.type = "int64", .low = -1})
    .updated("cache", {"2*count"})
    .knob("fault", {0, 1})
    .reference([](const Reference& op) {
      for (int i = 0; i < op.size("count"); ++i) {
        const int first = op.index("starts", i);
        if (op.index("slots", i) >= 0)
          op["cache"](op.index("slots", i)) +=
              op.vector("x").segment(first, op.index("starts", i + 1) - first).log().sum();
      }
    });

// Sums the gains of the rows whose own sum is above a threshold, which rounding decides for some. Starts from zeros.
__global__ void gated(float* out, const float* x, const float* gains, const int* lengths, int n) {
  float mean = 0;
  for (int i = 0; i < n; ++i) mean += (x[blockIdx.x * n + i] - mean) / (i + 1);
  if (mean > 0.5F) atomicAdd(out, gains[blockIdx.x] / lengths[blockIdx.x]);
}
WAVEFUZZ_TARGET(
    gated,
    +[](const Custom& op) {
      gated<<<op.size("m"), 1, 0, op.stream>>>(op["out"].data<float>(), op["x"].data<float>(),
                                               op["gains"].data<float>(), op["lengths"].data<int>(), op.size("n"));
    })
    .size("m", 1, 40)
    .size("n", 1, 64)
    .size("halves", [](const Custom& op) { return op.size("n") / 2; })
    .size("ratio", [](const Custom& op) { return op.size("n") / op.size("halves"); })
    .input("x", {"m", "n"}, {.low = 0.499999, .high = 0.500001})
    .input("gains", {"m"})
    .indices("lengths", {"m"}, "n", {.low = 1})
    .updated("out", {"1"}, {.low = 0, .high = 0})
    .reference([](const Reference& op) {
      op["out"] = 0;
      for (int i = 0; i < op.size("m"); ++i) {
        if (running_mean(op["x"].row(i)) > 0.5) op["out"](0) += op["gains"](i) / op["lengths"](i);
      }
    });

// Copies the even elements. The odd ones are NaN, with another payload in each call.
__global__ void copy_even(float* out, const float* x, int payload) {
  out[blockIdx.x] = blockIdx.x % 2 == 0 ? x[blockIdx.x] : __int_as_float(0x7fc00000 + payload);
}
WAVEFUZZ_TARGET(
    half_defined,
    +[](const Custom& op) {
      static int calls = 0;
      copy_even<<<op.size("n"), 1, 0, op.stream>>>(op["out"].data<float>(), op["x"].data<float>(), ++calls);
    })
    .size("n", 1, 40)
    .input("x", {"n"})
    .output("out", {"n"})
    .deterministic()
    .reference([](const Reference& op) {
      for (int i = 0; i < op.size("n"); ++i) op["out"](i) = i % 2 == 0 ? op["x"](i) : wavefuzz::Real::any();
    });

__global__ void mask(float* out, bool faulty) { out[blockIdx.x] = blockIdx.x == 0 ? -INFINITY : faulty ? 1 : INFINITY; }
WAVEFUZZ_TARGET(
    infinite, +[](const Custom& op) { mask<<<2, 1, 0, op.stream>>>(op["out"].data<float>(), op.knob("fault") == 1); })
    .output("out", {"2"})
    .knob("fault", {0, 1})
    .tolerance(0.1, 0)
    .reference([](const Reference& op) {
      op["out"](0) = -INFINITY;
      op["out"](1) = INFINITY;
    });

// Mistakes in the declaration.
static void nothing(const Custom& /*op*/) {}
WAVEFUZZ_TARGET(unknown_size, nothing).with(rows).output("out", {"m", "2*k"});
WAVEFUZZ_TARGET(unknown_type, nothing).with(rows).output("out", {"m"}, {.type = "half"});
WAVEFUZZ_TARGET(
    unknown_tensor, +[](const Custom& op) { static_cast<void>(op["y"]); })
    .with(rows)
    .output("out", {"m", "n"});
WAVEFUZZ_TARGET(no_such_rows, nothing).with(rows).output("out", {"m", "n", "n"});
WAVEFUZZ_TARGET(narrow_range, nothing)
    .size("n", 1, 9)
    .input("x", {"n"}, {.type = "bf16", .low = 0.9991, .high = 0.9992});
WAVEFUZZ_TARGET(no_tensors, nothing).size("n", 1, 9);
WAVEFUZZ_TARGET(not_custom, +[](const wavefuzz::Softmax&) {}).input("mask", {"n"});
WAVEFUZZ_TARGET(wrong_shape, nothing).with(rows).output("out", {"m", "2*n"}).reference([](const Reference& op) {
  op["out"] = op["x"];
});
WAVEFUZZ_TARGET(undefined, nothing).with(rows).output("out", {"m", "n"}).reference([](const Reference& op) {
  op["out"] = erf(op["x"].sign()).log10() * std::numeric_limits<wavefuzz::Real>::lowest() / 0;
});
