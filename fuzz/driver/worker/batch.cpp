#include "fuzz/driver/worker/batch.h"

#include <algorithm>

#include "fuzz/check/diagnosis.h"
#include "fuzz/check/guards.h"

namespace wavefuzz {
namespace {

constexpr int64_t kHostBytes = 4 << 20;
/// Each takes a range of its own, which keeps its granules from batch to batch.
constexpr int kMostSparse = 8;

int executions_of(const Instance& instance) { return instance.repeats ? 2 : 1; }

}  // namespace

Batch::Batch(const Subject& subject, Stage& stage)
    : subject_(subject), stage_(stage), has_peers_(subject.most_world() > 1), mirrors_(stage.arena) {
  mirrors_.reserve(kHostBytes);
}

template <class T>
std::span<T> Batch::part_of(std::span<T> all, const Member& member, int execution) {
  const size_t tensors = member.instance.layout.tensors.size();
  return all.subspan(member.first_mirror + execution * tensors, tensors);
}

bool Batch::has_room(const Mirrors::Need& taken, const Mirrors::Need& more, int executions) const {
  // Without fences a sparse tensor takes its whole span.
  return taken.host_bytes + executions * more.host_bytes <= kHostBytes &&
         taken.tensors + executions * more.tensors <= Arena::kSlots &&
         taken.sparse + executions * more.sparse <= (stage_.arena.has_fences() ? kMostSparse : 0);
}

uint64_t Batch::draw(Supply& supply, uint64_t most, Fence fence) {
  const bool has_state = subject_.declared.hook(link::Occasion::kPersistentWorkspace) != nullptr;
  const size_t schedule = subject_.schedule_index();
  mirrors_.clear();
  count_ = 0;
  tally_ = {};
  Mirrors::Need taken;
  while (count_ + tally_.singles.size() < std::min<uint64_t>(most, kMostBatchCases)) {
    std::optional<Case> values = supply.next();
    if (!values) break;
    if (!subject_.space()[schedule].fixed())
      values->at(schedule) = values->at(schedule) / 2 * 2 + (fence == Fence::kBefore ? 1 : 0);
    Member& member = members_[count_];
    const Instance& instance = member.instance;
    if (!subject_.admit(*values, member.instance)) continue;
    const Mirrors::Need need = mirrors_.need(instance.layout, instance.fence());
    const int executions = executions_of(instance);
    if (has_state || instance.calls > 1 || !has_room({}, need, executions)) {
      tally_.singles.push_back(std::move(*values));
      continue;
    }
    if (!has_room(taken, need, executions)) {
      supply.put_back(std::move(*values));
      break;
    }
    taken = {taken.host_bytes + executions * need.host_bytes, taken.tensors + executions * need.tensors,
             taken.sparse + executions * need.sparse};
    member.first_mirror = mirrors_.all().size();
    member.launched = false;
    for (int execution = 0; execution < executions; ++execution)
      mirrors_.add(instance.layout, instance.fence(), kPoisons[execution]);
    ++count_;
  }
  tally_.seeded = supply.seeded;
  return count_ + tally_.singles.size();
}

void Batch::generate() {
  mirrors_.arrange();
  for (const Member& member : members()) {
    const Instance& instance = member.instance;
    for (int execution = 0; execution < executions_of(instance); ++execution)
      subject_.op->generate(instance.values, instance.source(0), part_of(mirrors_.images(), member, execution));
  }
  mirrors_.prepare(true);
}

std::optional<Symptom> Batch::launch_member(Member& member) {
  const Instance& instance = member.instance;
  stage_.arena.device.set_world(instance.layout.world);
  for (int execution = 0; execution < executions_of(instance); ++execution) {
    const Execution done =
        stage_.ranks.call(instance, part_of(mirrors_.all(), member, execution), execution == 0, has_peers_);
    if (done.complete) continue;
    if (!done.refusal) {
      if (done.fatal) return done.symptoms[0];
      tally_.suspects.push_back({instance.values, done.symptoms[0].message});
    } else if (done.fatal) {
      // The memory that it lacked may be in the hands of the cases before it.
      tally_.singles.push_back(instance.values);
    } else if (!done.postponed) {
      tally_.refusals.push_back(*done.refusal);
    }
    return std::nullopt;
  }
  member.launched = true;
  return std::nullopt;
}

std::optional<Symptom> Batch::launch(Board& board, Board::Flight& flight) {
  Device& device = stage_.arena.device;
  uint64_t work = 0;
  int world = 1;
  auto* recorded = flight.values.data();
  for (const Member& member : members()) {
    recorded = std::ranges::copy(member.instance.values, recorded).out;
    work += member.instance.work;
    world = std::max(world, device.cards_for(member.instance.layout.world));
  }
  board.value_count = subject_.space().size();
  board.allowed_seconds = Subject::allowed_seconds(kMostBatchesInFlight * work);
  flight.cases = count_;

  device.set_world(world);
  if (!mirrors_.place(false)) {
    for (const Member& member : members()) tally_.singles.push_back(member.instance.values);
    count_ = 0;
  } else {
    // Ranks have queues of their own, and none may start before its peers' inputs have arrived.
    const auto meet = [&] { return has_peers_ ? device.synchronize_all() : std::nullopt; };
    mirrors_.upload(true);
    if (auto stop = meet()) return stop;
    for (Member& member : members()) {
      board.steps += 2;
      if (auto stop = launch_member(member)) return stop;
    }
    mirrors_.download();
    if (auto stop = meet()) return stop;
  }
  marker.put(device.queue_of_card(device.card(0, 1)));
  return std::nullopt;
}

std::string Batch::complaint(const Member& member) const {
  const Instance& instance = member.instance;
  const int world = instance.layout.world;
  for (int execution = 0; execution < executions_of(instance); ++execution) {
    std::vector<Symptom> symptoms;
    check_mirrors(instance, part_of(mirrors_.all(), member, execution), symptoms);
    if (!symptoms.empty()) return symptoms[0].message;
    const Images images = part_of(mirrors_.images(), member, execution);
    if (const auto wrong = subject_.op->judge(instance.values, instance.source(0), images, subject_.contracts))
      return label(wrong->image->spec, world, wrong->row, wrong->column) + " was wrong";
    for (size_t i = 0; subject_.deterministic && execution > 0 && i < images.size(); ++i) {
      const Image& first = part_of(mirrors_.images(), member, 0)[i];
      if (first.spec.is_judged() && !same_results(first, images[i]))
        return "two runs gave different bits in " + label(first.spec, world);
    }
  }
  return "";
}

Tally Batch::judge() {
  for (const Member& member : members()) {
    if (!member.launched) continue;
    const auto may_be_unwritten = [](const Image& image) { return first_poisoned(image, kPoisons[0]).has_value(); };
    if (std::string text = complaint(member); !text.empty()) {
      tally_.suspects.push_back({member.instance.values, std::move(text)});
    } else if (std::ranges::any_of(part_of(mirrors_.images(), member, 0), may_be_unwritten)) {
      tally_.singles.push_back(member.instance.values);
    } else {
      ++tally_.passed;
    }
  }
  return std::move(tally_);
}

}  // namespace wavefuzz
