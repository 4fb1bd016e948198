#include "report/findings.hpp"

#include <gmock/gmock.h>

namespace keelson::report {
namespace {

CheckReport report_of_three_findings() {
  return {.kube_version = "1.30",
          .objects = 2,
          .findings = {{.code = "missing-kind",
                        .message = "no Widget",
                        .where = {"./my dir/a#1.yaml", 7},
                        .help = "add it"},
                       {.severity = Severity::Warning,
                        .code = "too-large",
                        .message = "big",
                        .where = {"/tmp/b.yaml"}},
                       {.code = "missing-kind", .message = "no Gadget"}},
          .needs = {{.name = "Issuer.cert-manager.io/v1", .provider = "cert-manager", .is_new = true}}};
}

TEST(Findings, TextEndsWithAVerdict) {
  const CheckReport report = report_of_three_findings();
  EXPECT_THAT(render(report, {}, Verbosity::Normal),
              testing::EndsWith("\nfailed: 2 errors, 1 warning in 2 objects, for Kubernetes 1.30\n"));
  EXPECT_THAT(render(report, {}, Verbosity::Quiet), testing::Not(testing::HasSubstr("warning")));
  EXPECT_THAT(render(report, {}, Verbosity::Verbose),
              testing::HasSubstr("needs Issuer.cert-manager.io/v1, from cert-manager\n"));
}

TEST(Findings, JsonHasTheFindingsAndTheNeeds) {
  const Json json = json_of(report_of_three_findings());
  EXPECT_EQ(bool_at(json, "passed"), false);
  EXPECT_EQ(integer_at(json, "errors"), 2);
  EXPECT_EQ(integer_at(items_at(json, "findings").at(0), "line"), 7);
  EXPECT_EQ(to_json(at(json, "needs")),
            R"([{"type":"kind","name":"Issuer.cert-manager.io/v1","provider":"cert-manager",)"
            R"("file":"","line":0,"new":true}])");
}

TEST(Findings, SarifHasOneRulePerCodeAndValidLocations) {
  const Json sarif = sarif_of(report_of_three_findings());
  const Json& run = items_at(sarif, "runs").at(0);
  EXPECT_EQ(to_json(at(run, "tool.driver.rules")), R"([{"id":"missing-kind"},{"id":"too-large"}])");
  const JsonArray& results = items_at(run, "results");
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(to_json(at(results[0], "locations")),
            R"([{"physicalLocation":{"artifactLocation":{"uri":"my%20dir/a%231.yaml"},)"
            R"("region":{"startLine":7}}}])");
  EXPECT_EQ(to_json(at(results[1], "locations")),
            R"([{"physicalLocation":{"artifactLocation":{"uri":"file:///tmp/b.yaml"}}}])");
  EXPECT_EQ(text_at(results[0], "message.text"), "no Widget\nhelp: add it");
  EXPECT_EQ(text_at(results[1], "level"), "warning");
  EXPECT_EQ(integer_at(results[2], "ruleIndex"), 0);
}

}  // namespace
}  // namespace keelson::report
