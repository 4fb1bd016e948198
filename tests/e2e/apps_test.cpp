#include <csignal>
#include <random>

#include "base/encoding.hpp"
#include "e2e/app_fixture.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Apps : public AppFixture {
 protected:
  static std::string binding_to(std::string_view role) {
    return format(R"(---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: readers}},
  roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {}}},
  subjects: [{{kind: ServiceAccount, name: default, namespace: $NS}}]}}
)",
                  role);
  }

  static std::string database(std::string_view service) {
    return workload("db", "run", "StatefulSet",
                    format(R"(,
  serviceName: {},
  persistentVolumeClaimRetentionPolicy: {{whenDeleted: Delete}},
  volumeClaimTemplates: [{{metadata: {{name: data}},
    spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}])",
                           service));
  }

  // Text that does not compress.
  static std::string noise(std::size_t bytes, unsigned seed) {
    std::mt19937 random{seed};
    std::string raw(bytes, '\0');
    for (char& byte : raw) byte = static_cast<char>(random());
    return base64_encode(raw);
  }
};

TEST_F(Apps, EachObjectIsReportedAsCreatedConfiguredUnchangedOrPruned) {
  ASSERT_TRUE(succeeded(apply(config("same") + config("changed") + config("old"))));

  const Ran ran = apply(config("same") + config("changed", "2") + config("new"));

  ASSERT_TRUE(succeeded(ran));
  EXPECT_THAT(split(trim(ran.out), '\n'),
              testing::UnorderedElementsAre("configmap/same unchanged", "configmap/changed configured",
                                            "configmap/new created", "configmap/old pruned"));
  EXPECT_FALSE(exists("ConfigMap", "old"));
  EXPECT_THAT(revisions(), ElementsAre("1 deployed install", "2 deployed upgrade"));
}

TEST_F(Apps, AnUnchangedRunMakesNoWriteAtAll) {
  ASSERT_TRUE(succeeded(apply(widget_crd() + widget("w") + workload("web") + config("a") + claim("data"))));
  const std::string without_claim = config("a") + workload("web") + widget("w") + widget_crd();
  ASSERT_THAT(apply(without_claim), succeeds_saying("--delete-claims"));
  patch("ConfigMap", "a", "{data: {theirs: x}}");
  mark();

  EXPECT_THAT(apply(without_claim), succeeds_saying("4 unchanged"));

  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Apps, AnEditIsPutBackWithoutANewRevision) {
  const std::string bundle = config("edited") + config("emptied") + config("deleted") + config("untouched");
  ASSERT_TRUE(succeeded(apply(bundle)));
  patch("ConfigMap", "edited", "{data: {v: other, theirs: x}}");
  patch("ConfigMap", "emptied", "{data: null}");
  remove("ConfigMap", "deleted");
  mark();

  ASSERT_THAT(apply(bundle), succeeds_saying("1 created, 2 configured, 1 unchanged"));

  for (const char* name : {"edited", "emptied", "deleted"}) EXPECT_EQ(value_in(name), "1") << name;
  EXPECT_EQ(text_at(get("ConfigMap", "edited"), "data.theirs"), "x");
  EXPECT_THAT(writes(), Not(testing::Contains("patch configmaps/untouched")));
  EXPECT_THAT(revisions(), SizeIs(1));
}

TEST_F(Apps, WhatWasLeftUnprunedGoesWithALaterRun) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("old"))));
  ASSERT_TRUE(succeeded(apply(config("a"), {"--prune=false"})));
  EXPECT_TRUE(exists("ConfigMap", "old"));
  EXPECT_THAT(shop("status"), succeeds_saying(expand("no longer in the bundle: ConfigMap $NS/old")));

  EXPECT_THAT(apply(config("a")), succeeds_saying("configmap/old pruned"));
}

