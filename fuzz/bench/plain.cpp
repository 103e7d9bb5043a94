// Runs a target as an ordinary test would: each tensor in an allocation of its exact size, with no guard, poison or
// repeat. It is what wavefuzz is compared with.
//
//   wavefuzz-plain-DEVICE once LIBRARY ENTRY     the entry's case, for another tool to watch
//   wavefuzz-plain-DEVICE sweep LIBRARY CASES    aligned shapes on random reals, with rtol = atol = 1e-2
//   wavefuzz-plain-DEVICE digest LIBRARY CASES   any shapes on random reals, with a hash of each case's outputs
//
// The exit status is 1 if the sweep finds a fault or the device stops.
#include <fmt/core.h>
#include <unistd.h>

#include <bit>
#include <random>

#include "fuzz/check/inputs.h"
#include "fuzz/driver/worker/ranks.h"

namespace wavefuzz {
namespace {

using Kind = Parameter::Kind;

/// The case in hand.
class PlainRun {
 public:
  PlainRun(const Subject& subject, Device& device, const Inputs& stored, bool zeroes_outputs) : subject_(subject) {
    const Instance& instance = subject.in_hand();
    device.set_world(instance.layout.world);
    for (const TensorSpec& spec : instance.layout.tensors) {
      Mirror& mirror = mirrors_.emplace_back(spec, device.card(spec.rank, instance.layout.world), Fence::kNone, 0);
      const Memory& memory = memory_.emplace_back(Device::allocate(mirror.card, spec.offset_bytes + spec.span_bytes()));
      if (!memory) throw cannot_check("the device has too little memory");
      mirror.address = memory.get() + spec.offset_bytes;
      std::byte* host = host_.emplace_back(2 * spec.rows * spec.row_bytes()).data();
      images_.push_back({spec, host, host + spec.rows * spec.row_bytes(), spec.row_bytes()});
    }
    subject.op->generate(instance.values, instance.source(0), images_);
    if (stored.generator != 0) restore_inputs(stored, images_, instance.layout.world);
    for_each_row(device, [&](Queue queue, const Image& image, int64_t row, std::byte* address, int64_t bytes) {
      const Role role = image.spec.role;
      if (zeroes_outputs || (role != Role::kOutput && role != Role::kScratch))
        queue.upload(address, image.row_before(row), bytes);
    });
    static_cast<void>(device.synchronize());
    const Execution execution = Ranks(subject, device, false).call(instance, mirrors_, true, true);
    if (!execution.symptoms.empty()) throw Error(Status::kFindings, execution.symptoms[0].message);
    ran = execution.complete;
    for_each_row(device, [&](Queue queue, const Image& image, int64_t row, const std::byte* address, int64_t bytes) {
      if (ran && image.spec.is_judged()) queue.download(image.row_after(row), address, bytes);
    });
    static_cast<void>(device.synchronize());
  }

  [[nodiscard]] bool is_close() const {
    Contracts loose = subject_.contracts;
    loose.relative_tolerance = loose.absolute_tolerance = 1e-2F;
    return !subject_.op->judge(subject_.values(), subject_.in_hand().source(0), images_, loose);
  }

  [[nodiscard]] uint64_t digest() const {
    uint64_t hash = 0;
    for (const Image& image : images_) hash = image.spec.is_judged() ? hash_rows(image, image.after, hash) : hash;
    return hash;
  }

  bool ran;

 private:
  /// Rows without padding are visited as one.
  template <class Visit>
  void for_each_row(Device& device, Visit visit) const {
    for (size_t i = 0; i < images_.size(); ++i) {
      const TensorSpec& spec = images_[i].spec;
      const int64_t step = spec.stride == spec.columns ? spec.rows : 1;
      for (int64_t row = 0; row < spec.rows; row += step) {
        visit(device.queue_of_card(mirrors_[i].card), images_[i], row, mirrors_[i].address + row * spec.stride_bytes(),
              step * spec.row_bytes());
      }
    }
  }

  const Subject& subject_;
  std::vector<Mirror> mirrors_;
  std::vector<Memory> memory_;
  std::vector<std::vector<std::byte>> host_;
  std::vector<Image> images_;
};

/// The same on every device. An aligned size is a power of two: from 64 on where its range is wide, and for a world
/// at most 8.
Case draw(const Space& space, bool aligned, std::mt19937_64& random) {
  Case values = space.simplest();
  for (size_t i = 0; i < space.size(); ++i) {
    const Parameter& parameter = space[i];
    if (parameter.name == "compute_units") values[i] = parameter.high;
    if (parameter.owner == Parameter::Owner::kDevice || parameter.kind == Kind::kPadding || parameter.name == "reuse")
      continue;
    const auto pick = [&](int64_t count) { return static_cast<int64_t>(random() % count); };
    if (const auto reals = parameter.name == "family" ? parameter.parse("reals") : std::nullopt) {
      values[i] = *reals;
    } else if (parameter.kind == Kind::kChoice) {
      values[i] = parameter.values[pick(std::ssize(parameter.values))];
    } else if (parameter.kind == Kind::kSize && aligned) {
      const int64_t high = parameter.name == "world" ? std::min<int64_t>(parameter.high, 8) : parameter.high;
      const int64_t first = high >= 128 ? 6 : 0;
      values[i] = parameter.clamp(int64_t{1} << (first + pick(std::bit_width<uint64_t>(high) - first)));
    } else {
      values[i] = parameter.clamp(parameter.low + pick(parameter.high - parameter.low + 1));
    }
  }
  return values;
}

void run(const std::string& mode, const std::string& library, const std::string& operand) {
  constexpr uint64_t kMostWork = 1 << 21;
  Device device;
  for (const Declared& declared : load_library(library).targets) {
    Subject subject(declared, device, {});
    if (mode == "once") {
      const Entry entry = read_entry(operand);
      Case values = case_of(entry, subject.space(), true);
      if (!subject.admit(values)) throw cannot_check(subject.objection());
      const PlainRun once(subject, device, entry.inputs, false);
      continue;
    }
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    for (int done = 0; done < std::stoi(operand);) {
      Case values = draw(subject.space(), mode == "sweep", random);
      const uint64_t work = subject.admit(values).value_or(kMostWork);
      if (work >= kMostWork) continue;
      // By then a sweep has seen the large shapes, and it runs each less often the longer that takes.
      if (mode == "sweep" && done >= 200 && random() % (work + 1) > 1 << 13) continue;
      const PlainRun run(subject, device, {}, true);
      if (!run.ran) continue;
      ++done;
      if (mode == "digest") fmt::print("{} {:016x}\n", declared.name, run.digest());
      if (!run.is_close()) throw Error(Status::kFindings, "wrong at " + subject.space().summarize(values));
    }
  }
}

}  // namespace
}  // namespace wavefuzz

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace wavefuzz;
  Status status = Status::kClean;
  try {
    if (argc != 4) throw bad_input("usage: once LIBRARY ENTRY | sweep LIBRARY CASES | digest LIBRARY CASES");
    run(argv[1], argv[2], argv[3]);
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    status = error.status;
  }
  return static_cast<int>(status);
}
