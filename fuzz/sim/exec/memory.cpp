// A wave's access is cut into runs of lanes with adjacent addresses, and each run is checked as one range. Most loads
// need less: where nothing can race with them yet, a bounds test on all lanes at once is enough.
#include "fuzz/sim/exec/memory.h"

#include <fmt/core.h>

#include <utility>

#include "fuzz/sim/exec/quick.h"
#include "fuzz/sim/exec/race.h"
#include "fuzz/sim/exec/update.h"

namespace wavefuzz::sim {
namespace {

constexpr size_t kMostDeferredReads = 4096;

/// One execution of an op that moves `Bytes` a lane through addresses of type `Address`.
template <uint32_t Bytes, class Address>
class Request {
 public:
  static constexpr uint32_t kWords = Staging<Bytes>::kWords;

  [[gnu::always_inline]] Request(const Op* op, std::byte* frame, Wave& wave)
      : op_(op), frame_(frame), wave_(wave), access_(wave.program.accesses[op->immediate]), lanes_(wave.exec) {
    addresses_[0] = 0;
    for (uint32_t chunk = 0; chunk < wave.chunks; ++chunk) addresses_[1 + chunk] = addresses_in(frame, chunk);
    // A result that all lanes share is loaded once.
    if (op->results > 0 && op->slots[0].step == 0) lanes_ &= -lanes_;
    if (access_.alignment > 1) check_alignment();
    if (wave.twinned) check_twin_address();
    if (access_.buffer) apply_descriptor();
    if (lanes_ != (op->results > 0 && op->slots[0].step == 0 ? 1 : wave.exec) || !wave.is_whole()) {
      wave.context.cover(wave.program.coverage + 2 * op->site + (straddling_ != 0 ? 1 : 0));
    }
  }

  [[gnu::always_inline]] const Op* load() {
    Transfer transfer = begin();
    if (lanes_ == 0 || access_.atomic || !load_unstamped(transfer)) {
      staging_.bytes.fill({});
      uint64_t last_address = 0;
      const std::byte* last = nullptr;
      for_each_run([&](Region* region, uint64_t address, uint64_t size, uint64_t at) {
        // Lanes often read one address, and one check answers for them all.
        const bool is_common = size == Bytes && region != nullptr && region->space != Region::Space::kPrivate;
        if (is_common && last != nullptr && address == last_address && !transfer.differs) {
          std::memcpy(&staging_.bytes[at], last, Bytes);
          return;
        }
        read(transfer, region, address, size, at);
        last_address = address;
        last = is_common ? &staging_.bytes[at] : nullptr;
      });
      deliver(frame_, staging_.bytes.data(), lanes_ | straddling_);
    }
    if (access_.signals && access_.observed) observe();
    return finish_load(transfer);
  }

  [[gnu::always_inline]] const Op* store() {
    Transfer transfer = begin();
    wave_.has_stored |= (lanes_ | straddling_) != 0;
    stage_operands(transfer, data_slots());
    if (!access_.atomic && !transfer.differs) lanes_ &= ~repeaters();
    // Short runs are quicker lane by lane.
    const int runs = std::popcount(lanes_ & ~followers());
    if (!access_.atomic && !transfer.differs && runs > 2 && runs * 8 > std::popcount(lanes_))
      store_uncontested(transfer);
    for_each_run([&](Region* region, uint64_t address, uint64_t size, uint64_t at) {
      write(transfer, region, address, size, at);
    });
    if (access_.signals) signal(false);
    return op_ + 1;
  }

