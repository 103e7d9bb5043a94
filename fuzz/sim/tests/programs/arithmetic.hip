// The same functions run on the device and on the host, over seeded random operands, and must give the same bits.
#include <cmath>
#include <cstdint>
#include <random>

#include "check.h"

#pragma clang fp contract(off)

using Word = uint64_t;

template <class To, class From>
__host__ __device__ To as(From from) {
  return __builtin_bit_cast(To, from);
}

/// Hosts and devices disagree on a NaN's sign and payload.
__host__ __device__ Word bits(double value) { return value != value ? 1 : as<Word>(value); }

template <class T>
__host__ __device__ Word integers(Word x, Word y, Word z) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto a = static_cast<T>(x);
  const auto b = static_cast<T>(y);
  const int shift = z % (8 * sizeof(T));
  const bool divides = b != 0 && b != static_cast<T>(-1);
  T sum = 0;
  switch (z >> 8 & 15) {
    case 0: return static_cast<T>(Word(a) + Word(b));
    case 1: return static_cast<T>(Word(a) * Word(b) - z);
    case 2: return divides ? static_cast<T>(a / b) : 0;
    case 3: return divides ? static_cast<T>(a % b) : 0;
    case 4: return static_cast<T>(a >> shift);
    case 5: return static_cast<T>(Word(a) << shift);
    case 6: return a < b ? a : b;
    case 7: return (a <= b) + 2 * (a == b) + 4 * (a > b);
    case 8: return __builtin_add_overflow(a, b, &sum) ? 7 : sum;
    case 9: return __builtin_popcountg(static_cast<Unsigned>(a));
    case 10: return __builtin_clzg(static_cast<Unsigned>(a), 99) + 100 * __builtin_ctzg(static_cast<Unsigned>(b), 99);
    case 11:
      return static_cast<Unsigned>(Word(Unsigned(a)) << shift | Word(Unsigned(a)) >> (-shift & (8 * sizeof(T) - 1)));
    case 12: return __builtin_sub_overflow(a, b, &sum) ? 9 : sum;
    case 13: return bits(static_cast<float>(a));
    case 14: return bits(static_cast<double>(a));
    default: return (a & b) ^ (~a | static_cast<T>(z));
  }
}

template <class T>
__host__ __device__ Word reals(Word x, Word y, Word z) {
  // Half the time, numbers of a size that integers can hold.
  const auto pick = [&](Word word) {
    if (z & 1) return static_cast<T>(static_cast<int32_t>(word) / 65536.0);
    if constexpr (sizeof(T) == 8) return as<T>(word);
    if constexpr (sizeof(T) == 4) return as<T>(static_cast<uint32_t>(word));
  };
  const T a = pick(x);
  const T b = pick(y);
  switch (z >> 8 & 15) {
    case 0: return bits(a + b);
    case 1: return bits(a * b);
    case 2: return bits(a / b);
    case 3: return bits(__builtin_elementwise_fma(a, b, pick(z)));
    case 4: return bits(__builtin_elementwise_sqrt(a));
    case 5: return bits(__builtin_elementwise_floor(a)) ^ bits(__builtin_elementwise_ceil(b));
    case 6: return bits(__builtin_elementwise_roundeven(a)) ^ bits(__builtin_elementwise_round(b));
    case 7: return (a < b) + 2 * (a >= b) + 4 * (a != b) + 8 * !(a <= b);
    case 8: return __builtin_elementwise_abs(a) < 1e9 ? static_cast<int32_t>(a) : 0;
    case 9: return a >= 0 && a < 1e18 ? static_cast<uint64_t>(a) : 0;
    case 10: return bits(static_cast<float>(a));
    case 11: return bits(__builtin_elementwise_copysign(a, b));
    case 12: return __builtin_isnan(a) + 2 * __builtin_isinf(a) + 4 * __builtin_isnormal(a);
    case 13: return bits(static_cast<float>(static_cast<_Float16>(static_cast<float>(a))));
    case 14:
      return bits(
          static_cast<float>(static_cast<_Float16>(static_cast<float>(a)) * as<_Float16>(static_cast<uint16_t>(y))));
    default: return bits(-a - b);
  }
}

