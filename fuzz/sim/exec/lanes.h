// Reading and writing a wave's registers, and the table that primitives are added to.
#pragma once

#include <bit>
#include <string>
#include <unordered_map>

#include "fuzz/sim/exec/wave.h"
#include "reference/simd.h"

namespace wavefuzz::sim {

using namespace simd;
static_assert(kChunkLanes == simd::kWidth);

template <class V>
[[gnu::always_inline]] inline V get(const std::byte* frame, Slot slot, uint32_t chunk) {
  return load<V>(frame + slot.offset + size_t{chunk} * slot.step);
}

template <class V>
[[gnu::always_inline]] inline void put(std::byte* frame, Slot slot, uint32_t chunk, V value) {
  store(frame + slot.offset + size_t{chunk} * slot.step, value);
}

template <class T>
[[gnu::always_inline]] inline T get_lane(const std::byte* frame, Slot slot, uint32_t lane) {
  return load<T>(frame + slot.offset + (slot.step != 0 ? lane * sizeof(T) : 0));
}

/// The lanes for which `test(chunk)` is nonzero.
template <class Test>
[[gnu::always_inline]] inline uint64_t lanes_where(uint32_t chunks, Test test) {
  uint64_t lanes = bits(test(0)) | (bits(test(1)) << 16);
  if (chunks > 2) lanes |= uint64_t{bits(test(2)) | (bits(test(3)) << 16)} << 32;
  return lanes;
}

[[gnu::always_inline]] inline uint32_t first_lane(uint64_t lanes) { return std::countr_zero(lanes); }

/// The active lanes in which a register differs between the real frame and its twin.
template <class T>
uint64_t twin_differs(Wave& wave, Slot slot) {
  return wave.exec & lanes_where(wave.chunks, [&](uint32_t chunk) {
           return get<Vec<T>>(wave.registers(), slot, chunk) != get<Vec<T>>(wave.twin_registers(), slot, chunk);
         });
}

/// Stops the wave, which will go on from `next`.
inline const Op* pause(Wave& wave, const Op* next, Wave::State state = Wave::State::kRunning) {
  wave.next = next;
  wave.state = state;
  return nullptr;
}

class PrimitiveTable {
 public:
  void add(const std::string& name, Handler run, Primitive::Kind kind, uint8_t result_bytes = 4) {
    add(name, {run, kind, result_bytes});
  }
  void add(const std::string& name, const Primitive& primitive) { primitives_[name] = primitive; }
  /// Adds a function from chunks to a chunk.
  template <class F>
  void lanewise(const std::string& name, F /*function*/) {
    add_lanewise<F>(name, &F::operator());
  }
  [[nodiscard]] const Primitive* find(std::string_view name) const {
    const auto at = primitives_.find(std::string(name));
    return at != primitives_.end() ? &at->second : nullptr;
  }

 private:
  template <class F, class Result, class... Operands>
  static void apply(Result* result, const Operands*... operands) {
    *result = F{}(*operands...);
  }

  template <class F, class Result, class First, class... Rest>
  void add_lanewise(const std::string& name, Result (F::* /*call*/)(First, Rest...) const) {
    const Handler run = [](const Op* op, std::byte* frame, Wave&) {
      [&]<size_t... I>(std::index_sequence<I...>) {
        const Slot result = op->slots[0];
        const Slot first = op->slots[1];
        const std::array<Slot, sizeof...(I)> rest{op->slots[I + 2]...};
        const uint32_t chunks = op->chunks;
        const auto each_chunk = [&](auto compute) {
          uint32_t chunk = 0;
#pragma nounroll
          do {
            put(frame, result, chunk, compute(get<First>(frame, first, chunk), chunk));
          } while (++chunk < chunks);
        };
        // Most ops have one operand that varies. What follows from the others is then worked out once.
        if ((... && (rest[I].step == 0))) {
          each_chunk([... shared = Rest(get<Rest>(frame, rest[I], 0)[0])](First own, uint32_t) {
            return F{}(own, shared...);
          });
        } else {
          each_chunk([&](First own, [[maybe_unused]] uint32_t chunk) {
            return F{}(own, get<Rest>(frame, rest[I], chunk)...);
          });
        }
      }(std::index_sequence_for<Rest...>{});
      return op + 1;
    };
    add(name, {run,
               Primitive::Kind::kLanewise,
               sizeof(Result) / kChunkLanes,
               1 + sizeof...(Rest),
               {sizeof(First) / kChunkLanes, sizeof(Rest) / kChunkLanes...},
               &kStencil<apply<F, Result, First, Rest...>>});
  }

  std::unordered_map<std::string, Primitive> primitives_;
};

void add_integer_primitives(PrimitiveTable& table);
void add_float_primitives(PrimitiveTable& table);
void add_conversion_primitives(PrimitiveTable& table);
void add_cross_lane_primitives(PrimitiveTable& table);
void add_matrix_primitives(PrimitiveTable& table);
void add_control_primitives(PrimitiveTable& table);
void add_memory_primitives(PrimitiveTable& table);
void add_heap_primitives(PrimitiveTable& table);
void add_print_primitives(PrimitiveTable& table);

/// Applies a scalar function lane by lane, for the rare operations that have no vector form.
template <class V, class F, class... Rest>
[[gnu::always_inline]] inline V each_lane(F function, V a, Rest... rest) {
  V out;
#pragma nounroll
  for (int lane = 0; lane < simd::kWidth; ++lane) out[lane] = function(a[lane], rest[lane]...);
  return out;
}

/// A comparison's result as the 0 or 1 that an i1 register holds.
template <class V>
[[gnu::always_inline]] inline U32 truth(V comparison) {
  return to<uint32_t>(comparison) & 1U;
}

}  // namespace wavefuzz::sim
