// Calls a target's launcher on one case, and checks what it wrote. README.txt says how to build it.
// case.h has the sizes, tensors/ the data, and include/ the few plain types that a launcher is written against.
#include <hip/hip_runtime.h>
#include <wavefuzz/link.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using wavefuzz::link::Hook;
using wavefuzz::link::Occasion;
using wavefuzz::link::Verb;

struct Spec {
  std::string name, role, dtype, file;
  int rank, bits;
  int64_t rows, columns, stride, offset_bytes;  // As it lies in memory.
  wavefuzz::Tensor view;                        // As the launcher sees it.
};

#include "case.h"

constexpr int kPoison = 0xff;
constexpr int64_t kGuardBytes = 256;

[[noreturn]] void stop(int status, const std::string& why) {
  std::printf("%s\n", why.c_str());
  std::fflush(stdout);
  std::_Exit(status);
}

/// Status 1 is for the kernel's own failures.
void require(hipError_t error, int status = 2) {
  if (error != hipSuccess) stop(status, std::string("HIP says: ") + hipGetErrorString(error));
}

std::string read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Of a float32 .npy. None if there is no such file.
std::vector<float> read_floats(const std::string& path) {
  const std::string bytes = read(path);
  if (bytes.empty()) return {};
  const size_t start = bytes.find('\n', 10) + 1;
  std::vector<float> values((bytes.size() - start) / sizeof(float));
  std::memcpy(values.data(), &bytes[start], values.size() * sizeof(float));
  return values;
}

/// A tensor on its rank's card, with poison before and after each row wherever the stride leaves room.
class Buffer {
 public:
  Buffer(const Spec& spec, int card) : spec(spec), card_(card) {
    require(hipSetDevice(card));
    const int64_t lead = kGuardBytes + spec.offset_bytes;
    require(hipMalloc(&first_, lead + (spec.rows - 1) * pitch_ + row_bytes_ + kGuardBytes));
    first_ += lead;
  }

  void fill(int call) const {
    if (spec.role == "persistent" && call > 0) return;
    const bool given = spec.role == "input" || spec.role == "updated";
    const bool zeroed = spec.role == "flags" || spec.role == "persistent";
    const std::string rows =
        given ? read(file(call, ".bin")) : std::string(spec.rows * row_bytes_, zeroed ? 0 : kPoison);
    if (std::ssize(rows) != spec.rows * row_bytes_)
      stop(2, "run this in its own folder, which has " + file(call, ".bin"));
    require(hipSetDevice(card_));
    for (const auto& [at, bytes] : guards()) require(hipMemset(first_ + at, kPoison, bytes));
    for (int64_t row = 0; row < spec.rows; ++row)
      require(hipMemcpy(first_ + row * pitch_, &rows[row * row_bytes_], row_bytes_, hipMemcpyHostToDevice));
  }

  /// Returns how many things are wrong, and prints the first few.
  [[nodiscard]] int64_t check(int call) const {
    int64_t wrong = 0;
    for (const auto& [at, bytes] : guards()) {
      const size_t changed = fetch(at, bytes).find_first_not_of(static_cast<char>(kPoison));
      if (changed != std::string::npos && ++wrong <= 5)
        std::printf("%s: byte %ld was written, which is in no row\n", label().c_str(), static_cast<long>(at + changed));
    }
    const std::string input = spec.role == "input" && !kReuse ? read(file(call, ".bin")) : "";
    const std::vector<float> low = read_floats(file(call, ".low.npy"));
    const std::vector<float> high = read_floats(file(call, ".high.npy"));
    const std::vector<float> codes = read_floats("tensors/" + spec.dtype + ".codes.npy");
    for (int64_t row = 0; row < spec.rows; ++row) {
      const std::string bytes = fetch(row * pitch_, row_bytes_);
      if (!input.empty() && input.compare(row * row_bytes_, row_bytes_, bytes) != 0 && ++wrong <= 5)
        std::printf("%s is an input, but its row %ld was changed\n", label().c_str(), static_cast<long>(row));
      for (int64_t column = 0, at = row * spec.columns; !low.empty() && column < spec.columns; ++column, ++at) {
        const double value = element(bytes, column, codes);
        if (std::isnan(low[at]) || (value >= low[at] && value <= high[at]) || ++wrong > 5) continue;
        std::printf("%s[%ld][%ld] is %.9g, but should be from %.9g to %.9g\n", label().c_str(), static_cast<long>(row),
                    static_cast<long>(column), value, low[at], high[at]);
      }
    }
    return wrong;
  }

  [[nodiscard]] wavefuzz::Tensor view() const {
    wavefuzz::Tensor tensor = spec.view;
    tensor.pointer = first_;
    return tensor;
  }
  [[nodiscard]] int64_t span_bytes() const { return (spec.rows - 1) * pitch_ + row_bytes_; }

  const Spec& spec;

