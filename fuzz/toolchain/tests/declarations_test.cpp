#include "fuzz/toolchain/declarations.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace wavefuzz {
namespace {

using testing::ElementsAre;

/// "NAME FIRST-LAST ROLE" for each.
std::vector<std::string> described(const std::string& code, const std::string& system_code = "") {
  std::vector<std::string> found;
  const std::string text = fmt::format("# 1 \"/usr/include/s.h\" 1 3\n{}\n# 1 \"a.cu\" 2\n{}", system_code, code);
  for (const Declaration& declaration : outline(text).declarations) {
    found.push_back(fmt::format("{} {}-{} {}", declaration.name, declaration.first_line, declaration.last_line,
                                std::array{"host", "device", "pinned", "target"}[static_cast<int>(declaration.role)]));
  }
  return found;
}

TEST(Outline, FindsDeclarationsInNamespacesAndClasses) {
  EXPECT_THAT(described(R"text(namespace a::b {
extern "C" {
void f(int device) {
  g(device, "}", '}', R"x(")})x", 1'000);
}
}
template <class T, int N = 2>
struct alignas(8) Box : Base<T> {
 public:
  Box() : first{1}, second(2) {
  }
  int first, second;
} box;
}
static auto lambda = [](int) {
  return 1;
}(2);
)text"),
              ElementsAre("f 3-5 host", "Box 10-11 host", "Box 7-13 host", " 15-17 host"));
}

TEST(Outline, PinsWhatAnotherDeclarationCouldSilentlyReplace) {
  EXPECT_THAT(
      described(R"(__attribute__((global)) void only() {}
template <class T> __attribute__((device)) T twice(T x) { return x; }
__attribute__((device)) int twice(int x) { return x; }
__attribute__((device)) Big max(Big a, Big b) { return a; }
template <> struct Traits<float> {};
template <class T> constexpr int kWidth<T*> = 1;
static_assert(kWidth<int> == 2);
void launch(const wavefuzz::Gemm& op) {}
template <> __attribute__((device)) int twice<int>(int x) { return x; }
)",
                "int max(int, int);"),
      ElementsAre("only 1-1 device", "twice 2-2 pinned", "twice 3-3 pinned", "max 4-4 pinned", "Traits 5-5 pinned",
                  " 6-6 pinned", "static_assert 7-7 pinned", "launch 8-8 target", "> 9-9 pinned"));
}

TEST(Outline, NeverOffersALineThatOtherCodeShares) {
  EXPECT_THAT(
      described("void a() {} void b() {\n}\nvoid c() {} __attribute__((device)) void d() {}\nnamespace { int e; }\n"),
      ElementsAre("b 1-2 host", "d 3-3 pinned"));
}

TEST(Outline, ReadsTheEscapesInFileNames) {
  EXPECT_THAT(outline("# 1 \"d\\303\\251j\\303\\240 \\\"3\\\".cu\"\n# 1 \"<built-in>\" 1\n").files,
              ElementsAre("déjà \"3\".cu"));
}

TEST(Without, KeepsLinesCommentsAndDirectives) {
  const std::array out{Declaration{.first_line = 2, .last_line = 5}};
  EXPECT_EQ(without("int a;\r\nf() {\r\n#if X \\\r\n || Y\r\n} M(1, /* c\r\n*/ 2);\r\nint b;", out),
            "int a;\r\n     \r\n#if X \\\r\n || Y\r\n       /* c\r\n*/    \r\nint b;");
}

}  // namespace
}  // namespace wavefuzz
