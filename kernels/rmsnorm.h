// RMSNorm, one workgroup a row, with the row in registers. It may add a residual first and quantize afterwards.
#pragma once

#include "common/reduce.h"
#include "common/row_buffer.h"

namespace kernels::rmsnorm {

inline constexpr int kPerStep = 8;  // Elements that a thread takes at a time.
inline constexpr int kMostThreads = 256;

/// The parts that a faulty twin swaps.
struct Pieces : ReducePieces {
  using Elements = FloatTypes;
  using Offset = int64_t;
  static constexpr bool kTailPath = true;
  __device__ static uint32_t row_bound(int columns, int bits) { return columns * bits / 8; }
};

struct Rows {
  Rows(const wavefuzz::Tensor& tensor) : data(tensor.data<char>()), stride(tensor.row_stride) {}
  char* data;
  int64_t stride;
};

struct Arguments {
  Rows x, weight, out, residual_in, residual_out, scale;
  int n;
  int group;
  float eps;
  DType out_type;
  DType scale_type;
};

template <class P>
class Row {
 public:
  __device__ Row(Rows rows, int row, int columns, int bits)
      : buffer_(
            rows.data +
                int64_t{static_cast<typename P::Offset>(row) * static_cast<typename P::Offset>(rows.stride)} * bits / 8,
            P::row_bound(columns, bits)) {}

  template <class T>
  __device__ Pack<float, kPerStep> load(int column) const {
    constexpr int kPerLoad = 16 / sizeof(T);
    Pack<float, kPerStep> values;
#pragma unroll
    for (int first = 0; first < kPerStep; first += kPerLoad) {
      const uint32_t offset = (column + first) * sizeof(T);
      WordPack<4> words = buffer_.load(offset);
      if (P::kTailPath && sizeof(T) < 4) load_tail(buffer_, offset, words);
      const auto elements = bit_cast<Pack<T, kPerLoad>>(words);
#pragma unroll
      for (int i = 0; i < kPerLoad; ++i) values.at[first + i] = widen(elements.at[i]);
    }
    return values;
  }

  template <class T>
  __device__ void store(int column, const Pack<float, kPerStep>& values) const {
    constexpr int kPerStore = 16 / sizeof(T);
#pragma unroll
    for (int first = 0; first < kPerStep; first += kPerStore) {
      Pack<T, kPerStore> elements;
#pragma unroll
      for (int i = 0; i < kPerStore; ++i) elements.at[i] = narrow<T>(values.at[first + i]);
      store_words((column + first) * sizeof(T), bit_cast<WordPack<4>>(elements));
    }
  }

  template <int Words>
  __device__ void store_words(uint32_t offset, WordPack<Words> words) const {
    buffer_.store(offset, words);
    if (P::kTailPath) store_tail(buffer_, offset, words);
  }

 private:
  RowBuffer buffer_;
};

/// `values` are within the range of `type`.
__device__ inline WordPack<2> encode_bytes(const Pack<float, kPerStep>& values, DType type) {
  WordPack<2> words{};
#if defined(__gfx942__) || defined(__gfx950__)
  if (type == kNativeFp8) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int low = __builtin_amdgcn_cvt_pk_fp8_f32(values.at[4 * i], values.at[4 * i + 1], 0, false);
      words.at[i] = __builtin_amdgcn_cvt_pk_fp8_f32(values.at[4 * i + 2], values.at[4 * i + 3], low, true);
    }
    return words;
  }
#endif
#pragma unroll
  for (int i = 0; i < kPerStep; ++i) words.at[i / 4] |= encode_byte(values.at[i], type) << (i % 4 * 8);
  return words;
}

