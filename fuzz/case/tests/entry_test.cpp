#include "fuzz/case/entry.h"

#include <cmath>

#include "reference/tests/property.h"
#include "reports/files.h"

namespace wavefuzz {
namespace {

Entry sample() {
  return {"mine",
          false,
          "sim:gfx942",
          "RmsNorm",
          {"race", "a.hip:3", "text"},
          {{"n", 7}, {"dtype", "f16"}},
          {1, "00ff", {{"x", {0.1F, -0.0F, NAN, -INFINITY}}}}};
}

PROPERTY(Entry, KeepsEveryValue, [](const std::vector<uint32_t>& bits, int64_t size) {
  Entry entry = sample();
  entry.params[0].second = size;
  for (const uint32_t pattern : bits) entry.inputs.values["x"].push_back(std::bit_cast<float>(pattern));
  const Entry back = parse_entry(format_entry(entry));
  RC_ASSERT(back.params == entry.params);
  RC_ASSERT(std::ranges::equal(back.inputs.values.at("x"), entry.inputs.values.at("x"), [](float a, float b) {
    return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b) || (std::isnan(a) && std::isnan(b));
  }));
})

TEST(Entry, IsNamedByItsContentAndStaysInTheCorpus) {
  const ScratchFolder corpus;
  Entry entry = sample();
  entry.target = "../../etc";
  const std::filesystem::path first = save_entry(entry, corpus.path());
  EXPECT_EQ(first.parent_path().parent_path(), corpus.path());
  entry.finding.message = "the same case, seen from another folder";
  EXPECT_EQ(save_entry(entry, corpus.path()), first);
  entry.params[0].second = 8;
  EXPECT_NE(save_entry(entry, corpus.path()), first);
}

}  // namespace
}  // namespace wavefuzz
