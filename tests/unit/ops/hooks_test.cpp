#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "support/annotated.hpp"
#include "support/objects.hpp"
#include "support/widgets.hpp"
#include "unit/ops/app_story.hpp"

namespace keelson::ops::hook_scenes {
namespace {

using namespace keelson::test;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Object hook_job(std::string_view events, std::string_view name = {}) {
  return helm_hook(job("default", name.empty() ? events : name), events);
}

Object web_at(int release) { return with(deployment("default", "web"), "spec.minReadySeconds", release); }

Object needing_secret(const Object& workload, std::string_view name) {
  return with(workload, "spec.template.spec.volumes",
              JsonArray{JsonObject{{"name", "tls"}, {"secret", JsonObject{{"secretName", name}}}}});
}

Objects with_every_hook(int release) {
  Objects bundle{web_at(release), hook_job("test")};
  for (const char* operation : {"install", "upgrade", "rollback", "delete"}) {
    for (const char* when : {"pre", "post"}) bundle.push_back(hook_job(format("{}-{}", when, operation)));
  }
  return bundle;
}

class Hooks : public AppStory {
 protected:
  void let_fail(const Object& job) {
    server.status_after(
        job.key, 1s,
        JsonObject{{"conditions", JsonArray{JsonObject{{"type", "Failed"}, {"status", "True"}}}}});
  }
};

TEST_F(Hooks, RunAroundEachChangeInAnAppsLife) {
  ASSERT_TRUE(apply(with_every_hook(1)));
  EXPECT_THAT(story, ElementsAre("pre-install created", "web created", "post-install created"));
  ASSERT_TRUE(apply(with_every_hook(2)));
  EXPECT_THAT(story, ElementsAre("pre-upgrade created", "web configured", "post-upgrade created"));
  ASSERT_TRUE(roll_back());
  EXPECT_THAT(story, ElementsAre("pre-rollback created", "web configured", "post-rollback created"));
  ASSERT_TRUE(remove());
  EXPECT_EQ(story.front(), "pre-delete created");
  EXPECT_LT(std::ranges::find(story, "web deleted"), std::ranges::find(story, "post-delete created"));
  EXPECT_THAT(story, Contains("post-delete created"));
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Hooks, EachWaitsForWhatPrecedesIt) {
  server.ready_after(hook_job("pre-install").key, 10s);
  server.ready_after(web_at(1).key, 20s);
  server.ready_after(hook_job("post-install").key, 5s);
  ASSERT_TRUE(apply(with_every_hook(1)));
  const Duration start = *server.first_write_at(hook_job("pre-install").key);
  EXPECT_EQ(server.first_write_at(web_at(1).key), start + 10s);
  EXPECT_EQ(server.first_write_at(hook_job("post-install").key), start + 30s);
  EXPECT_EQ(time.elapsed(), start + 35s);
}

TEST_F(Hooks, WithoutWaitingAPostHookFollowsTheWrites) {
  server.never_ready(web_at(1).key);
  ASSERT_TRUE(apply(with_every_hook(1), {.wait = false}));
  EXPECT_THAT(story, ElementsAre("pre-install created", "web created", "post-install created"));
}

TEST_F(Hooks, ARunThatChangesNothingRunsNoneWhateverBecameOfThem) {
  const Objects bundle{web_at(1), hook_job("pre-install,pre-upgrade", "kept"),
                       deleted_when(hook_job("post-install,post-upgrade", "brief"), "hook-succeeded")};
  ASSERT_TRUE(apply(bundle));
  EXPECT_FALSE(server.has(bundle[2].key));
  server.remove(bundle[1].key);
  const std::size_t writes = server.writes().size();
  ASSERT_TRUE(apply(bundle));
  EXPECT_EQ(server.writes().size(), writes);
  EXPECT_EQ(outcome.revision, 1);
}

TEST_F(Hooks, ARepairRunsThemUntilTheySucceed) {
  const Objects bundle{web_at(1), hook_job("post-upgrade")};
  ASSERT_TRUE(apply(bundle));
  server.remove(bundle[0].key);
  let_fail(bundle[1]);
  ASSERT_FALSE(apply(bundle));
  server.ready_after(bundle[1].key, 0s);
  ASSERT_TRUE(apply(bundle));
  EXPECT_THAT(story, ElementsAre("post-upgrade created"));
  ASSERT_TRUE(apply(bundle));
  EXPECT_THAT(story, IsEmpty());
}

TEST_F(Hooks, AFailedOneStopsTheInstallWhichIsStillAnInstallNextTime) {
  let_fail(hook_job("pre-install"));
  ASSERT_FALSE(apply(with_every_hook(1)));
  EXPECT_THAT(story, ElementsAre("pre-install created"));
  EXPECT_THAT(outcome.failures.at(0).diagnostic.notes, Contains(HasSubstr("--no-hooks")));
  server.ready_after(hook_job("pre-install").key, 0s);
  ASSERT_TRUE(apply(with_every_hook(2)));
  EXPECT_THAT(story, ElementsAre("pre-install created", "web created", "post-install created"));
}

TEST_F(Hooks, NoHooksSkipsThemAll) {
  ASSERT_TRUE(apply(with_every_hook(1), {.no_hooks = true}));
  EXPECT_THAT(story, ElementsAre("web created"));
  ASSERT_TRUE(remove({.no_hooks = true}));
  EXPECT_THAT(story, ElementsAre("web deleted"));
}

TEST_F(Hooks, DeletePoliciesFollowHowEachEnded) {
  const Object account =
      deleted_when(helm_hook(service_account("default", "a"), "pre-install", "-1"), "hook-succeeded");
  const Object good = deleted_when(hook_job("pre-install", "b"), "hook-failed");
  const Object bad = deleted_when(hook_job("pre-install", "c"), "hook-failed");
  let_fail(bad);
  ASSERT_FALSE(apply({account, good, bad, web_at(1)}));
  EXPECT_FALSE(server.has(account.key));
  EXPECT_TRUE(server.has(good.key));
  EXPECT_FALSE(server.has(bad.key));
  EXPECT_GE(server.first_delete_at(account.key), *server.first_write_at(bad.key) + 1s);
}

TEST_F(Hooks, AJobOfTwoPhasesRunsTwiceAndNamesakesDoNotClash) {
  const Objects bundle{hook_job("pre-install,post-install", "job"), hook_job("pre-upgrade", "job"),
                       web_at(1)};
  ASSERT_TRUE(apply(bundle));
  EXPECT_THAT(story, ElementsAre("job created", "web created", "job created"));
  ASSERT_TRUE(apply(bundle));
  EXPECT_THAT(story, IsEmpty());
}

TEST_F(Hooks, APasswordThatOnlyTheInstallRendersSurvivesUpgrades) {
  const Object password = helm_hook(secret("default", "password"), "pre-install");
  ASSERT_TRUE(apply({password, hook_job("pre-install"), web_at(1)}));
  ASSERT_TRUE(apply({web_at(2)}));
  EXPECT_TRUE(server.has(password.key));
  EXPECT_FALSE(server.has(hook_job("pre-install").key));
  ASSERT_TRUE(remove());
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Hooks, AnInstallHappensOnceWhoeverMadeIt) {
  const auto password = [](std::string_view value) {
    return with(helm_hook(secret("default", "password"), "pre-install"), "data.value", Json(value));
  };
  const auto bundle = [&](std::string_view value) {
    return Objects{password(value), hook_job("pre-install"), hook_job("pre-upgrade"), web_at(1)};
  };
  struct Case {
    const char* name;
    Objects by_helm;
    std::vector<std::string> story;
    const char* password;
  };
  for (const Case& one : std::vector<Case>{
           {"nothing", {}, {"password created", "pre-install created", "web created"}, "bmV3"},
           {"a whole install",
            {password("b2xk"), web_at(0)},
            {"pre-upgrade created", "web configured"},
            "b2xk"},
           {"only the password", {password("b2xk")}, {"pre-install created", "web created"}, "b2xk"}}) {
    SCOPED_TRACE(one.name);
    for (const Object& object : one.by_helm) server.put(object, "helm");
    ASSERT_TRUE(apply(bundle("bmV3")));
    EXPECT_THAT(story, testing::UnorderedElementsAreArray(one.story));
    EXPECT_EQ(text_at(server.get(password("").key), "data.value"), one.password);
    ASSERT_TRUE(remove());
    server.remove(password("").key);
  }
}

TEST_F(Hooks, ASecondTryKeepsThePasswordAndRunsOnlyWhatHasNotSucceeded) {
  const Object password = helm_hook(secret("default", "password"), "pre-install");
  const auto bundle = [&](std::string_view value) {
    return Objects{with(password, "data.value", Json(value)), hook_job("pre-install"),
                   hook_job("post-install"), web_at(1)};
  };
  let_fail(hook_job("post-install"));
  ASSERT_FALSE(apply(bundle("b2xk")));
  server.ready_after(hook_job("post-install").key, 0s);
  ASSERT_TRUE(apply(bundle("bmV3")));
  EXPECT_THAT(story, ElementsAre("post-install created"));
  EXPECT_EQ(text_at(server.get(password.key), "data.value"), "b2xk");
}

TEST_F(Hooks, APreHookGatesWhatExistsAndGetsOnlyWhatItLacks) {
  const auto release = [](std::string_view value) {
    return Objects{with(secret("default", "old"), "data.value", Json(value)),
                   with(crd("Widget"), "metadata.labels.release", Json(value))};
  };
  ASSERT_TRUE(apply(release("b2xk")));
  const Object backup =
      with(needing_secret(hook_job("pre-upgrade"), "old"), "spec.template.spec.serviceAccountName", "backup");
  Objects next = release("bmV3");
  next.insert(next.end(), {backup, service_account("default", "backup"), secret("default", "unrelated")});
  let_fail(backup);
  ASSERT_FALSE(apply(next));
  EXPECT_THAT(story, ElementsAre("backup created", "pre-upgrade created"));
}

TEST_F(Hooks, AnInstanceThatTurnsUpDuringOneStillCountsAgainstACrdChange) {
  const Object wide =
      make_object(widgets::crd({{.fields = "size: {type: integer}, colour: {type: string}"}}));
  ASSERT_TRUE(apply({wide, web_at(1)}));
  server.ready_after(hook_job("pre-upgrade").key, 30s);
  TaskGroup others{time.loop};
  others.spawn([&] {
    time.loop.sleep(15s);
    server.put(make_object(widgets::widget("theirs", "{colour: red}")));
  });
  ASSERT_FALSE(apply({make_object(widgets::crd({{}})), web_at(1), hook_job("pre-upgrade")}));
  EXPECT_EQ(outcome.failures.at(0).diagnostic.code, "crd-loses-data");
  EXPECT_THAT(story, ElementsAre("pre-upgrade created"));
}

TEST_F(Hooks, OnlyOurOwnMarkKeepsAJobFromRunningAgain) {
  const Object hook =
      marked(hook_job("pre-install,pre-upgrade", "migrate"), "helm.sh/resource-policy", "keep");
  ASSERT_TRUE(apply({hook, web_at(1)}));
  ASSERT_TRUE(apply({hook, web_at(2)}));
  EXPECT_THAT(story, ElementsAre("migrate created", "web configured"));
  server.edit(hook.key, marked(hook, "keelson.dev/keep", "true").body);
  const std::size_t writes = server.writes().size();
  ASSERT_FALSE(apply({hook, web_at(3)}));
  EXPECT_EQ(outcome.failures.at(0).diagnostic.code, "protected-object");
  EXPECT_EQ(server.writes().size(), writes);
}

TEST_F(Hooks, ADeletePolicyDoesNotTakeWhatAWorkloadNames) {
  const auto brief = [](std::string_view name) {
    return deleted_when(helm_hook(secret("default", name), "pre-install"), "hook-succeeded");
  };
  ASSERT_TRUE(apply({brief("tls"), brief("scratch"), needing_secret(web_at(1), "tls"),
                     needing_secret(hook_job("pre-install"), "scratch")}));
  EXPECT_THAT(story, testing::IsSupersetOf({"tls kept", "scratch deleted"}));
  ASSERT_TRUE(remove());
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Hooks, SomeoneElsesObjectOfTheSameNameIsNotDeleted) {
  server.put(config_map("default", "settings", {{"theirs", "data"}}));
  ASSERT_TRUE(apply({helm_hook(config_map("default", "settings"), "pre-install"), web_at(1)}));
  EXPECT_EQ(text_at(server.get(config_map("default", "settings").key), "data.theirs"), "data");
}

TEST_F(Hooks, AChartThatJoinsAnAppIsInstalled) {
  ASSERT_TRUE(apply(with_every_hook(1)));
  Objects bundle = with_every_hook(1);
  for (const Object& object : {deployment("default", "db"), hook_job("pre-install", "db-install"),
                               hook_job("pre-upgrade", "db-upgrade")}) {
    bundle.push_back(from_source(1, object));
  }
  ASSERT_TRUE(apply(bundle));
  EXPECT_THAT(story, testing::UnorderedElementsAre("pre-upgrade created", "post-upgrade created",
                                                   "db-install created", "db created"));
}

TEST_F(Hooks, AnUnnamedRunGoesByWhatIsOnTheCluster) {
  app.name.clear();
  let_fail(hook_job("post-install"));
  ASSERT_FALSE(apply(with_every_hook(1)));
  server.ready_after(hook_job("post-install").key, 0s);
  ASSERT_TRUE(apply(with_every_hook(1)));
  EXPECT_THAT(story, ElementsAre("post-install created"));
  ASSERT_TRUE(apply(with_every_hook(2)));
  EXPECT_THAT(story, ElementsAre("pre-upgrade created", "web configured", "post-upgrade created"));
  ASSERT_TRUE(remove({}, with_every_hook(2)));
  EXPECT_THAT(story, testing::IsSupersetOf({"pre-delete created", "post-delete created"}));
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Hooks, SyncFailRunsOnlyAfterAFailure) {
  const Object alarm = argo_hook(job("default", "alarm"), "SyncFail");
  ASSERT_TRUE(apply({alarm, web_at(1)}));
  EXPECT_FALSE(server.has(alarm.key));
  server.never_ready(web_at(2).key);
  ASSERT_FALSE(apply({alarm, web_at(2)}));
  EXPECT_THAT(story, ElementsAre("web configured", "alarm created"));
  ASSERT_TRUE(remove());
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Hooks, AFailedPreDeleteHookLeavesTheAppWhole) {
  ASSERT_TRUE(apply(with_every_hook(1)));
  let_fail(hook_job("pre-delete"));
  ASSERT_FALSE(remove());
  EXPECT_THAT(story, ElementsAre("pre-delete created"));
  ASSERT_TRUE(remove({.no_hooks = true}));
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Hooks, APostDeleteHookKeepsItsNamespaceAndAccountUntilItHasRun) {
  const Object account = service_account("blog", "sweeper");
  const Object sweep = with(helm_hook(job("blog", "sweep"), "post-delete"),
                            "spec.template.spec.serviceAccountName", "sweeper");
  ASSERT_TRUE(apply({namespace_named("blog"), account, sweep, deployment("blog", "web")}));
  ASSERT_TRUE(remove());
  EXPECT_THAT(
      story, ElementsAre("web deleted", "sweep created", "sweep deleted", "sweeper deleted", "blog deleted"));
}

TEST_F(Hooks, ADryRunOfADeletionRunsNone) {
  ASSERT_TRUE(apply(with_every_hook(1)));
  const std::size_t writes = server.writes().size();
  ASSERT_TRUE(remove({.dry_run = true}));
  EXPECT_THAT(story, testing::IsSupersetOf({"pre-delete skipped", "post-delete skipped", "web deleted"}));
  EXPECT_EQ(server.writes().size(), writes);
}

TEST_F(Hooks, AKillAtAnyPointLeavesNoOrphanAndSkipsNoHook) {
  const Objects bundle = with_every_hook(1);
  const Object last = hook_job("post-install");
  for (const bool resumes : {true, false}) {
    for (std::size_t point = 1;; ++point) {
      SCOPED_TRACE(point);
      server.kill_client_at(server.calls().size() + point);
      apply(bundle);
      const bool was_killed = server.client_is_dead();
      server.revive_client();
      if (resumes) {
        ASSERT_TRUE(apply(bundle));
        ASSERT_TRUE(server.has(last.key));
        ASSERT_FALSE(server.has(hook_job("pre-upgrade").key));
        server.kill_client_at(server.calls().size() + 2 * point);
        remove();
        server.revive_client();
      }
      ASSERT_TRUE(remove());
      ASSERT_THAT(leftovers(), IsEmpty());
      if (!was_killed) break;
    }
  }
}

TEST_F(Hooks, APostHookGoesEarlyWhenOnlyASecretIsLackingAndTheNextWaits) {
  const Object web = needing_secret(web_at(1), "tls");
  const Object certgen = hook_job("post-install", "a-certgen");
  const Object seed = hook_job("post-install", "b-seed");
  server.never_ready(web.key);
  server.ready_after(deployment("default", "db").key, 20s);
  server.ready_after(certgen.key, 5s);
  TaskGroup pods{time.loop};
  pods.spawn([&] {
    time.loop.sleep(26s);
    server.put(with(secret("default", "tls"), "data.key", "a2V5"));
    time.loop.sleep(14s);
    server.edit(web.key, JsonObject{{"status", at(server.get(deployment("default", "db").key), "status")}});
  });
  ASSERT_TRUE(apply({web, deployment("default", "db"), certgen, seed}));
  EXPECT_GT(server.first_write_at(certgen.key), 20s);
  EXPECT_LT(server.first_write_at(certgen.key), 25s);
  EXPECT_EQ(server.first_write_at(seed.key), 40s);
}

TEST_F(Hooks, APostHookWaitsForAWorkloadThatHasItsSecret) {
  server.put(with(secret("default", "tls"), "data.key", "a2V5"));
  server.never_ready(web_at(1).key);
  ASSERT_FALSE(apply({needing_secret(web_at(1), "tls"), hook_job("post-install")}));
  EXPECT_THAT(story, ElementsAre("web created"));
  ASSERT_EQ(outcome.failures.size(), 1);
  EXPECT_THAT(outcome.failures[0].blocked, ElementsAre(hook_job("post-install").key));
}

}  // namespace
}  // namespace keelson::ops::hook_scenes
