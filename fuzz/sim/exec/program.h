// A kernel decoded into flat ops, each of which does its work for a whole wave.
//
// Every value is a register of 32-bit or 64-bit lanes in the wave's frame, held in chunks of sixteen lanes. A value
// that all lanes share has one chunk and a step of zero, so one loop serves shared and per-lane operands alike.
// Ops write every lane, active or not; only the copies on control-flow edges honour the execution mask.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/sim/exec/stencil.h"
#include "fuzz/sim/inspector.h"

namespace wavefuzz::sim {

/// The executor's own limit, as opposed to a kernel's fault.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr uint32_t kChunkLanes = 16;
inline constexpr uint32_t kMaxChunks = kMaxLanes / kChunkLanes;

constexpr uint64_t all_lanes(uint32_t chunks) { return ~0ULL >> (64 - chunks * kChunkLanes); }

struct Slot {
  uint32_t offset;  ///< Bytes from the start of the frame.
  uint32_t step;    ///< Bytes from one chunk to the next.
};

struct Op;
struct Primitive;
struct Wave;

/// Returns the next op, or null when the wave stops running.
using Handler = const Op* (*)(const Op*, std::byte* frame, Wave&);

struct Op {
  /// The primitive's handler. At the start of a piece it is one that counts runs, and later the piece's machine code.
  mutable Handler run;
  const Primitive* primitive;
  const Slot* slots;  ///< Results, then operands.
  uint64_t immediate;
  uint32_t site;
  uint8_t chunks;  ///< Of the result.
  uint8_t results;
  uint8_t operands;
  bool effect;  ///< Whether it touches anything but the frame.
  /// At the start of a piece: how many more times the interpreter may run it before it is compiled.
  mutable uint32_t patience = 0;
};

/// An operation that the decoder can ask for by name.
struct Primitive {
  enum class Kind : uint8_t {
    kLanewise,  ///< Each lane's result follows from that lane's operands.
    kVarying,   ///< Reads the wave's state or other lanes.
    kUniform,   ///< The same, with one result for all lanes.
    kEffect,
  };
  Handler run;
  Kind kind;
  uint8_t result_bytes = 4;
  // Of a lanewise one.
  uint8_t operands = 0;
  std::array<uint8_t, 3> operand_bytes{};
  /// For a lanewise one, a function of pointers to a chunk of the result and of each operand. Otherwise `fetch`,
  /// `store_first` or `gather_chunk`.
  const Stencil* stencil = nullptr;
};

const Primitive* find_primitive(std::string_view name);

// Flat addresses. Global memory has its host address. The other spaces sit in apertures that no host address reaches,
// and inside those each variable has a window of its own, so that an overrun hits nothing.
inline constexpr uint64_t kSharedAperture = 1ULL << 60;
inline constexpr uint64_t kPrivateAperture = 2ULL << 60;
inline constexpr uint64_t kArgumentAperture = 3ULL << 60;
inline constexpr uint64_t kFunctionAperture = 4ULL << 60;
inline constexpr int kWindowBits = 20;
inline constexpr uint32_t kMaxVariableBytes = 1U << (kWindowBits - 1);
/// No variable lies below this, so such an address was not derived from one.
inline constexpr uint32_t kAbsoluteSharedBytes = 160 << 10;
inline constexpr uint32_t kMaxVariables = (1U << (32 - kWindowBits)) - 1;

constexpr uint32_t variable_address(size_t index) {
  return (static_cast<uint32_t>(index) << kWindowBits) + kMaxVariableBytes;
}

// The argument segment: the dispatch packet, the implicit arguments, then the kernel's own.
inline constexpr uint32_t kDispatchPacketOffset = 0;
inline constexpr uint32_t kImplicitArgumentsOffset = 64;
inline constexpr uint32_t kGridBarrierOffset = kImplicitArgumentsOffset + 88;  // hidden_multigrid_sync_arg
inline constexpr uint32_t kExplicitArgumentsOffset = 320;

enum class Scope : uint8_t { kNone, kWorkgroup, kDevice, kSystem };

/// What assembly can leave in a wave for later instructions.
enum class Setting : uint8_t {
  kM0,
  kClampOverflow,  ///< MODE.FP16_OVFL
};

enum class Update : uint8_t {
  kExchange,
  kCompareExchange,
  kAdd,
  kSub,
  kAnd,
  kNand,
  kOr,
  kXor,
  kMax,
  kMin,
  kUnsignedMax,
  kUnsignedMin,
  kIncrementWrap,
  kDecrementWrap,
  kFloatAdd,
  kFloatSub,
  kFloatMax,
  kFloatMin,
  kHalfAdd,
  kBfloatAdd,
};

/// How an address follows from a base and an index.
enum class Indexing : uint8_t {
  kLocal,     ///< Both have 32 bits, and so has the address.
  kSigned,    ///< A 64-bit base and a 32-bit index.
  kUnsigned,  ///< The same.
  kWide,      ///< Both have 64 bits.
};

/// How the addresses of a wave's active lanes lie.
enum class Pattern : uint8_t {
  kRun,    ///< Each follows on from the one before.
  kRows,   ///< The same, within each chunk.
  kSpots,  ///< Each chunk has one.
  kScatter,
};

/// One of several loads that are checked together.
struct Member {
  uint32_t site;
  uint32_t delta;  ///< Bytes past the first one's address.
};
inline constexpr uint32_t kLargestDelta = 1 << 16;

/// What a load, store or atomic op knows statically; its `immediate` indexes `Program::accesses`.
/// The operands are the base, the index, then for a buffer the bytes left below the bound, then the data as 32-bit
/// words. The address is base + index * `scale` + `displacement`.
struct Access {
  uint64_t displacement = 0;
  uint64_t aperture = 0;  ///< Of a 32-bit address.
  uint32_t alignment = 1;
  bool buffer = false;
  bool atomic = false;          ///< Or volatile: two such accesses never race.
  bool signals = false;         ///< May hand order from wave to wave, as a flag does.
  bool observed = true;         ///< Whether the kernel uses the value read.
  bool polls = false;           ///< Whether it is atomic and decides a branch, as the load in a spin-wait does.
  bool bypasses_cache = false;  ///< Needs order, but no fence.
  bool speculative = false;     ///< The compiler hoisted it out of its condition, so a race on it means nothing.
  Update update = Update::kExchange;

