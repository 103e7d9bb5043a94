// Arithmetic on typed scalars, in terms of the executor's 32-bit and 64-bit primitives. Instructions, intrinsics and
// inline assembly all come through here, so each operation's meaning is written once.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "fuzz/sim/decode/builder.h"

namespace wavefuzz::sim {

/// A floating-point format, by the name that the primitives give it.
struct Real {
  const char* name;
  int bits;
};
inline constexpr Real kF16{"f16", 16};
inline constexpr Real kBf16{"bf16", 16};
inline constexpr Real kF32{"f32", 32};
inline constexpr Real kF64{"f64", 64};
inline constexpr Real kFp6{"e2m3", 6};
inline constexpr Real kBf6{"e3m2", 6};
inline constexpr Real kFp4{"e2m1", 4};

/// Where a memory op goes.
struct Place {
  Access access;
  Regs address;           ///< And, for a buffer, the bytes left below its bound.
  bool per_lane = false;  ///< Whether equal addresses can mean different memory, as private ones do.
};

class Emitter : public Builder {
 public:
  Emitter(Program& program, const Architecture& architecture) : Builder(program), architecture_(architecture) {}

  [[nodiscard]] const Architecture& architecture() const { return architecture_; }
  /// This architecture's 8-bit formats.
  [[nodiscard]] Real fp8() const { return {architecture_.name == "gfx942" ? "e4m3fnuz" : "e4m3", 8}; }
  [[nodiscard]] Real bf8() const { return {architecture_.name == "gfx942" ? "e5m2fnuz" : "e5m2", 8}; }
  /// By its name in mnemonics, such as "fp8" or "bf16".
  [[nodiscard]] std::optional<Real> format(std::string_view name) const;

  /// Says that the kernel changes the wave's settings for arithmetic, so that each conversion must look at them.
  void follow_mode() { follows_mode_ = true; }
  Reg setting(Setting which);

  // Integers of up to 64 bits, held zero-extended.
  Reg number(uint64_t value, int bits = 32);
  Reg integer(const std::string& operation, int bits, Regs operands);
  Reg resize(Reg value, int from, int to, bool is_signed);
  Reg select(Reg condition, Reg yes, Reg no);
  Reg negate(Reg condition) { return emit("xor.i32", {condition, constant(1)}); }

  // Wider integers, as words from the lowest up.
  Regs extend_wide(Regs value, size_t words, bool is_signed);
  Regs add_wide(const Regs& a, const Regs& b, bool subtract);
  Regs multiply_wide(const Regs& a, const Regs& b);
  /// `operation` is shl, lshr or ashr.
  Regs shift_wide(const std::string& operation, Regs value, Reg count);
  /// `predicate` is eq, ne, ult, ule, slt or sle.
  Reg compare_wide(const std::string& predicate, const Regs& a, const Regs& b);

  // Words.
  Reg field(Reg word, int at, int width);
  Reg with_field(Reg word, int at, int width, Reg value);
  /// Packs elements of `bits` each, where that is at most 32, or 64, or there is one element, into 32-bit words.
  Regs to_words(const Regs& elements, int bits);
  Regs from_words(const Regs& words, int bits, size_t count);

  // Floating point.
  Reg real(const std::string& operation, Real type, Regs operands);
  /// For operations whose result is not of `type`, and whose operands after the first `count` are not either.
  Reg real_query(const std::string& operation, Real type, Regs operands, size_t count);
  Reg convert(Reg value, Real from, Real to);
  Reg to_integer(Reg value, Real from, int bits, bool is_signed);
  Reg from_integer(Reg value, int bits, bool is_signed, Real to);
  /// V_CVT_PK_*_F32 and the like: two fp32 values side by side in the low bits of a word.
  Reg convert_pair(Reg low, Reg high, Real to);
  /// The power of two that an e8m0 code stands for, as fp32.
  Reg power_of_two(Reg code);
  /// V_CVT_SCALEF32_*: widening multiplies by the exponent of `scale`, and narrowing divides by it.
  Reg convert_scaled(Reg value, Real from, Real to, std::optional<Reg> scale);
  /// V_DOT2_F32_*
  Reg dot2(Reg a, Reg b, Reg sum, Real type);
  /// V_DOT4 and V_DOT8
  Reg dot(Reg a, bool a_signed, Reg b, bool b_signed, Reg sum, int bits);

  // Lanes.
  Reg lane_id();
  /// V_MBCNT: `sum` plus the set bits of `mask` below this lane, where the mask stands for lanes from `first`.
  Reg count_lanes_below(Reg mask, int first, Reg sum);
  Reg dpp(Reg old, Reg source, uint32_t control, uint32_t row_mask, uint32_t bank_mask, bool bound_control);
  /// Whether this lane's bit of a 64-bit mask is set.
  Reg lane_bit(Reg mask);
  /// V_WRITELANE
  Reg write_lane(Reg value, Reg lane, Reg old);
  /// Each lane's `source` from the lane that `map` gives it, whether that is active or not.
  Reg from_lane(Reg source, const std::function<uint32_t(uint32_t)>& map);
  /// What DS_READ_*_TR_B* does to the words that it has read, whose elements have `bits` each.
  Regs transpose(const Regs& words, int bits);
  Reg swizzle(Reg source, uint32_t pattern);
  /// V_PERMLANE16_SWAP and V_PERMLANE32_SWAP, for rows of `width` lanes.
  Regs swap_rows(Reg first, Reg second, uint32_t width);

  /// A value as `base` + `index` * `scale`, where all lanes share the base. The index may be narrower than the value.
  struct Sum {
    std::optional<Reg> base;
    std::optional<Reg> index{};
    uint32_t scale = 1;
    bool is_signed = false;
  };
  /// Call it where an address is made, so that its parts are made there too, and not in some loop that uses it.
  Sum take_apart(Reg value, int depth = 8);

  // Memory, as words; `bytes` may be any size.
  Place buffer(const Regs& descriptor, Reg offset, Reg scalar_offset, std::optional<Reg> index = std::nullopt);
  /// Each lane's data goes to the wave's address in shared memory, plus a slot for each lane before it.
  void load_to_shared(const Place& from, Place to, uint32_t bytes);
  Regs load(Place place, uint32_t bytes);
  void store(Place place, uint32_t bytes, const Regs& words);
  Regs update(const Place& place, uint32_t bytes, const Regs& words);

 private:
  Reg low(Reg pair);
  Reg high(Reg pair);
  Reg pair(Reg low, Reg high);
  Reg pack(std::span<const Reg> parts, int bits);
  Reg clamp_overflow(Reg value, Real to);
  Reg structured_room(const Regs& descriptor, Reg index, Reg offset, Reg raw_room);
  Reg scaled_index(const Sum& sum, int bits);
  Sum add_sums(const Sum& a, const Sum& b, int bits);
  /// `value` without the constants that are added in it, which go into `constant`.
  Reg without_constant(Reg value, uint64_t& constant, int depth = 6);
  /// The base and the index. Completes `access` with how they make the address.
  Regs address_operands(Reg address, Access& access);
  Regs access(const char* operation, const Place& place, uint32_t bytes, const Regs& words, bool has_result);

  const Architecture& architecture_;
  bool follows_mode_ = false;
  std::map<Reg, Sum> sums_;
  std::map<std::pair<Reg, int>, Regs> packed_;  // By word and element width.
};

}  // namespace wavefuzz::sim
