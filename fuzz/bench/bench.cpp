// Each benchmark measures both sides of a ratio, and gives that as a counter. docs/figures.md has the results.
#include <benchmark/benchmark.h>
#include <fmt/ranges.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <fstream>

#include "fuzz/bench/dense_product.h"
#include "fuzz/check/diagnosis.h"
#include "fuzz/driver/catalog.h"
#include "fuzz/driver/worker/stage.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

constexpr int kWarmUpSeconds = 3;

/// The least of several runs.
template <class Work>
double seconds_of(Work work, int runs) {
  double least = INFINITY;
  for (int run = 0; run < runs; ++run) {
    const auto started = std::chrono::steady_clock::now();
    work();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
  }
  return least;
}

/// The simplest case of a target under some settings, with its inputs generated.
class Bench {
 public:
  /// `target` is a built-in name, a source or a library. Only the executor's own are `checked` as they run.
  Bench(const std::string& target, const std::vector<std::string>& settings, bool checked = true)
      : subject_(declared(target), device_, settings),
        stage_(subject_, device_, checked),
        values_(subject_.space().simplest()) {
    if (!subject_.admit(values_) || !stage_.set()) throw cannot_check("the case is not admitted");
    generate();
  }

  void generate() { subject_.op->generate(values_, source_, stage_.images()); }
  /// With copies, guard bands and every white-box check.
  void execute() {
    if (!stage_.execute({kPoisons[0], true, subject_.conditions()}).symptoms.empty())
      throw cannot_check("the kernel has a fault");
  }
  void judge() {
    if (subject_.op->judge(values_, source_, stage_.images(), subject_.contracts))
      throw cannot_check("the result is wrong");
  }
  void check() {
    generate();
    execute();
    judge();
  }
  /// Until the executor has compiled what it is going to, as in any run of some length.
  void warm_up() {
    const std::clock_t until = std::clock() + CLOCKS_PER_SEC * kWarmUpSeconds;
    while (std::clock() < until) execute();
  }
  /// The part of an execution from the call of the launcher to the end of its kernels.
  double launch_seconds() {
    execute();
    return launched_seconds;
  }

 private:
  static inline double launched_seconds = 0;

  static int64_t time_launch(void (*hook)(), const link::Call& call) {
    launched_seconds = seconds_of(
        [&] {
          (*reinterpret_cast<const link::Hook*>(hook))(call);
          if (call.world == 1) static_cast<void>(hipStreamSynchronize(static_cast<hipStream_t>(call.stream)));
        },
        1);
    return 0;
  }

  static const Declared& declared(const std::string& target) {
    static std::map<std::string, std::pair<Declared, link::Hook>> loaded;
    const auto [at, added] = loaded.try_emplace(target);
    auto& [timed, launch] = at->second;
    if (!added) return timed;
    timed = load_library(build_library({target}, Platform::parse(kDefaultDevice))).targets.back();
    launch = std::exchange(timed.hooks.find(link::Occasion::kLaunch)->second,
                           {reinterpret_cast<void (*)()>(&launch), time_launch});
    return timed;
  }

  Device device_;
  Subject subject_;
  Stage stage_;
  Case values_;
  Source source_{1};
};

struct PortableKernel {
  std::string file;
  std::array<std::vector<std::string>, 2> sizes;
};

const std::vector<std::string> kFewRows{"m=7", "n=769"};
const std::vector<std::string> kManyRows{"m=256", "n=8191"};
const std::array<PortableKernel, 9> kPortableKernels{{
    {"textbook/rmsnorm", {kFewRows, kManyRows}},
    {"textbook/gemm", {{{"m=33", "n=47", "k=65"}, {"m=257", "n=257", "k=257"}}}},
    {"../../kernels/softmax", {{{"m=7", "n=769", "block=256"}, {"m=256", "n=8191", "block=256"}}}},
    {"../../kernels/layernorm", {{{"m=7", "n=769", "block=256"}, {"m=256", "n=8191", "block=256"}}}},
    {"../../kernels/quantize", {kFewRows, kManyRows}},
    {"../../kernels/topk", {{{"m=7", "n=257", "k=4"}, {"m=256", "n=2047", "k=16"}}}},
    {"../../kernels/attention", {{{"m=17", "n=33", "d=40", "kv_heads=2"}, {"m=160", "n=160", "d=128", "kv_heads=4"}}}},
    {"../../kernels/silu_and_mul", {{{"m=7", "n=769", "block=256"}, {"m=256", "n=8191", "block=256"}}}},
    {"../../kernels/rope",
     {{{"m=7", "heads=6", "n=128", "rotary=128", "block=256"},
       {"m=256", "heads=16", "n=256", "rotary=256", "block=256"}}}},
}};

/// WAVEFUZZ_PEER names a folder with NAME.so for each kernel: the same source, built to run on the host by other means.
/// Both sides get the same tensors, take turns, and are judged against the reference.
void launches_against_a_peer(benchmark::State& state) {
  const char* peer = std::getenv("WAVEFUZZ_PEER");
  if (peer == nullptr) return state.SkipWithError("WAVEFUZZ_PEER is not set");
  const PortableKernel& kernel = kPortableKernels[state.range(0)];
  std::vector<std::string> settings = kernel.sizes[state.range(1)];
  const std::string name = std::filesystem::path(kernel.file).filename();
  state.SetLabel(fmt::format("{} {}", name, fmt::join(settings, " ")));
  settings.emplace_back("dtype=f32");
  Bench own(fmt::format("{}/{}.hip", WAVEFUZZ_BENCH_FOLDER, kernel.file), settings);
  Bench other(fmt::format("{}/{}.so", peer, name), settings, false);
  own.warm_up();
  for ([[maybe_unused]] auto once : state) {
    std::array<double, 2> least{INFINITY, INFINITY};
    for (int turn = 0; turn < 6; ++turn) {
      for (double spent = 0; spent < 0.15;) {
        spent += seconds_of(
            [&] { least[turn % 2] = std::min(least[turn % 2], (turn % 2 == 0 ? own : other).launch_seconds()); }, 1);
      }
    }
    own.judge();
    other.judge();
    state.counters = {{"own_us", least[0] * 1e6}, {"peer_us", least[1] * 1e6}, {"times_peer", least[1] / least[0]}};
  }
}