 private:
  [[nodiscard]] std::string label() const {
    return kWorld > 1 ? "rank " + std::to_string(spec.rank) + "'s " + spec.name : spec.name;
  }
  [[nodiscard]] std::string file(int call, const char* ending) const {
    return spec.file + (call > 0 ? ".call" + std::to_string(call) : "") + ending;
  }
  /// Where each starts, from the first element, and its length.
  [[nodiscard]] std::vector<std::pair<int64_t, int64_t>> guards() const {
    std::vector<std::pair<int64_t, int64_t>> all{{-kGuardBytes, kGuardBytes}, {span_bytes(), kGuardBytes}};
    for (int64_t row = 0; row + 1 < spec.rows && pitch_ > row_bytes_; ++row)
      all.emplace_back(row * pitch_ + row_bytes_, std::min(pitch_ - row_bytes_, kGuardBytes));
    return all;
  }
  [[nodiscard]] std::string fetch(int64_t at, int64_t count) const {
    std::string bytes(count, 0);
    require(hipMemcpy(bytes.data(), first_ + at, count, hipMemcpyDeviceToHost));
    return bytes;
  }
  [[nodiscard]] double element(const std::string& row, int64_t column, const std::vector<float>& codes) const {
    uint64_t code = 0;
    std::memcpy(&code, &row[column * spec.bits / 8], (spec.bits + 7) / 8);
    if (spec.bits <= 16) return codes.at((code >> (column * spec.bits % 8)) % codes.size());
    float real = 0;
    std::memcpy(&real, &code, sizeof real);
    if (spec.dtype == "f32") return real;
    return spec.bits == 32 ? static_cast<int32_t>(code) : static_cast<double>(static_cast<int64_t>(code));
  }

  int card_;
  int64_t row_bytes_ = (spec.columns * spec.bits + 7) / 8;
  int64_t pitch_ = (spec.stride * spec.bits + 7) / 8;
  char* first_ = nullptr;
};

struct Target final : wavefuzz::link::Declarer {
  void say(Verb, const char*, std::initializer_list<double>, std::initializer_list<const char*>) override {}
  void attach(Occasion occasion, Hook hook) override { hooks[occasion] = hook; }
  void define(Verb, const char*, Hook) override {}

  std::map<Occasion, Hook> hooks;
};

std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

std::deque<Buffer> buffers;

struct Rank final : wavefuzz::link::Call {
  [[nodiscard]] double scalar(const char* name) const override { return kScalars.at(name); }
  [[nodiscard]] int knob(const char* name) const override { return static_cast<int>(kKnobs.at(name)); }
  [[nodiscard]] wavefuzz::Tensor tensor(const char* name, int of_rank) const override {
    for (const Buffer& buffer : buffers) {
      if (buffer.spec.name == name && buffer.spec.rank == of_rank) return buffer.view();
    }
    return {};
  }
  void refuse(const char* reason) const override { stop(2, std::string("the launcher refused the case: ") + reason); }

  void run(const Hook& hook, bool reuse) const {
    require(hipSetDevice(card));
    hook(*this);
    require(hipGetLastError(), 1);
    // A rank's input is its caller's again as soon as its own call has ended.
    for (const Buffer& buffer : buffers) {
      if (reuse && buffer.spec.rank == rank && buffer.spec.role == "input")
        require(hipMemsetAsync(buffer.view().pointer, kPoison, buffer.span_bytes(), static_cast<hipStream_t>(stream)));
    }
  }

  int card = 0;
};

void wait_for(const std::vector<Rank>& ranks) {
  for (const Rank& rank : ranks) {
    require(hipSetDevice(rank.card));
    require(hipDeviceSynchronize(), 1);
  }
}

/// Ranks wait for each other, so each has a thread.
void run_all(const std::vector<Rank>& ranks, Occasion occasion) {
  const auto& hooks = targets().at(kTarget).hooks;
  if (hooks.count(occasion) == 0) return;
  std::vector<std::thread> threads;
  for (const Rank& rank : ranks)
    threads.emplace_back([&] { rank.run(hooks.at(occasion), kReuse && occasion == Occasion::kLaunch); });
  for (std::thread& thread : threads) thread.join();
  wait_for(ranks);
}

/// A card each if there are enough, and otherwise all on the first.
std::vector<Rank> make_ranks() {
  int cards = 0;
  require(hipGetDeviceCount(&cards));
  std::vector<Rank> ranks(kWorld);
  for (int i = 0; i < kWorld; ++i) {
    Rank& rank = ranks[i];
    rank.card = cards >= kWorld ? i : 0;
    require(hipSetDevice(rank.card));
    for (int peer = 0; cards >= kWorld && peer < kWorld; ++peer) {
      if (peer != i) require(hipDeviceEnablePeerAccess(peer, 0));
    }
    hipStream_t stream = nullptr;
    require(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    rank.stream = stream;
    rank.rank = i;
    rank.world = kWorld;
    rank.compute_units = kComputeUnits;
  }
  return ranks;
}

}  // namespace

wavefuzz::link::Declarer& wavefuzz::link::declare(const char* target, const char*) { return targets()[target]; }
void wavefuzz::link::fail_lookup(const char* kind, const char* name) {
  stop(2, std::string("no ") + kind + " " + name);
}
void wavefuzz::link::fail_assertion(const char* condition) { stop(2, std::string("failed: ") + condition); }

int main() {
  const std::vector<Rank> ranks = make_ranks();
  for (const Spec& spec : kTensors) buffers.emplace_back(spec, ranks[spec.rank].card);
  const bool persistent = targets().at(kTarget).hooks.count(Occasion::kPersistentWorkspace) > 0;
  for (int call = 0; call < kCalls; ++call) {
    for (const Buffer& buffer : buffers) buffer.fill(call);
    wait_for(ranks);
    if (call == 0 || !persistent) run_all(ranks, Occasion::kSetUp);
    run_all(ranks, Occasion::kLaunch);
    int64_t wrong = 0;
    for (const Buffer& buffer : buffers) wrong += buffer.check(call);
    if (wrong > 0) stop(1, "wrong: " + std::to_string(wrong));
  }
  std::printf("right\n");
}