  Indexing indexing = Indexing::kWide;
  uint32_t bytes = 0;  ///< For each lane.
  uint32_t scale = 1;
  uint32_t step = 0;  ///< Of the index, between adjacent addresses. 0 if there can be none.
  Member member{};    ///< For when it is checked alone.

  /// What the interpreter has met, which tells the compiler what to expect.
  mutable struct {
    std::array<uint64_t, 4> patterns;  ///< Whatever compiled code would refuse counts as scattered.
    bool gaps;
  } seen{};

  /// The aperture that it is expected in, or 0 for global memory.
  [[nodiscard]] uint64_t space() const {
    return displacement >> 32 == kArgumentAperture >> 32 ? kArgumentAperture : aperture;
  }
  [[nodiscard]] bool is_plain() const { return !atomic && !signals && aperture != kPrivateAperture; }
};

struct Copy {
  Slot to;
  Slot from;
  uint32_t lane_bytes;
  uint32_t last_use;  ///< The last op that needs the result.
};

/// A control-flow edge. A branch's `immediate` indexes its first; the edge for a false condition follows.
struct Edge {
  uint32_t block;
  uint32_t coverage;
  std::vector<Copy> copies;
  /// Whether the copies must leave other lanes alone: those wait at the block, or the kernel can read them.
  bool merges = true;
};

struct Block {
  uint32_t first_op;
  uint32_t body_op;  ///< The ops before it give a wave the same results throughout a launch.
  /// Whether a barrier or shared memory can be reached from here: lanes waiting here must not miss a barrier.
  bool cooperates;
  /// Whether a wave whose slice is spent gives way here: at a loop's header, and anywhere in a kernel that can tell.
  bool yields = false;
  mutable uint64_t entries = 0;   ///< Compiled code leaves out all but the first.
  std::vector<uint32_t> lines{};  ///< In `Program::file`.
};

struct Variable {
  std::string name;
  uint32_t bytes;
};

struct Argument {
  uint32_t offset;
  uint32_t bytes;
};

/// One of a frame's cache lines.
struct alignas(64) Line {
  std::array<std::byte, 64> bytes;
};

struct Program {
  std::string name;
  std::string file;  ///< That defines the kernel.
  int wave_size = 0;
  uint32_t max_workgroup_size = kMaxWorkgroupSize;
  uint32_t coverage = 0;  ///< Where this kernel's counters start.
  /// The kernel's own, then the address of each of `globals` on the launch's device.
  std::vector<Argument> arguments;
  std::vector<std::string> globals;
  uint32_t argument_bytes = kExplicitArgumentsOffset;
  /// The first is the dynamic shared memory, whose size the launch gives.
  std::vector<Variable> shared{{"dynamic shared memory", 0}};
  std::vector<Variable> privates;

  std::vector<Op> ops;
  std::vector<Slot> slots;
  std::vector<uint32_t> last_uses;  ///< Beside `slots`: the last op that needs what the slot holds there.
  std::vector<Block> blocks;        ///< Each loop is contiguous, and only a loop's last block jumps backwards.
  std::vector<Edge> edges;
  std::vector<Access> accesses;
  std::vector<Site> sites;  ///< The first is the kernel itself.
  /// What the decoder could not handle. Each stops the run only if a wave reaches it.
  std::vector<std::string> unsupported;
  std::vector<Line> initial_frame;
  uint32_t constant_bytes = 0;  ///< At its start.

  [[nodiscard]] uint64_t static_shared_bytes() const {
    uint64_t bytes = 0;
    for (const Variable& variable : shared) bytes += variable.bytes;
    return bytes;
  }
};

}  // namespace wavefuzz::sim
