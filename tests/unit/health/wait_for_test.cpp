#include "unit/health/verdicts.hpp"

namespace keelson::health::verdicts {
namespace {

Circumstances wishing(const std::vector<std::string>& flags) {
  Circumstances circumstances;
  for (const std::string& flag : flags) circumstances.wait_for.push_back(parse_wait_for(flag).value());
  return circumstances;
}

TEST(WaitForFlag, NamesAKindAnObjectAndATest) {
  const WaitFor parsed =
      parse_wait_for("ClusterRole.rbac.authorization.k8s.io/system:x:jsonpath={.rules}").value();
  EXPECT_EQ(parsed.kind, "ClusterRole.rbac.authorization.k8s.io");
  EXPECT_EQ(parsed.name, "system:x");
  EXPECT_EQ(parsed.test, "jsonpath={.rules}");
}

TEST(WaitForFlag, RefusesWhatItCannotRead) {
  for (const auto* text :
       {"", "Widget", "condition=Ready", ":condition=Ready", "Widget/:condition=Ready", "Widget:ready",
        "Widget:condition=", "Widget:condition=Ready=", "Widget:jsonpath=.status", "Widget:jsonpath={}",
        "Widget:jsonpath={.a[}", "Widget:jsonpath={.a..b}", "Widget:jsonpath={.a}b"}) {
    const auto parsed = parse_wait_for(text);
    ASSERT_FALSE(parsed) << text;
    EXPECT_EQ(parsed.error().code, "bad-wait-for");
  }
}

TEST(WaitForFlag, TestsReadConditionsAndPaths) {
  const std::string status =
      "status: {phase: Running, count: 3, a.b: c, conditions: [{type: Synced, status: 'False'}, {type: Up, "
      "status: 'True'}]}";
  const std::vector<std::pair<std::string, State>> cases{
      {"condition=up", Ready},
      {"condition=Synced", Progressing},
      {"condition=Synced=false", Ready},
      {"condition=Absent", Progressing},
      {"jsonpath={.status.phase}=Running", Ready},
      {"jsonpath='{.status.phase}'=Running", Ready},
      {"jsonpath={.status.phase}=Done", Progressing},
      {"jsonpath={.status.count}=3", Ready},
      {"jsonpath={.status.count}", Ready},
      {"jsonpath={.status.absent}", Progressing},
      {R"(jsonpath={.status.a\.b}=c)", Ready},
      {"jsonpath={.status['a.b']}=c", Ready},
      {"jsonpath={.status.conditions[-1].type}=Up", Ready},
      {"jsonpath={.status.conditions[2]}", Progressing},
      {"jsonpath={.status.conditions[*].status}=True", Progressing},
      {R"(jsonpath={.status.conditions[?(@.type=="Up")].status}=True)", Ready},
  };
  for (const auto& [test, state] : cases) {
    SCOPED_TRACE(test);
    expect_verdicts("example.com/v1 Widget", {{status, state}}, wishing({"widget:" + test}));
  }
}

TEST(WaitForFlag, TheMostSpecificWishWins) {
  const std::string up = conditions("{type: Up, status: 'True'}");
  const std::string annotated = "metadata: {annotations: {keelson.dev/wait-for: condition=Up}}, " + up;
  expect_verdicts("example.com/v1 Widget", {{up, Progressing}, {annotated, Ready}},
                  wishing({"Widget.example.com:condition=Kind"}));
  expect_verdicts("example.com/v1 Widget", {{annotated, Progressing, "Named"}},
                  wishing({"Widget/x:condition=Named"}));
  expect_verdicts("example.com/v1 Widget", {{up, Unverified}},
                  wishing({"Widget/y:condition=A", "Widget.other.com:condition=A"}));
}

TEST(WaitForFlag, AFailureIsNotWaitedOut) {
  expect_verdicts("batch/v1 Job", {{conditions("{type: Failed, status: 'True'}"), Failed}},
                  wishing({"Job:condition=Complete"}));
  expect_verdicts("v1 ConfigMap",
                  {{"metadata: {annotations: {keelson.dev/wait-for: soon}}", Failed, "soon"}});
}

TEST(WaitForFlag, ASecretsValueStaysOutOfTheReason) {
  const Health health =
      assess(live("v1 Secret", "data: {key: c2VjcmV0}"), wishing({"Secret:jsonpath={.data.key}=other"}));
  EXPECT_EQ(health.state, Progressing);
  EXPECT_THAT(health.reason, testing::Not(testing::HasSubstr("c2VjcmV0")));
}

}  // namespace
}  // namespace keelson::health::verdicts