TEST_F(Apps, EmptyInputIsAnErrorAndNoUninstall) {
  ASSERT_TRUE(succeeded(apply(config("a"))));
  mark();
  EXPECT_THAT(apply("# nothing\n"), fails_saying("no objects"));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Apps, TheLastTenRevisionsAreKeptAndNoOtherParts) {
  for (int i = 1; i <= 12; ++i) ASSERT_TRUE(succeeded(apply(config("a", std::to_string(i)))));

  const Words kept = revisions();
  ASSERT_THAT(kept, SizeIs(10));
  EXPECT_EQ(kept.front(), "3 deployed upgrade");
  EXPECT_THAT(record_secrets(), SizeIs(11));
  EXPECT_THAT(shop("rollback", {"--to-revision", "2"}), fails_saying("has no revision 2"));
  ASSERT_TRUE(succeeded(shop("rollback", {"--to-revision", "3"})));
  EXPECT_EQ(value_in("a"), "3");
}

TEST_F(Apps, ARevisionLargerThanASecretIsSplitAndComesBackWhole) {
  const std::string first = noise(600'000, 1);
  ASSERT_TRUE(succeeded(apply(config("a", first) + config("b", noise(600'000, 2)))));
  EXPECT_THAT(record_secrets(), SizeIs(3));
  ASSERT_TRUE(succeeded(apply(config("a"))));

  ASSERT_TRUE(succeeded(shop("rollback")));

  EXPECT_TRUE(value_in("a") == first);
  ASSERT_TRUE(succeeded(shop("delete")));
  EXPECT_THAT(record_secrets(), IsEmpty());
}

TEST_F(Apps, RollbackRestoresAndPrunesButKeepsClaims) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("old"))));
  EXPECT_THAT(shop("rollback"), fails_saying("no earlier revision"));
  ASSERT_TRUE(succeeded(apply(config("a", "2") + config("new") + claim("data"))));

  ASSERT_TRUE(succeeded(shop("rollback")));

  EXPECT_EQ(value_in("a"), "1");
  EXPECT_TRUE(exists("ConfigMap", "old"));
  EXPECT_FALSE(exists("ConfigMap", "new"));
  EXPECT_FALSE(is_terminating(await("PersistentVolumeClaim", "data")));
  EXPECT_EQ(revisions().back(), "3 deployed rollback to 1");
}

TEST_F(Apps, AFailedUpgradeIsRolledBackOnRequestAndStillFails) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("old") + workload("web"))));

  const Ran ran =
      apply(config("a", "2") + config("new") + workload("web", "crash-loop"), {"--rollback-on-failure"});

  EXPECT_THAT(ran, AllOf(fails_saying("fatal: no database"), saying("revision 1 is back in place")));
  EXPECT_EQ(value_in("a"), "1");
  EXPECT_TRUE(exists("ConfigMap", "old"));
  EXPECT_FALSE(exists("ConfigMap", "new"));
  EXPECT_THAT(revisions(), ElementsAre("1 deployed install", "2 failed upgrade", "3 deployed rollback to 1"));
  EXPECT_TRUE(succeeded(shop("status")));
}

TEST_F(Apps, UndoingAFirstInstallSparesWhatWasThereBefore) {
  put(config("theirs"));
  const std::string refused =
      "---\n{apiVersion: v1, kind: Service, metadata: {name: bad}, spec: {ports: [{port: 0}]}}\n";

  EXPECT_EQ(apply(config("theirs") + config("new") + refused, {"--rollback-on-failure"}).code, 1);

  EXPECT_TRUE(exists("ConfigMap", "theirs"));
  EXPECT_FALSE(exists("ConfigMap", "new"));
}

TEST_F(Apps, ADamagedRecordIsRefusedUntilItIsRebuilt) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("old"))));
  put(config("copycat", "1", ", labels: {$NS.app.keelson.dev/shop: ''}"));
  set_in_head("inventory", "rubbish");
  mark();

  EXPECT_THAT(apply(config("a")), AllOf(fails_saying("is damaged"), saying("--rebuild-record")));
  for (const char* command : {"delete", "rollback", "status", "history", "forget"})
    EXPECT_THAT(shop(command), fails_saying("is damaged")) << command;
  EXPECT_THAT(writes(), IsEmpty());

  EXPECT_THAT(apply(config("a"), {"--rebuild-record"}), succeeds_saying("configmap/old pruned"));
  EXPECT_TRUE(exists("ConfigMap", "copycat"));
  EXPECT_THAT(revisions(), ElementsAre("1 deployed install", "2 deployed upgrade"));
}

