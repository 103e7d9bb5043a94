#include "fuzz/driver/worker/coverage_map.h"

#include <emmintrin.h>

#include <algorithm>
#include <bit>

namespace wavefuzz {
namespace {

/// One count from each range that libFuzzer takes for a feature of its own (CounterToFeature in FuzzerTracePC.h).
/// Places that share a counter differ in these, and the latest to be found prevails.
constexpr std::array<uint8_t, 8> kCounts{1, 2, 3, 4, 8, 16, 32, 128};

[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] alignas(
    64) std::array<uint8_t, CoverageMap::kPlaces / kCounts.size()> counters;

}  // namespace

bool CoverageMap::mark(size_t place) {
  uint16_t& number = numbers_[place % kPlaces];
  const bool first = number == 0;
  if (first) number = ++known_;
  uint8_t& counter = counters[(number - 1) % counters.size()];
  counter = std::max(counter, kCounts[(number - 1) / counters.size()]);
  return first;
}

bool CoverageMap::collect() {
  constexpr size_t kLine = 64;
  const auto set_among = [](__m128i bytes) {
    return static_cast<uint16_t>(~_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())));
  };
  bool news = false;
  for (size_t start = 0; start < kPlaces; start += kLine) {
    const auto* line = reinterpret_cast<const __m128i*>(&hits[start]);
    if (set_among(line[0] | line[1] | line[2] | line[3]) == 0) continue;
    uint64_t set = 0;
    for (int part = 0; part < 4; ++part) set |= uint64_t{set_among(line[part])} << (16 * part);
    for (; set != 0; set &= set - 1) news |= mark(start + std::countr_zero(set));
    std::fill_n(&hits[start], kLine, 0);
  }
  return news;
}

}  // namespace wavefuzz