  const Op* update() {
    wave_.has_stored |= lanes_ != 0;
    Staging<Bytes> operands;
    Staging<Bytes> twin_operands;
    Staging<Bytes> expected;
    Staging<Bytes> results;
    Staging<Bytes> result_difference;
    operands.gather(frame_, data_slots(), wave_.chunks);
    twin_operands.gather(wave_.twinned ? wave_.twin_registers() : frame_, data_slots(), wave_.chunks);
    expected.gather(frame_, data_slots() + (access_.update == Update::kCompareExchange ? kWords : 0), wave_.chunks);
    // An exchange whose result is unused is a store, and the old value is nobody's business.
    const bool reads = access_.observed || access_.update != Update::kExchange;
    Transfer loading = begin();
    Transfer storing = begin();
    storing.staged = results.bytes.data();
    storing.difference = result_difference.bytes.data();
    staging_.bytes.fill({});
    straddling_ = 0;
    if (access_.signals && access_.observed) observe();
    for_each_run([&](Region* region, uint64_t address, uint64_t size, uint64_t at) {
      if (reads) read(loading, region, address, size, at);
      storing.differs = loading.differs || wave_.twinned;
      for (uint64_t i = at; i < at + size; i += Bytes) {
        const uint64_t old = value_at(staging_, i);
        const uint64_t result = apply(access_.update, Bytes, old, value_at(operands, i), value_at(expected, i));
        std::memcpy(&results.bytes[i], &result, Bytes);
        if (!storing.differs) continue;
        const uint64_t twin_old = loading.differs ? old ^ value_at(difference_, i) : old;
        const uint64_t difference =
            result ^ apply(access_.update, Bytes, twin_old, value_at(twin_operands, i), value_at(expected, i));
        std::memcpy(&result_difference.bytes[i], &difference, Bytes);
      }
      write(storing, region, address, size, at);
    });
    // A wave that has observed its flags knows all that they carried.
    if (access_.signals) signal(!access_.observed);
    deliver(frame_, staging_.bytes.data(), lanes_);
    loading.differs = loading.differs && access_.observed;
    return finish_load(loading);
  }

 private:
  using Addresses = Vec<Address>;

  [[nodiscard]] const Slot* data_slots() const { return op_->slots + op_->results + (access_.buffer ? 3 : 2); }
  [[nodiscard]] Slot room() const { return op_->slots[op_->results + 2]; }
  [[gnu::always_inline]] Addresses addresses_in(const std::byte* frame, uint32_t chunk) const {
    const Slot* slots = op_->slots + op_->results;
    const Address base = get_lane<Address>(frame, slots[0], 0) + access_.displacement;
    if (sizeof(Address) == 8 && access_.indexing == Indexing::kSigned)
      return base + to<Address>(to<int64_t>(get<I32>(frame, slots[1], chunk)) * static_cast<int32_t>(access_.scale));
    if (sizeof(Address) == 8 && access_.indexing == Indexing::kUnsigned)
      return base + to<Address>(get<U32>(frame, slots[1], chunk)) * Address{access_.scale};
    return base + get<Addresses>(frame, slots[1], chunk) * Address{access_.scale};
  }
  [[nodiscard]] Addresses addresses(uint32_t chunk) const { return addresses_[1 + chunk]; }
  [[nodiscard]] const Address* lane_addresses() const { return reinterpret_cast<const Address*>(&addresses_[1]); }
  [[nodiscard]] uint64_t flat_address(uint32_t lane) const {
    return access_.aperture + simd::load<Address>(lane_addresses() + lane);
  }
  static uint64_t value_at(const Staging<Bytes>& staging, uint64_t at) {
    uint64_t value = 0;
    std::memcpy(&value, &staging.bytes[at], std::min(Bytes, 8U));
    return value;
  }
  Transfer begin() {
    return {wave_.context,
            wave_.agent,
            access_,
            staging_.bytes.data(),
            &wave_,
            op_->site,
            std::countr_zero(Bytes),
            difference_.bytes.data()};
  }

  [[gnu::always_inline]] void check_alignment() {
    const Address low = access_.alignment - 1;
    const uint64_t bad = lanes_ & lanes_where(wave_.chunks, [&](uint32_t chunk) { return addresses(chunk) & low; });
    if (bad != 0) [[unlikely]]
      report_misaligned(first_lane(bad));
  }