TEST_F(Apps, LostManifestsAreStoredAgainByARebuild) {
  ASSERT_TRUE(succeeded(apply(config("a"))));
  remove("Secret", record_secrets().back());
  EXPECT_THAT(shop("status"), AllOf(fails_saying("is missing"), saying("--rebuild-record")));

  ASSERT_TRUE(succeeded(apply(config("a"), {"--rebuild-record"})));

  EXPECT_TRUE(succeeded(shop("status")));
}

TEST_F(Apps, ARecordFromANewerReleaseIsNeverOverwritten) {
  ASSERT_TRUE(succeeded(apply(config("a"))));
  set_in_head("format", "3");
  mark();

  EXPECT_THAT(apply(config("a", "2")), fails_saying("newer keelson"));
  EXPECT_THAT(apply(config("a", "2"), {"--rebuild-record"}), fails_saying("newer keelson"));
  for (const char* command : {"delete", "forget"})
    EXPECT_THAT(shop(command, {"--rebuild-record"}), fails_saying("newer keelson")) << command;

  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Apps, SomeoneElsesSecretIsNotTakenForARecord) {
  put("{apiVersion: v1, kind: Secret, metadata: {name: keelson.shop}, stringData: {password: x}}");
  EXPECT_THAT(apply(config("a"), {"--rebuild-record"}), fails_saying("is not an app's record"));
  EXPECT_THAT(shop("delete"), fails_saying("is not an app's record"));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Apps, ADeployerWhoSeesNoAutoscalersOrPodsResetsNoReplicasAndSaysWhatItLacks) {
  put(R"({apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: deployer},
          rules: [{apiGroups: ["", apps, coordination.k8s.io], resources: [secrets, deployments, leases],
                   verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer},
 subjects: [{kind: User, name: $NS}]})");
  eventually("the binding to take effect", [&] { return keelson({"list", "--as", "$NS"}).code == 0; });
  ASSERT_TRUE(succeeded(apply(workload("web", "run", "Deployment", ", replicas: 1"), {"--as", "$NS"})));

  patch("Deployment", "web", "{spec: {replicas: 3}}", "scale");
  EXPECT_THAT(
      apply(workload("web", "crash-loop", "Deployment", ", replicas: 1"), {"--as", "$NS", "--timeout=2s"}),
      fails_saying("get the right to list Pods"));
  EXPECT_EQ(integer_at(get("Deployment", "web"), "spec.replicas"), 3);
}

TEST_F(Apps, TheAdminOfOneNamespaceCanDoAllOfIt) {
  put(R"({apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin},
          subjects: [{kind: User, name: $NS}]})");
  eventually("the binding to take effect", [&] { return keelson({"list", "--as", "$NS"}).code == 0; });
  const Words as{"--as", "$NS"};

  ASSERT_TRUE(succeeded(apply(config("a") + config("old") + workload("web"), as)));
  EXPECT_THAT(apply(config("a", "2") + workload("web"), as), succeeds_saying("configmap/old pruned"));
  EXPECT_THAT(shop("rollback", as), succeeds_saying("configmap/old created"));
  EXPECT_THAT(shop("status", as), succeeds_saying("3 of 3 objects ready"));
  EXPECT_THAT(shop("history", as), succeeds_saying("rollback to 1"));
  EXPECT_THAT(keelson({"list", "-A", "--as", "$NS"}), fails_saying("all namespaces"));
  set_in_head("index", "rubbish");
  EXPECT_THAT(apply(config("a") + workload("web"), {"--as", "$NS", "--rebuild-record"}),
              testing::AllOf(succeeds_saying("configmap/old pruned"), saying("warning[search-incomplete]"),
                             saying("not searched: "), saying(expand("searched only in namespace $NS: "))));
  EXPECT_THAT(keelson({"adopt", "--argocd", "$NS", "--as", "$NS"}), fails_saying("not searched: "));
  ASSERT_TRUE(succeeded(shop("forget", as)));
  ASSERT_TRUE(succeeded(apply(config("a") + workload("web"), as)));
  EXPECT_THAT(shop("delete", as), succeeds_saying("2 deleted"));
  EXPECT_THAT(record_secrets(), IsEmpty());
}

