// Random kernels, with divergent loops and loads of every pattern, give on the executor what they give on the host.
#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "fuzz/cli/tests/command.h"

namespace wavefuzz {
namespace {

/// Writes a function's body. `t` is the thread, `n` an argument, `u` and `v` start out alike in a workgroup, and `a`
/// to `c` do not.
class Author {
 public:
  explicit Author(unsigned seed) : random_(seed) {}

  std::string statements(int count, int depth = 3, bool in_loop = false) {
    std::string text;
    for (int i = 0; i < count; ++i) text += statement(depth, in_loop) + "\n";
    return text;
  }

 private:
  unsigned below(size_t bound) { return random_() % bound; }
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }
  /// One of `forms`, with a shared value for each U, any value for each V, an index for each I, and a number for each
  /// K.
  std::string fill(int depth, std::initializer_list<const char*> forms) {
    std::string text;
    for (const char letter : pick(forms)) {
      if (letter == 'U') {
        text += shared(depth - 1);
      } else if (letter == 'V') {
        text += value(depth - 1);
      } else if (letter == 'I') {
        text += index();
      } else {
        text += letter == 'K' ? std::to_string(1 + below(70)) : std::string(1, letter);
      }
    }
    return text;
  }

  std::string shared(int depth) {
    if (depth <= 0 || below(3) == 0) return fill(0, {"u", "v", "n", "Ku"});
    return fill(depth, {"(U + U)", "(U * U)", "(U ^ U)", "(U / (U | 1))", "unsigned(int(U) % int(U % 256 + 1))",
                        "unsigned(1ul * U * U >> 17)"});
  }
  std::string index() {
    return fill(2, {"t + K", "U % 128 + t", "a % 1024", "U % 256", "t % 16 + t / 16 * 33", "t / 16", "600 - int(t)",
                    "int(t) - 40 + long(n + 40)", "t * 2 + U % 4", "long(t) + u % 64 + K"});
  }
  std::string value(int depth) {
    if (depth <= 0 || below(5) == 0) return fill(1, {"a", "b", "c", "t", "U", "((t * n ^ K) / 3)"});
    if (below(3) == 0) {
      return fill(depth, {"table.words[I]", "tile[I]", "unsigned(table.bytes[I])", "unsigned(table.pairs[I] >> 9)",
                          "(tile[t + u % 8] + tile[t + u % 8 + K])"});
    }
    return fill(depth, {"(V + V)", "(V * V)", "(V ^ V)", "(V - V)", "(V / (V | 1))", "(V >> V % 8)", "(V | V << 4)"});
  }
  std::string condition() { return fill(2, {"V % 4 == 0", "t < U % 128", "U % 2 == 0", "V < V", "V % 32 == 0"}); }

  std::string statement(int depth, bool in_loop) {
    const unsigned kind = depth == 0 ? 0 : below(5);
    if (kind < 2) return fill(3, {"a += V;", "b ^= V;", "c = V;", "u = U;", "v += U;", "*out += V;"});
    const std::string test = kind == 4 ? fill(2, {"V", "U"}) : condition();
    const std::string body = statements(1 + below(3), depth - 1, in_loop || kind == 4);
    if (kind == 4)
      return fmt::format(
          "_Pragma(\"nounroll\") for (unsigned end = {} % 8, i = 0; i < end; ++i) {{\na += table.words[i * 64 + "
          "t];\n{}}}",
          test, body);
    if (kind == 3 && in_loop) return fmt::format("if ({}) {{\n{}{};\n}}", test, body, pick({"break", "continue"}));
    return fmt::format("if ({}) {{\n{}}} else {{\n{}}}", test, body, statements(below(2), depth - 1, in_loop));
  }

  std::mt19937 random_;
};

class RandomKernels : public CommandTest, public testing::WithParamInterface<std::string> {};

TEST_P(RandomKernels, GiveWhatTheHostDoes) {
  constexpr int kKernels = 6;
  Author author(GetParam() == "gfx942" ? 1 : 2);
  std::string bodies;
  for (int kernel = 0; kernel < kKernels; ++kernel)
    bodies += fmt::format("if constexpr (Which == {}) {{\n{}}}\n", kernel, author.statements(6));
  write_file("bodies.h", bodies);
  for (const char* runs : {"0", "3"}) {
    setenv("WAVEFUZZ_SIM_COMPILE_AFTER", runs, 1);
    const Outcome outcome = wavefuzz({"run", source_path("fuzz/sim/tests/programs/random_kernels.hip"), "--device",
                                      "sim:" + GetParam(), "--", "-I.", fmt::format("-DKERNELS={}", kKernels)});
    unsetenv("WAVEFUZZ_SIM_COMPILE_AFTER");
    EXPECT_EQ(outcome.status, 0) << "compiled after " << runs << " runs\n" << outcome.out << outcome.err << bodies;
  }
}

INSTANTIATE_TEST_SUITE_P(Waves, RandomKernels, testing::Values("gfx942", "gfx1100"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace wavefuzz