/// Stores the codes of one step's values, and the scale if they are their group's first.
template <class P>
__device__ inline void quantize(const Arguments& args, int row, int column, Pack<float, kPerStep> values, float amax) {
  const float largest = largest_code(args.out_type);
  float scale = fmaxf(amax, 1e-10F) / largest;
  if (args.scale_type == DType::kE8M0) scale = __uint_as_float((__float_as_uint(scale) + 0x7fffff) & 0x7f800000);
  const int group = args.group > 0 ? args.group : kPerStep * kMostThreads * 4;
  if ((column & (group - 1)) == 0 && column < args.n) {
    const int64_t index = row * args.scale.stride + column / group;
    if (args.scale_type == DType::kE8M0) {
      args.scale.data[index] = static_cast<char>(__float_as_uint(scale) >> 23);
    } else {
      reinterpret_cast<float*>(args.scale.data)[index] = scale;
    }
  }
  const float inverse = 1 / scale;
#pragma unroll
  for (float& value : values.at) value = fminf(fmaxf(value * inverse, -largest), largest);
  if (args.out_type != DType::kFp4)
    return Row<P>(args.out, row, args.n, 8).store_words(column, encode_bytes(values, args.out_type));
  WordPack<1> nibbles{};
#pragma unroll
  for (int i = 0; i < kPerStep; ++i) nibbles.at[0] |= encode(values.at[i], small_format(DType::kFp4)) << (4 * i);
  Row<P>(args.out, row, args.n, 4).store_words(column / 2, nibbles);
}

template <class T, int Steps, class P>
__global__ void __launch_bounds__(kMostThreads) kernel(Arguments args) {
  __shared__ float partial_sums[kMostThreads / kWaveSize];
  __shared__ float partial_maxima[kMostThreads / kWaveSize];
  const int row = blockIdx.x;
  const auto row_of = [&](Rows rows, int index) { return Row<P>(rows, index, args.n, 8 * sizeof(T)); };
  const auto column = [](int step) { return static_cast<int>((step * blockDim.x + threadIdx.x) * kPerStep); };

  Pack<float, kPerStep> values[Steps];
  float squares = 0;
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    values[step] = row_of(args.x, row).template load<T>(column(step));
    if (args.residual_in.data != nullptr) {
      const auto residual = row_of(args.residual_in, row).template load<T>(column(step));
#pragma unroll
      for (int i = 0; i < kPerStep; ++i) values[step].at[i] += residual.at[i];
      row_of(args.residual_out, row).template store<T>(column(step), values[step]);
    }
#pragma unroll
    for (const float value : values[step].at) squares += value * value;
  }
  const float factor =
      rsqrtf(reduce_workgroup<P>(squares, partial_sums, Sum{}) / static_cast<float>(args.n) + args.eps);

#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    const auto weight = row_of(args.weight, 0).template load<T>(column(step));
#pragma unroll
    for (int i = 0; i < kPerStep; ++i) values[step].at[i] *= factor * weight.at[i];
    if (args.scale.data == nullptr) row_of(args.out, row).template store<T>(column(step), values[step]);
  }
  if (args.scale.data == nullptr) return;

  float maxima[Steps] = {};
  float row_amax = 0;
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
#pragma unroll
    for (const float value : values[step].at) maxima[step] = fmaxf(maxima[step], fabsf(value));
    row_amax = fmaxf(row_amax, maxima[step]);
  }
  if (args.group == 0) row_amax = reduce_workgroup<P>(row_amax, partial_maxima, Max{});
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    quantize<P>(args, row, column(step), values[step],
                args.group == 0 ? row_amax : reduce_lanes(maxima[step], args.group / kPerStep, Max{}));
  }
}

template <class P>
void launch(const wavefuzz::RmsNorm& op) {
  const Arguments args{op.x, op.weight, op.out, op.residual_in, op.residual_out, op.scale,
                       op.n, op.group,  op.eps, op.out.dtype,   op.scale.dtype};
  P::Elements::dispatch(op.x.dtype, [&](auto element) {
    using T = decltype(element);
    const int steps = op.n <= kPerStep * kMostThreads ? 1 : 4;
    const int threads = divide_up(op.n, 64 * kPerStep * steps) * 64;
    (steps == 1 ? kernel<T, 1, P> : kernel<T, 4, P>)<<<op.m, threads, 0, op.stream>>>(args);
  });
}

inline wavefuzz::Target<wavefuzz::RmsNorm> domain(wavefuzz::Target<wavefuzz::RmsNorm> target) {
  return target.with(any_float_rows)
      .range("n", 1, 8192)
      .residual()
      .quantized({"none", "int8", "fp8_e4m3", "fp8_e4m3_fnuz", "fp8_e5m2", "fp8_e5m2_fnuz", "fp4"})
      .groups({0, 32, 128})
      .scales({"f32", "e8m0"})
      .straddle_rules({"default", "byte", "dword"});
}

}  // namespace kernels::rmsnorm