/// One launch of seven rows. Oclgrind's start-up and compilation are the same for any number of rows, and cancel.
double oclgrind_seconds() {
  const ScratchFolder folder;
  const auto run = [&](int rows) {
    const int bytes = rows * 769 * 2;
    write_file(
        folder.path() / "case.sim",
        fmt::format("{}/rmsnorm.cl\nrmsnorm\n{} 1 1\n128 1 1\n<size={} ushort fill=0>\n<size={} ushort fill=15360>\n"
                    "<size=1538 ushort fill=15360>\n<size=4 int> 769\n<size=4 float> 0.00001\n",
                    WAVEFUZZ_BENCH_FOLDER, rows * 128, bytes, bytes));
    return seconds_of(
        [&] {
          const Captured result =
              run_program({"oclgrind-kernel", "--data-races", "--num-threads", "1", folder.path() / "case.sim"});
          if (result.status != 0 || result.output.find_first_not_of('\n') != std::string::npos)
            throw cannot_check("Oclgrind says: " + result.output);
        },
        3);
  };
  return (run(7 * 11) - run(7)) / 10;
}

void rmsnorm_against_oclgrind(benchmark::State& state) {
  Bench bench("rmsnorm", {"m=7", "n=769"});
  bench.warm_up();
  for ([[maybe_unused]] auto once : state) {
    const double executing = seconds_of([&] { bench.execute(); }, 5000);
    const double generating = seconds_of([&] { bench.generate(); }, 5000);
    const double judging = seconds_of([&] { bench.judge(); }, 5000);
    const double oclgrind = oclgrind_seconds();
    state.counters = {{"execute_us", executing * 1e6},
                      {"oclgrind_ms", oclgrind * 1e3},
                      {"times_oclgrind", oclgrind / executing},
                      {"generate_and_judge_over_execute", (generating + judging) / executing}};
  }
}

void huge_gemm_reference(benchmark::State& state) {
  constexpr int64_t kSize = 16384;
  Domain domain({{link::Verb::kChoose, "dtype", {}, {"f16"}},
                 {link::Verb::kChoose, "m", {kSize}},
                 {link::Verb::kChoose, "n", {kSize}},
                 {link::Verb::kChoose, "k", {kSize}}});
  const auto op = make_op("Gemm", domain);
  Case values = domain.space.simplest();
  Layout layout;
  op->lay_out(values, layout);
  std::vector<std::vector<std::byte>> memory;
  std::vector<Image> images;
  for (const TensorSpec& spec : layout.tensors) {
    std::byte* bytes = memory.emplace_back(spec.span_bytes()).data();
    images.push_back({spec, bytes, bytes, spec.row_bytes()});
  }
  const Source source(1);
  op->generate(values, source, images);
  fill_prototype_product(images, source);
  for ([[maybe_unused]] auto once : state) {
    const double judging = seconds_of(
        [&] {
          if (op->judge(values, source, images, {})) throw cannot_check("the result is wrong");
        },
        3);
    const double dense = 64 * dense_product_seconds(kSize / 4);
    state.counters = {{"judge_s", judging}, {"dense_s", dense}, {"percent_of_dense", 100 * judging / dense}};
  }
}

/// Every rank receives 8,192 elements from every rank, so 64 ranks move 64 times what 8 do.
void ranks_against_data_moved(benchmark::State& state) {
  for ([[maybe_unused]] auto once : state) {
    std::map<int, double> per_element;
    for (const int world : {8, 16, 32, 64}) {
      Bench bench("all_to_all",
                  {fmt::format("world={}", world), fmt::format("n={}", 8192 * world), "compute_units=38"});
      per_element[world] = seconds_of([&] { bench.check(); }, 5) / (8192.0 * world * world);
      state.counters[fmt::format("ns_an_element_{}", world)] = per_element[world] * 1e9;
    }
    state.counters["64_over_8"] = per_element[64] / per_element[8];
  }
}

double resident_megabytes() {
  double total = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

void huge_stride_memory(benchmark::State& state) {
  for ([[maybe_unused]] auto once : state) {
    Bench("rmsnorm", {"m=7", "n=769"}).check();
    const double before = resident_megabytes();
    Bench bench("rmsnorm", {"m=7", "n=769", "x_pad=2147483648", "out_pad=2147483648"});
    bench.check();
    state.counters = {{"added_mb", resident_megabytes() - before}, {"process_mb", resident_megabytes()}};
  }
}

BENCHMARK(launches_against_a_peer)
    ->ArgsProduct({benchmark::CreateDenseRange(0, kPortableKernels.size() - 1, 1), {0, 1}})
    ->Iterations(1);
BENCHMARK(huge_stride_memory)->Iterations(1);
BENCHMARK(rmsnorm_against_oclgrind)->Iterations(1);
BENCHMARK(ranks_against_data_moved)->Iterations(1);
BENCHMARK(huge_gemm_reference)->Iterations(1);

}  // namespace
}  // namespace wavefuzz

BENCHMARK_MAIN();
