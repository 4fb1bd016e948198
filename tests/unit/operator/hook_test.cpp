#include "operator/hooks/hook.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"

namespace keelson::modules {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

Result<Hook> configured(std::string_view config, const std::string& file = "hooks/h") {
  return parse_hook({.name = "m"}, file, config);
}

TEST(HookBindings, RunByNumberThenName) {
  const std::vector hooks{configured("configVersion: v1\nbeforeHelm: 10", "a").value(),
                          configured(R"({"beforeHelm": 2, "schedule": []})", "c").value(),
                          configured("beforeHelm: 2", "b").value(), configured("afterHelm: 1", "d").value()};
  EXPECT_THAT(hooks_for(hooks, "beforeHelm"),
              ElementsAre(Field(&Hook::file, "b"), Field(&Hook::file, "c"), Field(&Hook::file, "a")));
}

TEST(HookBindings, HaveDefaults) {
  const Hook hook = configured("{kubernetes: [{kind: Pod}], schedule: [{crontab: '@daily'}]}").value();
  const KubernetesBinding& watch = hook.watches.at(0);
  EXPECT_EQ(format("{} {} {}", watch.name, hook.schedules.at(0).name, watch.queue),
            "kubernetes schedule main");
  EXPECT_EQ(watch.events.size(), 3U);
  EXPECT_TRUE(watch.runs_on_synchronization && watch.is_awaited && watch.keeps_objects);
  EXPECT_FALSE(watch.allow_failure || watch.namespace_labels);
  EXPECT_EQ(hook.rate_limit.interval, 0s);
}

TEST(HookBindings, TurnSelectorsIntoWhatTheServerTakes) {
  const Hook hook = configured(R"(
settings: {executionMinInterval: 3s, executionBurst: 2}
kubernetes:
- kind: Pod
  nameSelector: {matchNames: [b, a, b]}
  labelSelector:
    matchLabels: {app: web}
    matchExpressions: [{key: tier, operator: NotIn, values: [a, b]}, {key: old, operator: DoesNotExist}]
  fieldSelector:
    matchExpressions:
    - {field: status.phase, operator: NotEquals, value: Failed}
    - {field: spec.nodeName, operator: "==", value: "a,b=c"}
  namespace: {labelSelector: {matchLabels: {team: shop}}}
  watchEvent: [Added]
  waitForSynchronization: false
- {kind: Pod, executeHookOnEvent: [], watchEvent: [Added], queue: side, waitForSynchronization: false}
)")
                        .value();
  const KubernetesBinding& watch = hook.watches.at(0);
  EXPECT_THAT(watch.names, ElementsAre("a", "b"));
  EXPECT_EQ(watch.labels, "app=web,tier notin (a,b),!old");
  EXPECT_EQ(watch.fields, R"(status.phase!=Failed,spec.nodeName=a\,b\=c)");
  EXPECT_EQ(watch.namespace_labels, "team=shop");
  EXPECT_THAT(watch.events, ElementsAre(WatchEvent::Added));
  EXPECT_TRUE(watch.is_awaited);
  EXPECT_FALSE(hook.watches.at(1).is_awaited);
  EXPECT_TRUE(hook.watches.at(1).events.empty());
  EXPECT_EQ(hook.rate_limit.interval * hook.rate_limit.burst, 6s);
}

TEST(HookBindings, GetTheSnapshotsOfTheirGroupAndThoseThatTheyName) {
  const Hook hook = configured(R"(
schedule: [{crontab: '@daily', group: g, includeSnapshotsFrom: [c]}]
kubernetes:
- {name: a, kind: Pod, group: g}
- {name: b, kind: Pod, group: g}
- {name: c, kind: Pod, includeSnapshotsFrom: [c]}
)")
                        .value();
  EXPECT_THAT(hook.schedules.at(0).snapshots, ElementsAre(0, 1, 2));
  EXPECT_THAT(hook.watches.at(0).snapshots, ElementsAre(0, 1));
  EXPECT_THAT(hook.watches.at(2).snapshots, ElementsAre(2));
}

TEST(HookBindings, OfTheLifecycleAloneRunWhateverTheirSettingsSay) {
  EXPECT_EQ(configured("{beforeHelm: 1, settings: {colour: red}}").value().rate_limit.interval, 0s);
  EXPECT_EQ(configured("{beforeHelm: 1, settings: {executionMinInterval: 3s}}").value().rate_limit.interval,
            3s);
}

TEST(HookBindings, AreRefusedWithThePlaceOfTheMistake) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"hello", "must print its bindings"},
      {"a: 1\nb: [", "in line"},
      {"beforeHelm: first", "beforeHelm must be a number"},
      {"beforeAll: 1", "hooks/h has a `beforeAll` binding"},
      {"kubernetesValidating: [{}]", "has a `kubernetesValidating` binding"},
      {"{configVersion: v2, kubernetes: [{kind: Pod}]}", "configVersion must be v1"},
      {"schedule: [{}]", "schedule[0].crontab"},
      {"schedule: [{crontab: '@daily'}, {crontab: '61 * * * *'}]",
       "schedule[1].crontab cannot be used: the minute"},
      {"kubernetes: {kind: Pod}", "kubernetes must be"},
      {"kubernetes: [null]", "kubernetes[0]"},
      {"kubernetes: [{kind: Pod, jqfilter: .}]", "kubernetes[0].jqfilter is not a known key"},
      {"kubernetes: [{kind: Pod, namespace: shop}]", "kubernetes[0].namespace must be"},
      {"kubernetes: [{kind: Pod, executeHookOnEvent: [Updated]}]", "kubernetes[0].executeHookOnEvent[0]"},
      {"kubernetes: [{kind: Pod, includeSnapshotsFrom: [pods]}]", "\"pods\", which is the name of no"},
      {"kubernetes: [{kind: Pod}, {kind: Pod, includeSnapshotsFrom: [kubernetes]}]", "more than one"},
      {"kubernetes: [{kind: Pod, labelSelector: {matchLabels: {a: 'b,c'}}}]", "that no label can have"},
      {"kubernetes: [{kind: Pod, labelSelector: {matchExpressions: [{key: a, operator: In}]}}]",
       "takes values"},
      {"{schedule: [{crontab: '@daily'}], settings: {executionMinInterval: soon}}",
       "settings.executionMinInterval must be a duration"}};
  for (const auto& [config, error] : cases) {
    const auto hook = configured(config);
    ASSERT_FALSE(hook) << config;
    EXPECT_THAT(hook.error().message, HasSubstr(error));
  }
}

}  // namespace
}  // namespace keelson::modules