  [[gnu::cold, gnu::noinline]] void report_misaligned(uint32_t lane) {
    const Site& site = wave_.program.sites[op_->site];
    if (!wave_.context.is_new(FaultKind::kMisaligned, site)) return;
    const uint64_t address = flat_address(lane);
    const Region* region = find_region(wave_, address);
    wave_.context.report(
        FaultKind::kMisaligned, site,
        fmt::format("{} accesses {} as if it were {}-byte aligned, but it is only {}-byte aligned",
                    wave_.context.who(wave_.agent.now, lane),
                    region != nullptr ? region->place(static_cast<int64_t>(address - region->address)) : "an address",
                    access_.alignment, address & -address));
  }

  [[gnu::noinline]] void check_twin_address() {
    const uint64_t differing = wave_.exec & lanes_where(wave_.chunks, [&](uint32_t chunk) {
                                 return addresses(chunk) != addresses_in(wave_.twin_registers(), chunk);
                               });
    if (differing != 0 && wave_.origin.kind == FaultKind::kUninitializedRead)
      report_dependence(wave_, op_->site, first_lane(differing), "an address");
  }

  /// Drops the lanes beyond the descriptor's bound, and sets aside those that straddle it.
  [[gnu::always_inline]] void apply_descriptor() {
    const auto skipped = static_cast<uint32_t>(access_.displacement);
    const uint64_t whole =
        lanes_where(wave_.chunks, [&](uint32_t chunk) { return get<U32>(frame_, room(), chunk) >= skipped + Bytes; });
    if ((lanes_ & ~whole) == 0) return;
    straddling_ = lanes_ & ~whole &
                  lanes_where(wave_.chunks, [&](uint32_t chunk) { return get<U32>(frame_, room(), chunk) > skipped; });
    lanes_ &= whole;
  }

