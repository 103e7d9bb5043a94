// One target under libFuzzer's own command line, for services such as ClusterFuzzLite. A finding is a crash.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "fuzz/device/inspector.h"
#include "fuzz/driver/worker/fuzz_loop.h"
#include "fuzz/libfuzzer/bundle.h"
#include "reports/files.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const uint8_t*, size_t));

namespace wavefuzz {
namespace {

/// Larger cases would run into the limits on time and memory that such services set, and count as crashes.
constexpr uint64_t kMostElements = 1 << 23;

const Declared& load_target(const Bundle& bundle) {
  const Declared& target = load_library(bundle.target_library()).target(read_file(bundle.target_name()));
  inspector()->set_feedback(fuzzing_feedback());
  return target;
}

class Fuzzer {
 public:
  void test(std::span<const uint8_t> input) {
    const Verdict verdict = run_input(input, subject_.space(), trial_, mutator(), turns_++);
    for (const Symptom& symptom : verdict.symptoms) {
      fmt::print(stderr, "{}: {}: {}\n", symptom.location.empty() ? subject_.declared.name : symptom.location,
                 symptom.kind, symptom.message);
    }
    if (verdict.symptoms.empty()) {
      if (verdict.fatal) throw cannot_check(verdict.reason);
      return;
    }
    std::string settings;
    for (size_t i = 0; i < verdict.values.size(); ++i) {
      const Parameter& parameter = subject_.space()[i];
      if (!parameter.fixed())
        settings += fmt::format(" --set {}={}", parameter.name, parameter.text(verdict.values[i]));
    }
    fmt::print(stderr, "To run this case under wavefuzz fuzz, add: --runs 1{}\n", settings);
    std::abort();
  }

  size_t mutate(std::span<uint8_t> room, size_t size, unsigned seed) {
    if (!std::exchange(seeded_, true)) start_mutator(seed);
    const std::optional<Case> child = mutate_input(room.first(size), subject_.space(), mutator());
    if (!child) {
      if (size < subject_.space().size() * sizeof(int64_t) && ++misses_ == kMostMisses)
        throw cannot_check(fmt::format("no case of the domain has at most {} elements", kMostElements));
      return size;
    }
    misses_ = 0;
    const auto bytes = std::as_bytes(std::span(*child));
    if (bytes.size() > room.size()) throw bad_input(fmt::format("-max_len must be at least {}", bytes.size()));
    std::memcpy(room.data(), bytes.data(), bytes.size());
    return bytes.size();
  }

 private:
  static constexpr int kMostMisses = 100;

  Mutator& mutator() { return mutator_ ? *mutator_ : start_mutator(0); }

  Mutator& start_mutator(unsigned seed) {
    const auto admit = [this](Case& values) {
      const std::optional<uint64_t> elements = subject_.admit(values);
      return elements <= kMostElements ? elements : std::nullopt;
    };
    return mutator_.emplace(subject_.space(), admit, seed);
  }

  Device device_;
  Subject subject_{load_target({std::filesystem::read_symlink("/proc/self/exe")}), device_, {}};
  Stage stage_{subject_, device_, true};
  Board board_{};
  Trial trial_{subject_, stage_, board_};
  std::optional<Mutator> mutator_;
  bool seeded_ = false;  // By libFuzzer, which has no seed to give before its first mutation.
  int misses_ = 0;
  uint64_t turns_ = 0;
};

Fuzzer* fuzzer = nullptr;

}  // namespace
}  // namespace wavefuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wavefuzz::fuzzer->test({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  return wavefuzz::fuzzer->mutate({data, most}, size, seed);
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  // What could not be checked must not pass, so it is a crash too.
  std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::exception& error) {
      fmt::print(stderr, "wavefuzz could not check the target: {}\n", error.what());
    }
    std::abort();
  });
  wavefuzz::Fuzzer own;
  wavefuzz::fuzzer = &own;
  return LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput);
}
