#include "reports/documents.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "reports/saved.h"

namespace wavefuzz {
namespace {

constexpr const char* kHostile = "</td><script>alert(\"&{0}\")</script>";

Report sample() {
  std::vector<Result> results{
      {.target = kHostile,
       .cases = 1,
       .findings = {{.symptom = {"race", "", kHostile, "my dir/a.hip:12"}, .entry = "/e.json"}}},
      {.target = "clean", .cases = 1},
      {.target = "absent"}};
  results[2].fail(cannot_check("no GPU"));
  return {results};
}

TEST(Documents, JunitCountsFailuresAndErrors) {
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(format_junit(sample()).c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite");
  EXPECT_EQ(suite.attribute("tests").as_int(), 3);
  EXPECT_EQ(suite.attribute("failures").as_int(), 1);
  EXPECT_EQ(suite.attribute("errors").as_int(), 1);
  EXPECT_STREQ(suite.child("testcase").child("failure").attribute("message").value(), kHostile);
}

TEST(Documents, SarifPointsAtTheSourceLine) {
  const auto run = nlohmann::json::parse(format_sarif(sample())).at("runs").at(0);
  const auto& place = run.at("results").at(0).at("locations").at(0).at("physicalLocation");
  EXPECT_EQ(place.at("artifactLocation").at("uri"), "my%20dir/a.hip");
  EXPECT_EQ(place.at("region").at("startLine"), 12);
  EXPECT_EQ(run.at("invocations").at(0).at("executionSuccessful"), false);
}

TEST(Documents, HtmlKeepsUsersTextAsText) {
  EXPECT_THAT(format_html(sample()),
              testing::AllOf(testing::HasSubstr("&lt;script&gt;"), testing::Not(testing::HasSubstr("<script>alert"))));
}

TEST(Documents, SavedTextIsUtf8) { EXPECT_EQ(as_saved({{{.target = "caf\xe9!"}}}).results[0].target, "caf\ufffd!"); }

TEST(Documents, AFindingIsNewOrFixedOnlyIfItIsSoOnEveryDevice) {
  const auto finding = [](const char* id, Standing standing) { return Finding{.id = id, .standing = standing}; };
  const Report report{{{.findings = {finding("a", Standing::kNew), finding("b", Standing::kNew)},
                        .absent = {finding("c", Standing::kFixed), finding("d", Standing::kFixed)}},
                       {.findings = {finding("a", Standing::kKnown), finding("c", Standing::kKnown)}}}};
  std::vector<std::string> labels;
  for (const Item& item : distinct_findings(report)) labels.push_back(item.finding->id + " " + item.label());
  EXPECT_THAT(labels, testing::ElementsAre("b new", "d fixed", "a known", "c known"));
}

}  // namespace
}  // namespace wavefuzz