TEST_F(Apps, WhoeverLacksARightIsToldWhatToDo) {
  const Words as{"--as", "$NS"};
  EXPECT_THAT(shop("status", as), fails_saying("help: records are Secrets"));
  EXPECT_THAT(keelson({"list", "--as", "$NS"}), fails_saying("help: records are Secrets"));
  EXPECT_THAT(keelson({"list", "-A", "--as", "$NS"}), fails_saying("name one namespace with -n"));
  EXPECT_THAT(shop("status", {"--as", "$NS", "--cluster-id", "7c1f0a52-0000-0000-0000-000000000000"}),
              fails_saying("help: get the right to get Namespace kube-system"));
}

TEST_F(Apps, AnUnknownComponentIsWordedAlikeForAStackAndARecord) {
  file("a.yaml", config("a"));
  file("keelson.yaml",
       "{apiVersion: keelson.dev/v1, kind: Stack, name: shop, sources: [{name: web, path: a.yaml}]}");
  ASSERT_TRUE(succeeded(keelson({"apply"})));
  for (const char* command : {"apply", "status"}) {
    EXPECT_THAT(keelson({command, "--only", "wbe"}),
                testing::AllOf(fails_saying("there is no component `wbe`"), saying("write `web`")));
  }
}

TEST_F(Apps, TwoRunsAtOnceTakeTurns) {
  Running first = start_apply(config("a", "first") + workload("web", "never-ready"));
  await("ConfigMap", "a");
  Running second = start_apply(config("a", "second"));
  second.await_output("waiting for another run");
  EXPECT_EQ(value_in("a"), "first");

  release_pod("web");

  EXPECT_TRUE(succeeded(first.wait()));
  EXPECT_THAT(second.wait(), succeeds_saying("deployment.apps/web pruned"));
  EXPECT_EQ(value_in("a"), "second");
  EXPECT_THAT(revisions(), ElementsAre("1 deployed install", "2 deployed upgrade"));
  EXPECT_FALSE(exists("Lease", kHead));
}

TEST_F(Apps, AKilledUpgradeLeavesNoOrphan) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("first"))));
  Running killed = start_apply(config("a", "2") + config("second") + workload("web", "never-ready"));
  await("ConfigMap", "a", [](const Json& live) { return text_at(live, "data.v") == "2"; });
  await("ConfigMap", "second");
  await("Deployment", "web");
  killed.signal(SIGKILL);
  killed.wait();
  EXPECT_EQ(revisions().back(), "2 pending upgrade");

  const Ran ran = apply(config("a"));

  EXPECT_THAT(ran, AllOf(succeeds_saying("1 configured, 3 pruned"), Not(saying("waiting for another run"))));
  EXPECT_EQ(value_in("a"), "1");
}

TEST_F(Apps, ABindingIsReplacedToChangeItsRole) {
  ASSERT_TRUE(succeeded(apply(binding_to("view"))));
  EXPECT_THAT(apply(binding_to("edit")), succeeds_saying("readers replaced"));
  EXPECT_EQ(text_at(get("RoleBinding", "readers"), "roleRef.name"), "edit");
}

TEST_F(Apps, AnImmutableChangeToDataIsRefusedWithTheFieldNamed) {
  const auto frozen = [](std::string_view value) {
    return format(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, immutable: true, data: {{v: {}}}}}",
        value);
  };
  ASSERT_TRUE(succeeded(apply(frozen("x"))));
  EXPECT_THAT(apply(frozen("z")), AllOf(fails_saying("data"), saying("--replace")));
  EXPECT_EQ(value_in("a"), "x");
}

TEST_F(Apps, AStatefulSetIsReplacedOnlyOnRequestAndKeepsItsClaims) {
  ASSERT_TRUE(succeeded(apply(database("one"))));
  const Json before = get("PersistentVolumeClaim", "data-db-0");
  ASSERT_FALSE(before.is_null());

  EXPECT_THAT(apply(database("two")), AllOf(fails_saying("serviceName"), saying("--replace")));
  EXPECT_THAT(apply(database("two"), {"--replace", "statefulset/db"}), succeeds_saying("db replaced"));

  EXPECT_EQ(text_at(get("StatefulSet", "db"), "spec.serviceName"), "two");
  const Json after = get("PersistentVolumeClaim", "data-db-0");
  EXPECT_EQ(uid_of(after), uid_of(before));
  EXPECT_FALSE(is_terminating(after));
}

}  // namespace
}  // namespace keelson::e2e