struct Record {
  uint8_t tag;
  uint16_t parts[5];
  Word total;
};

__host__ __device__ __attribute__((noinline)) Record fold(Record record, Word word) {
  record.parts[word % 5] += word >> 7;
  record.total = record.total * 31 + record.parts[record.tag++ % 5];
  return record;
}

/// Loops that lanes leave at different times, a private array, and a call by value.
__host__ __device__ Word control(Word x, Word y, Word z) {
  uint32_t table[13];
  for (int i = 0; i < 13; ++i) table[i] = x >> i;
  Record record{};
  for (Word outer = z % 7; outer > 0; --outer) {
    for (int inner = 0; inner < 20; ++inner) {
      x = x * 6364136223846793005 + y;
      if (x >> 61 == 0) break;
      if (x >> 61 == 1) continue;
      if (x >> 58 == 63) return record.total + 1;
      table[x % 13] ^= table[y++ % 13] + inner;
    }
    record = fold(record, table[outer]);
  }
  return record.total;
}

__host__ __device__ Word function(int which, Word x, Word y, Word z) {
  switch (which) {
    case 0: return integers<int8_t>(x, y, z) ^ integers<uint8_t>(y, x, z) << 1;
    case 1: return integers<int16_t>(x, y, z) ^ integers<uint16_t>(y, x, z) << 1;
    case 2: return integers<int32_t>(x, y, z) ^ integers<uint32_t>(y, x, z) << 1;
    case 3: return integers<int64_t>(x, y, z) ^ integers<uint64_t>(y, x, z) << 1;
    case 4: return reals<float>(x, y, z);
    case 5: return reals<double>(x, y, z);
    default: return control(x, y, z);
  }
}

__global__ void apply(int which, const Word* operands, Word* results, int count) {
  const int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (i < count) results[i] = function(which, operands[3 * i], operands[3 * i + 1], operands[3 * i + 2]);
}

__global__ void library(const float* x, float* results) {
  const float value = x[threadIdx.x];
  const float all[] = {expf(value),          logf(fabsf(value)),       sinf(value),
                       tanhf(value),         powf(fabsf(value), 1.5F), erff(value),
                       rsqrtf(fabsf(value)), float(exp(double(value)))};
  for (int i = 0; i < 8; ++i) results[8 * threadIdx.x + i] = all[i];
}

int main() {
  constexpr int kCount = 20001;
  std::mt19937_64 random(1);
  std::vector<Word> operands(3 * kCount);
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i] = i % 3 == 2 || random() % 2 ? random() : (random() >> random() % 64) - random() % 3;
  const Buffer<Word> input(operands);
  for (int which = 0; which < 7; ++which) {
    const Buffer<Word> output(kCount);
    apply<<<kCount / 91 + 1, dim3(13, 7)>>>(which, input, output, kCount);
    const std::vector<Word> results = output.read();
    for (int i = 0; i < kCount; ++i) {
      const Word* x = &operands[3 * i];
      CHECK(results[i] == function(which, x[0], x[1], x[2]), "function %d.%d of %lx, %lx, %lx gave %lx\n", which,
            int(x[2] >> 8 & 15), x[0], x[1], x[2], results[i]);
    }
  }

  std::vector<float> x(200);
  for (float& value : x) value = static_cast<float>(random() % 20000) / 1000 - 9.9995F;
  const Buffer<float> output(8 * x.size());
  library<<<1, x.size()>>>(Buffer<float>(x), output);
  const std::vector<float> results = output.read();
  for (size_t i = 0; i < results.size(); ++i) {
    const double v = x[i / 8];
    const double expected =
        std::vector{exp(v), log(fabs(v)), sin(v), tanh(v), pow(fabs(v), 1.5), erf(v), 1 / sqrt(fabs(v)), exp(v)}[i % 8];
    CHECK(fabs(results[i] - expected) <= 5e-7 * fabs(expected), "function %zu of %g gave %g\n", i % 8, v, results[i]);
  }
}
