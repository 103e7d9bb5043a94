#include "reports/terminal.h"

#include <gmock/gmock.h>

namespace wavefuzz {
namespace {

TEST(Terminal, KeepsUsersTextAsText) {
  const Result result{.target = "t\x1b[2J",
                      .cases = 1,
                      .findings = {{.symptom = {"race"}, .entry = "/a b/$(x).json"}},
                      .replay_options = {"--target", "it's.hip"}};
  const std::string text = format_result(result);
  EXPECT_THAT(text, testing::HasSubstr(R"(wavefuzz replay '/a b/$(x).json' --target 'it'\''s.hip')"));
  EXPECT_THAT(text, testing::AllOf(testing::HasSubstr(R"(t\x1b[2J)"), testing::Not(testing::HasSubstr("\x1b"))));
}

TEST(Status, BadInputGoesBeforeFindingsAndThoseBeforeUnchecked) {
  EXPECT_EQ(worse(Status::kFindings, Status::kBadInput), Status::kBadInput);
  EXPECT_EQ(worse(Status::kUnchecked, Status::kFindings), Status::kFindings);
  EXPECT_EQ(worse(Status::kClean, Status::kUnchecked), Status::kUnchecked);
}

}  // namespace
}  // namespace wavefuzz