  /// Each lane's element of the lane before.
  template <class V>
  [[gnu::always_inline]] static V shifted(V earlier, V own) {
    return __builtin_shufflevector(earlier, own, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
  }

  /// The lanes whose address is `step` past that of the lane before.
  [[gnu::always_inline]] uint64_t followers(Address step = Bytes) const {
    return (lanes_ << 1) & lanes_ & lanes_where(wave_.chunks, [&](uint32_t chunk) {
             return addresses(chunk) - shifted(addresses_[chunk], addresses(chunk)) == step;
           });
  }

  /// The lanes that store just what the lane before does, as all do with the result of a reduction.
  [[gnu::always_inline]] uint64_t repeaters() const {
    uint64_t lanes = followers(0);
    if (lanes == 0 || (access_.aperture != kSharedAperture && !wave_.program.privates.empty())) return 0;
    for (const Slot slot : std::span(data_slots(), kWords)) {
      lanes &= lanes_where(wave_.chunks, [&](uint32_t chunk) {
        const U32 own = get<U32>(frame_, slot, chunk);
        return own == shifted(get<U32>(frame_, slot, chunk == 0 ? 0 : chunk - 1), own);
      });
    }
    return lanes;
  }

  template <class Visit>
  [[gnu::always_inline]] void for_each_run(Visit visit) {
    const uint64_t following = followers();
    for (uint64_t starts = lanes_ & ~following; starts != 0;) {
      const uint32_t lane = first_lane(starts);
      starts &= starts - 1;
      const uint64_t address = flat_address(lane);
      Region* region = find_region(wave_, address);
      uint64_t count = 1 + std::countr_one(following >> lane >> 1);
      // Lanes have private arrays of their own, so their addresses only look adjacent.
      if (count > 1 && region != nullptr && region->space == Region::Space::kPrivate) {
        starts |= 2ULL << lane;
        count = 1;
      }
      visit(region, address, count * Bytes, uint64_t{lane} * Bytes);
    }
    for_each_straddler(visit);
  }

  template <class Visit>
  void for_each_straddler(Visit visit) {
    for (uint64_t lanes = straddling_; lanes != 0; lanes &= lanes - 1) {
      const uint32_t lane = first_lane(lanes);
      const uint64_t size =
          wave_.context.bytes_below_bound(get_lane<uint32_t>(frame_, room(), lane) - access_.displacement);
      const uint64_t address = flat_address(lane);
      if (size != 0) visit(find_region(wave_, address), address, size, uint64_t{lane} * Bytes);
    }
  }

  /// Fills the result registers, with zero outside `lanes`. Returns the lanes in which `gaps` finds any.
  [[gnu::always_inline]] uint64_t deliver(std::byte* frame, const std::byte* from, uint64_t lanes, GapTest gaps = {}) {
    if (op_->slots[0].step == 0) {
      const auto words = Staging<Bytes>::spread(from + size_t{first_lane(wave_.exec)} * Bytes);
      for (uint32_t word = 0; word < kWords; ++word) put(frame, op_->slots[word], 0, lanes != 0 ? words[word] : U32(0));
      return gaps.tops != 0 ? lanes : 0;
    }
    uint64_t suspect = 0;
    for (uint32_t chunk = 0; chunk < wave_.chunks; ++chunk) {
      const auto words = Staging<Bytes>::split(from + size_t{chunk} * kChunkLanes * Bytes);
      const U32 kept = blend(lanes >> (chunk * kChunkLanes), U32(~0U), U32(0));
      U32 found = 0;
#pragma unroll
      for (uint32_t word = 0; word < kWords; ++word) {
        put(frame, op_->slots[word], chunk, words[word] & kept);
        found |= gaps(words[word]);
      }
      suspect |= uint64_t{bits(found)} << (chunk * kChunkLanes);
    }
    return suspect & lanes;
  }

  /// Whether `region` holds every lane's bytes, and nothing tainted.
  [[gnu::always_inline]] bool locate(const Region& region, Scatter& scatter) const {
    if (region.space == Region::Space::kPrivate || region.size - Bytes > UINT32_MAX || !region.tainted.empty())
      return false;
    const uint64_t lead_address = flat_address(first_lane(lanes_));
    // Inactive lanes borrow the first one's offset, so that later loops need no mask.
    const auto base = static_cast<Address>(region.address);
    const auto lead_offset = static_cast<Address>(lead_address - base);
    Addresses every_bit = 0;
    U32 lowest = ~0U;
    U32 highest = 0;
    for (uint32_t chunk = 0; chunk < wave_.chunks; ++chunk) {
      const auto own = static_cast<uint16_t>(lanes_ >> (chunk * kChunkLanes));
      const Addresses offset =
          own == 0xffff ? addresses(chunk) - base : blend(own, addresses(chunk) - base, Addresses(lead_offset));
      const U32 narrow = to<uint32_t>(offset);
      every_bit |= offset;
      lowest = min(lowest, narrow);
      highest = max(highest, narrow);
      simd::store(&scatter.offsets[size_t{chunk} * kChunkLanes], narrow);
    }
    const uint64_t seen = __builtin_reduce_or(every_bit);
    scatter.lowest = __builtin_reduce_min(lowest);
    scatter.highest = __builtin_reduce_max(highest);
    scatter.low_bits = static_cast<uint32_t>(seen) | Bytes;
    return seen <= UINT32_MAX && scatter.highest <= region.size - Bytes;
  }

  /// Takes out of `lanes_` those that it has dealt with.
  [[gnu::always_inline]] void store_uncontested(Transfer& transfer) {
    Scatter scatter;
    Region* region = find_region(wave_, flat_address(first_lane(lanes_)));
    if (region == nullptr || region->writes == nullptr || region->is_input() || !locate(*region, scatter)) return;
    uint64_t in_padding = 0;
    for (uint64_t lanes = region->padded() ? lanes_ : 0; lanes != 0; lanes &= lanes - 1) {
      if (scatter.offsets[first_lane(lanes)] % static_cast<uint32_t>(region->stride) + Bytes > region->row_bytes)
        in_padding |= lanes & -lanes;
    }
    lanes_ = in_padding | write_uncontested(transfer, *region, scatter, lanes_ & ~in_padding);
  }

  /// Loads without stamping any cell, if all lanes are inside one region and nothing can have raced with them so far.
  [[gnu::always_inline]] bool load_unstamped(Transfer& transfer) {
    Region* found = find_region(wave_, flat_address(first_lane(lanes_)));
    if (found == nullptr || (found->has_gaps && !found->filled)) return false;
    Region& region = *found;
    const bool shared = region.space == Region::Space::kShared;
    Scatter scatter;
    if ((!shared && region.reads != nullptr) || !locate(region, scatter) || (shared && !defer(region, scatter)))
      return false;

    const auto& offsets = scatter.offsets;
    const uint32_t lead = first_lane(lanes_);
    const uint32_t lead_offset = offsets[lead];
    const uint32_t count = wave_.chunks * kChunkLanes;
    const std::byte* from = staging_.bytes.data();
    const uint64_t starts = lanes_ & ~followers();
    if (starts == 1 && lead_offset + uint64_t{count} * Bytes <= region.size && straddling_ == 0) {
      from = region.data + lead_offset;
    } else if ((starts & (starts - 1)) == 0) {
      std::memcpy(&staging_.bytes[size_t{lead} * Bytes], region.data + lead_offset,
                  size_t{Bytes} * std::popcount(lanes_));
    } else {
      const std::byte* data = region.data;
#pragma unroll 16
      for (uint32_t lane = 0; lane < count; ++lane)
        std::memcpy(&staging_.bytes[size_t{lane} * Bytes], data + offsets[lane], Bytes);
    }
    for (uint64_t lanes = straddling_; lanes != 0; lanes &= lanes - 1)
      std::memset(&staging_.bytes[size_t{first_lane(lanes)} * Bytes], 0, Bytes);
    for_each_straddler(
        [&](Region* near, uint64_t address, uint64_t size, uint64_t at) { read(transfer, near, address, size, at); });

    const uint64_t suspect = deliver(frame_, from, lanes_ | straddling_, {region, scatter.low_bits}) & lanes_;
    if (from != staging_.bytes.data() && (suspect != 0 || wave_.twinned))
      std::memcpy(staging_.bytes.data(), from, size_t{count} * Bytes);
    for (uint64_t lanes = suspect; lanes != 0; lanes &= lanes - 1) {
      const uint32_t lane = first_lane(lanes);
      find_gaps(transfer, region, {offsets[lane], Bytes, uint64_t{lane} * Bytes});
    }
    return true;
  }

  [[gnu::always_inline]] bool defer(Region& region, const Scatter& scatter) {
    if (access_.speculative) return true;
    if (region.deferred_count == kMostDeferredReads) flush_deferred(region);
    if (region.deferred_count == region.deferred.size())
      region.deferred.resize(std::max<size_t>(16, 2 * region.deferred_count));
    DeferredRead* entry = region.defer(scatter.lowest, scatter.highest + Bytes - 1);
    if (entry == nullptr) return false;
    *entry = {{&access_.member, 1}, lanes_,
              wave_.agent.now,      Bytes,
              Pattern::kScatter,    {static_cast<uint32_t>(region.scattered.size())}};
    region.scattered.push_back(scatter.offsets);
    return true;
  }

  [[gnu::always_inline]] const Op* finish_load(const Transfer& transfer) {
    const bool starts_twin = transfer.differs && !wave_.twinned;
    const bool waits = access_.polls && lanes_ != 0 && is_repeated_poll();
    if (transfer.differs || wave_.twinned) [[unlikely]]
      deliver_twin(transfer);
    if (waits) return pause(wave_, op_ + 1, Wave::State::kPolling);
    return starts_twin ? pause(wave_, op_ + 1) : op_ + 1;
  }

  [[gnu::noinline]] void deliver_twin(const Transfer& transfer) {
    if (!wave_.twinned) wave_.twin = wave_.frame;
    wave_.twinned = true;
    if (transfer.differs) {
      for (size_t i = 0; i < staging_.bytes.size(); ++i) staging_.bytes[i] ^= difference_.bytes[i];
    }
    deliver(wave_.twin_registers(), staging_.bytes.data(), lanes_ | straddling_);
  }

  [[gnu::always_inline]] void stage_operands(Transfer& transfer, const Slot* slots) {
    staging_.gather(frame_, slots, wave_.chunks);
    if (!wave_.twinned) return;
    difference_.gather(wave_.twin_registers(), slots, wave_.chunks);
    std::byte any{};
    for (size_t i = 0; i < size_t{wave_.chunks} * kChunkLanes * Bytes; ++i)
      any |= difference_.bytes[i] ^= staging_.bytes[i];
    transfer.differs = any != std::byte{};
  }

  /// Shared memory has the same addresses in every workgroup.
  [[nodiscard]] uint64_t flag_key(uint32_t lane) const {
    const uint64_t address = flat_address(lane);
    return address < kSharedAperture ? address
                                     : address ^ (wave_.context.ordering.identity(wave_.agent.now).workgroup << 32);
  }

  template <class Use>
  void with_flag_keys(Use use) const {
    std::array<uint64_t, kMaxLanes> keys;
    size_t count = 0;
    for (uint64_t lanes = lanes_; lanes != 0; lanes &= lanes - 1) keys[count++] = flag_key(first_lane(lanes));
    use(std::span(keys.data(), count));
  }

  [[gnu::noinline]] void observe() {
    with_flag_keys([&](auto keys) { wave_.context.ordering.observe(wave_.agent, keys); });
  }

  [[gnu::noinline]] void signal(bool adds) {
    with_flag_keys([&](auto keys) { wave_.context.ordering.signal(wave_.agent, keys, adds); });
  }

  [[gnu::noinline]] bool is_repeated_poll() {
    constexpr uint64_t kMix = 0x9e3779b97f4a7c15;
    uint64_t hash = op_->site;
    for (uint64_t lanes = lanes_; lanes != 0; lanes &= lanes - 1) {
      const uint32_t lane = first_lane(lanes);
      hash = (((hash ^ flat_address(lane)) * kMix) ^ value_at(staging_, uint64_t{lane} * Bytes)) * kMix;
    }
    const auto tag = static_cast<uint32_t>(hash >> 24) | 1;
    if (std::exchange(wave_.polls[hash >> 59], tag) != tag) return false;
    const uint32_t lane = first_lane(lanes_);
    const Region* region = find_region(wave_, flat_address(lane));
    // It was reported as out of bounds, and nothing can end a wait there.
    if (region == nullptr || flat_address(lane) - region->address + Bytes > region->size) throw Abort{};
    wave_.polled = {region, flat_address(lane) - region->address, std::min(Bytes, 8U), lane,
                    value_at(staging_, uint64_t{lane} * Bytes)};
    wave_.last_site = op_->site;
    return true;
  }

  const Op* op_;
  std::byte* frame_;
  Wave& wave_;
  const Access& access_;
  uint64_t lanes_;
  uint64_t straddling_ = 0;
  std::array<Addresses, 1 + kMaxChunks> addresses_;  // The first is only there to come before lane 0.
  Staging<Bytes> staging_;
  Staging<Bytes> difference_;
};

template <uint32_t Bytes, class Address>
constexpr MemoryHandlers kHandlers{
    [](const Op* op, std::byte* frame, Wave& wave) { return Request<Bytes, Address>(op, frame, wave).load(); },
    [](const Op* op, std::byte* frame, Wave& wave) { return Request<Bytes, Address>(op, frame, wave).store(); },
    [](const Op* op, std::byte* frame, Wave& wave) {
      return Request<std::min(Bytes, 8U), Address>(op, frame, wave).update();
    }};

template <class Address>
constexpr std::array kBySize{kHandlers<1, Address>, kHandlers<2, Address>, kHandlers<4, Address>, kHandlers<8, Address>,
                             kHandlers<16, Address>};

}  // namespace

const MemoryHandlers& thorough(const Access& access) {
  return (access.indexing == Indexing::kLocal ? kBySize<uint32_t> : kBySize<uint64_t>)[std::countr_zero(access.bytes)];
}

}  // namespace wavefuzz::sim
