#include "fuzz/toolchain/cache.h"

#include <gmock/gmock.h>

namespace wavefuzz {
namespace {

TEST(Dependencies, UndoMakesEscapes) {
  EXPECT_THAT(parse_dependencies("out.o: a\\ b.hip \\\n  /c/d$$e.h f\\#g.h\n"),
              testing::ElementsAre("a b.hip", "/c/d$e.h", "f#g.h"));
  EXPECT_THAT(parse_dependencies("out: \\\n a.o \\\n b.a\n\na.o:\n\nb.a:\n"), testing::ElementsAre("a.o", "b.a"));
  EXPECT_THAT(parse_dependencies("out.o : nvcc.cu"), testing::ElementsAre("nvcc.cu"));
}

}  // namespace
}  // namespace wavefuzz
