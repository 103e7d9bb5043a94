#include "fuzz/sim/exec/streams.h"

#include <algorithm>
#include <cstring>

#include "fuzz/sim/exec/transfer.h"

namespace wavefuzz::sim {
namespace {

Region* device_region(Context& context, const void* pointer) {
  Allocation* allocation = context.heap.find(reinterpret_cast<uint64_t>(pointer));
  return allocation != nullptr ? &allocation->region : nullptr;
}

constexpr Access kEngineAccess{};

}  // namespace

Stream& Streams::create(int device, bool blocking) {
  Stream& stream = streams_.emplace_back();
  stream.actor = context_.ordering.new_actor();
  stream.device = device;
  stream.blocking = blocking;
  return stream;
}

Stream& Streams::null_stream(int device) {
  Stream*& stream = null_streams_[device];
  if (stream == nullptr) {
    stream = &create(device, true);
    stream->null = true;
  }
  return *stream;
}

std::shared_ptr<const Completion> Streams::enqueue(Stream& stream, Task task) {
  for (const Stream* other : busy_) {
    const bool takes_turns =
        other->device == stream.device && other->blocking && stream.blocking && (other->null || stream.null);
    if (other == &stream || takes_turns) task.after.push_back(other->last);
  }
  if (!stream.last) {
    const auto place = [](const Stream* s) { return std::pair(s->device, s->actor); };
    busy_.insert(std::ranges::upper_bound(busy_, place(&stream), {}, place), &stream);
  }
  task.completion = std::make_shared<Completion>(Completion{false, host_});
  stream.last = task.completion;
  stream.tasks.push_back(std::move(task));
  return stream.last;
}

std::vector<std::shared_ptr<const Completion>> Streams::pending(int device) const {
  std::vector<std::shared_ptr<const Completion>> completions;
  for (const Stream* stream : busy_) {
    if (stream->device == device) completions.push_back(stream->last);
  }
  return completions;
}

bool Streams::start_ready() {
  bool any = false;
  for (Stream* stream : busy_) {
    while (!stream->running && !stream->tasks.empty()) {
      Task& task = stream->tasks.front();
      if (!std::ranges::all_of(task.after, &Completion::done)) break;
      any = true;
      Clock& clock = task.completion->clock;
      for (const auto& earlier : task.after) clock.join(earlier->clock);
      task.after.clear();
      clock.acquire(Scope::kSystem);
      Identity identity{0, 0, stream->actor, stream->finished, stream->device, nullptr, {}, 0};
      if (task.launch) {
        identity.program = &task.launch->program;
        task.launch->identity = identity;
        task.launch->start_clock = std::make_shared<Clock>(clock);
        stream->running = true;
        dispatcher_.add(*task.launch);
        break;
      }
      if (task.action) {
        identity.wave = identity.workgroup = context_.ordering.new_actor();
        Agent agent{{context_.ordering.add(identity), 0, 0}, SharedClock(task.completion, &clock)};
        task.action(agent);
      }
      finish(*stream);
    }
  }
  return any;
}

void Streams::finish(Stream& stream) {
  Task& task = stream.tasks.front();
  if (task.launch) task.completion->clock.join(task.launch->end_clock);
  task.completion->clock.raise(stream.actor, Clock::kOrdered, ++stream.finished);
  task.completion->done = true;
  stream.running = false;
  stream.tasks.pop_front();
}

bool Streams::run_until(const std::function<bool()>& satisfied) {
  while (true) {
    while (start_ready()) {
    }
    if (satisfied()) return true;
    const Launch* launch = dispatcher_.run();
    if (launch == nullptr) return false;
    finish(**std::ranges::find(busy_, launch->identity.stream, &Stream::actor));
  }
}

void Streams::note_waited(const Completion& completion) {
  if (busy_.empty()) return;
  host_.join(completion.clock);
  std::erase_if(busy_, [&](Stream* stream) {
    if (!stream->tasks.empty() || host_.time(stream->actor, Clock::kOrdered) < stream->finished) return false;
    stream->last.reset();
    return true;
  });
  if (!busy_.empty()) return;
  host_ = {};
  context_.history.settle();
  context_.ordering.forget_flags();
}

void Streams::abandon() {
  dispatcher_.abandon();
  Completion everything;
  for (Stream* stream : busy_) {
    while (!stream->tasks.empty()) finish(*stream);
    everything.clock.raise(stream->actor, Clock::kOrdered, stream->finished);
  }
  note_waited(everything);
}

void copy(Context& context, Agent& agent, void* to, const void* from, uint64_t bytes) {
  Region* source = device_region(context, from);
  Region* target = device_region(context, to);
  std::vector<std::byte> between(source != nullptr && target != nullptr ? bytes : 0);
  // A write leaves the staged bytes alone.
  void* host = target == nullptr ? to : const_cast<void*>(from);
  Transfer transfer{context, agent, kEngineAccess, between.empty() ? static_cast<std::byte*>(host) : between.data()};
  if (source != nullptr) read(transfer, source, reinterpret_cast<uint64_t>(from), bytes, 0);
  if (target != nullptr) write(transfer, target, reinterpret_cast<uint64_t>(to), bytes, 0);
  if (source == nullptr && target == nullptr) std::memmove(to, from, bytes);
}

void fill(Context& context, Agent& agent, void* to, std::span<const std::byte> pattern, uint64_t bytes) {
  constexpr uint64_t kPiece = 4096;
  std::array<std::byte, kPiece> piece;
  for (size_t i = 0; i < std::min(bytes, kPiece); ++i) piece[i] = pattern[i & (pattern.size() - 1)];
  Transfer transfer{context, agent, kEngineAccess, piece.data()};
  Region* region = device_region(context, to);
  for (uint64_t done = 0; done < bytes; done += kPiece) {
    write(transfer, region, reinterpret_cast<uint64_t>(to) + done, std::min(kPiece, bytes - done), 0);
  }
}

}  // namespace wavefuzz::sim
