#include <csignal>

#include "e2e/app_fixture.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::IsEmpty;
using testing::Not;

class Deletion : public AppFixture {
 protected:
  static constexpr std::string_view kCrd = "CustomResourceDefinition";

  // Present, and not on its way out.
  bool stands(std::string_view kind, std::string_view name) {
    const Json live = get(kind, name);
    return !live.is_null() && !is_terminating(live);
  }

  void add_finalizer(std::string_view kind, std::string_view name) {
    patch(kind, name, "{metadata: {finalizers: [$GROUP/cleanup]}}");
  }

  static std::string widget_operator() {
    return workload("operator") + R"(---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS},
 rules: [{apiGroups: [$GROUP], resources: [widgets], verbs: [get, list, watch, update, patch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS},
 subjects: [{kind: ServiceAccount, name: default, namespace: $NS}]}
)";
  }
};

TEST_F(Deletion, ItReturnsWhenAllIsGoneAndSucceedsAgain) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("b") + workload("web") + claim("data"))));
  remove("ConfigMap", "b");

  EXPECT_THAT(shop("delete"), succeeds_saying("3 deleted, 1 already gone"));

  for (const char* kind : {"Pod", "Deployment", "PersistentVolumeClaim", "Secret", "Lease"})
    EXPECT_THAT(list(kind), IsEmpty()) << kind;
  EXPECT_THAT(shop("delete"), succeeds_saying("there is no app named shop"));
}

TEST_F(Deletion, ADryRunSaysWhatWouldGoAndStayAndWritesNothing) {
  ASSERT_TRUE(succeeded(apply(widget_crd() + config("a"))));
  put(widget("theirs"));
  mark();

  EXPECT_THAT(shop("delete", {"--dry-run"}),
              AllOf(succeeds_saying("configmap \"a\" deleted (dry run)"), saying("--delete-crds")));
  EXPECT_THAT(keelson({"delete", "-f", "-", "--dry-run"}, widget_crd() + config("a")),
              succeeds_saying("1 deleted, 1 kept"));

  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Deletion, WithoutARecordTheFileSaysWhatGoes) {
  const std::string bundle = widget_crd() + widget("ours") + config("a");
  put(bundle + config("unlisted"), "kubectl");

  EXPECT_THAT(keelson({"delete", "-f", "-"}, bundle), succeeds_saying("3 deleted"));

  EXPECT_FALSE(exists(kCrd, "widgets.$GROUP"));
  EXPECT_TRUE(stands("ConfigMap", "unlisted"));
  EXPECT_THAT(keelson({"delete", "-f", "-"}, bundle), succeeds_saying("3 already gone"));
}

TEST_F(Deletion, AFileDeletesANamedAppOnlyIfItListsAllOfIt) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("b"))));

  EXPECT_THAT(keelson({"delete", "-f", "-"}, config("a")), succeeds_saying(expand("app $NS/shop owns it")));
  EXPECT_TRUE(stands("ConfigMap", "a"));

  EXPECT_THAT(keelson({"delete", "-f", "-"}, config("a") + config("b")), succeeds_saying("2 deleted"));
  EXPECT_THAT(record_secrets(), IsEmpty());
}

TEST_F(Deletion, ASharedObjectGoesWithItsLastApp) {
  const Words apply_blog{"apply", "--name", "blog", "-f", "-"};
  ASSERT_TRUE(succeeded(apply(config("pruned") + config("shared"))));
  ASSERT_TRUE(succeeded(keelson(apply_blog, config("pruned") + config("shared"))));

  EXPECT_THAT(apply(config("shared")), succeeds_saying(expand("app $NS/blog owns it")));
  ASSERT_TRUE(succeeded(shop("delete")));

  EXPECT_EQ(value_in("pruned"), "1");
  EXPECT_EQ(value_in("shared"), "1");
  EXPECT_THAT(list("ConfigMap", "$NS.app.keelson.dev/shop"), IsEmpty());
  EXPECT_THAT(keelson({"status", "--name", "blog"}), succeeds_saying("no drift"));
  EXPECT_THAT(keelson({"delete", "--name", "blog"}), succeeds_saying("2 deleted"));
}

TEST_F(Deletion, WhatIsMarkedToStayOrIsNoLongerOursStays) {
  ASSERT_TRUE(
      succeeded(apply(config("marked", "1", ", annotations: {keelson.dev/keep: 'true'}") + config("taken"))));
  remove("ConfigMap", "taken");
  put(config("taken", "theirs", ", labels: {$NS.app.keelson.dev/shop: ''}"));

  EXPECT_THAT(shop("delete"), succeeds_saying("2 kept"));

  EXPECT_TRUE(stands("ConfigMap", "marked"));
  EXPECT_EQ(value_in("taken"), "theirs");
}

TEST_F(Deletion, ACrdInUseStaysWithItsOperatorUntilTheFlagIsGiven) {
  ASSERT_TRUE(succeeded(apply(widget_crd() + widget_operator() + widget("ours") + config("a"))));
  put(widget("theirs"));
  add_finalizer("Widget.$GROUP", "theirs");

  EXPECT_THAT(shop("delete"), AllOf(succeeds_saying(expand("Widget $NS/theirs")), saying("--delete-crds")));

  EXPECT_TRUE(stands("Widget.$GROUP", "theirs"));
  EXPECT_TRUE(stands("Deployment", "operator"));
  EXPECT_TRUE(stands("ClusterRoleBinding", "$NS"));
  EXPECT_FALSE(exists("Widget.$GROUP", "ours"));
  EXPECT_FALSE(exists("ConfigMap", "a"));

  Running forced =
      start_keelson(on_shop("delete", {"--delete-crds", "--remove-finalizers", "$GROUP/cleanup"}));
  await("Widget.$GROUP", "theirs", is_terminating);
  EXPECT_TRUE(stands("Deployment", "operator"));
  patch("Widget.$GROUP", "theirs", "{metadata: {finalizers: null}}");

  EXPECT_THAT(forced.wait(), AllOf(succeeds_saying("delete succeeded"), Not(saying("removed a finalizer"))));
  EXPECT_FALSE(exists(kCrd, "widgets.$GROUP"));
  EXPECT_FALSE(exists("Deployment", "operator"));
}

TEST_F(Deletion, ANamespaceWithOthersDataStaysUntilTheFlagIsGiven) {
  ASSERT_TRUE(succeeded(apply(annex() + config("ours", "1", ", namespace: $NS-b"))));
  put(config("theirs", "1", ", namespace: $NS-b"));

  EXPECT_THAT(apply(config("a")),
              AllOf(succeeds_saying(expand("ConfigMap $NS-b/theirs")), saying("--delete-namespaces")));
  EXPECT_THAT(shop("delete"), succeeds_saying("--delete-namespaces"));
  EXPECT_TRUE(stands("Namespace", "$NS-b"));
  EXPECT_FALSE(exists("ConfigMap", "$NS-b/ours"));

  ASSERT_TRUE(succeeded(shop("delete", {"--delete-namespaces"})));
  EXPECT_FALSE(exists("Namespace", "$NS-b"));
}

TEST_F(Deletion, AClaimThatLeftTheBundleStaysUntilTheFlagIsGiven) {
  ASSERT_TRUE(succeeded(apply(config("a") + claim("one") + claim("two"))));
  EXPECT_THAT(apply(config("a") + claim("two"), {"--delete-claims"}), succeeds_saying("/one pruned"));
  ASSERT_TRUE(succeeded(apply(config("a"))));

  EXPECT_THAT(shop("delete"), succeeds_saying("--delete-claims"));
  EXPECT_TRUE(stands("PersistentVolumeClaim", "two"));

  ASSERT_TRUE(succeeded(shop("delete", {"--delete-claims"})));
  EXPECT_THAT(list("PersistentVolumeClaim"), IsEmpty());
}

TEST_F(Deletion, AStuckFinalizerIsNamedAndStrippedOnlyOnRequest) {
  ASSERT_TRUE(succeeded(apply(config("held"))));
  put(config("theirs"));
  for (const char* name : {"held", "theirs"}) add_finalizer("ConfigMap", name);

  EXPECT_THAT(shop("delete", {"--timeout", "3s"}),
              AllOf(fails_saying(expand("--remove-finalizers $GROUP/cleanup")), saying("other added it")));
  EXPECT_THAT(shop("status"), AllOf(fails_saying("other added it"), saying("deleting")));

  EXPECT_THAT(shop("delete", {"--remove-finalizers", "$GROUP/cleanup"}),
              succeeds_saying("removed a finalizer"));
  EXPECT_FALSE(exists("ConfigMap", "held"));
  EXPECT_EQ(items_at(get("ConfigMap", "theirs"), "metadata.finalizers").size(), 1U);
  EXPECT_THAT(record_secrets(), IsEmpty());
}

TEST_F(Deletion, AnInstanceThatFollowsABuiltInOwnerGoesBeforeItsOperator) {
  ASSERT_TRUE(succeeded(apply(widget_crd() + widget_operator() + config("owner"))));
  put(widget("follower",
             format(", finalizers: [$GROUP/cleanup], ownerReferences: [{{apiVersion: v1, kind: ConfigMap, "
                    "name: owner, uid: '{}'}}]",
                    uid_of(get("ConfigMap", "owner")))));

  Running running = start_keelson({"delete", "--name", "shop"});
  await("Widget.$GROUP", "follower", is_terminating);
  EXPECT_TRUE(stands("Deployment", "operator"));
  patch("Widget.$GROUP", "follower", "{metadata: {finalizers: null}}");

  EXPECT_TRUE(succeeded(running.wait()));
  EXPECT_FALSE(exists(kCrd, "widgets.$GROUP"));
}

TEST_F(Deletion, PruningInManyNamespacesListsAKindOnlyWhereItHasInstances) {
  std::string stays = widget_crd() + "---\n" + plain_crd("Gadget"), leaves;
  for (const char letter : std::string_view{"abcd"}) {
    stays += format("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: $NS-{}}}}}\n", letter);
    leaves += widget("owner", format(", namespace: $NS-{}", letter));
  }
  ASSERT_TRUE(succeeded(apply(stays + leaves)));
  const Ran uid =
      kubectl({"get", "widgets.$GROUP", "owner", "-n", "$NS-c", "-o", "jsonpath={.metadata.uid}"});
  put(
      format("{{apiVersion: $GROUP/v1, kind: Gadget, metadata: {{name: precious, namespace: $NS-c, "
             "annotations: {{helm.sh/resource-policy: keep}}, "
             "ownerReferences: [{{apiVersion: $GROUP/v1, kind: Widget, name: owner, uid: '{}'}}]}}}}",
             uid.out));

  mark();
  EXPECT_THAT(apply(stays), AllOf(succeeds_saying("would take along"), saying("3 pruned")));
  std::set<std::string> asked;
  for (const sandbox::AuditedRequest& request : requests()) {
    if (request.resource == "gadgets") asked.insert(request.ns);
  }
  EXPECT_THAT(asked, testing::ElementsAre("", expand("$NS-c")));
}

TEST_F(Deletion, AKilledUninstallIsUndoneByTheNextApply) {
  const std::string bundle = config("held") + config("a");
  ASSERT_TRUE(succeeded(apply(bundle)));
  add_finalizer("ConfigMap", "held");
  Running killed = start_keelson(on_shop("delete"));
  await("ConfigMap", "held", is_terminating);
  killed.signal(SIGKILL);
  killed.wait();
  EXPECT_THAT(keelson({"list"}), succeeds_saying("deleting"));

  Running again = start_apply(bundle);
  eventually("the apply to begin", [&] { return text_at(json("history"), "state") != "deleting"; });
  patch("ConfigMap", "held", "{metadata: {finalizers: null}}");

  EXPECT_THAT(again.wait(), succeeds_saying("configmap/held created"));
  EXPECT_THAT(shop("status"), succeeds_saying("no drift; revision 1, deployed"));
}

TEST_F(Deletion, AnAggregatedRoleIsNoDriftAndLeavesNoShell) {
  const std::string roles = R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-all}, rules: [],
 aggregationRule: {clusterRoleSelectors: [{matchLabels: {feeds: $NS}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-part,
    labels: {feeds: $NS}},
 rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
)";
  ASSERT_TRUE(succeeded(apply("---" + roles)));
  await("ClusterRole", "$NS-all", [](const Json& role) { return !items_at(role, "rules").empty(); });
  EXPECT_THAT(shop("status"), succeeds_saying("no drift"));
  mark();

  ASSERT_TRUE(succeeded(shop("delete")));

  EXPECT_THAT(writes(), testing::Contains(expand("delete clusterroles/$NS-part")));
  const Words all = writes();
  EXPECT_LT(std::ranges::find(all, expand("delete clusterroles/$NS-all")),
            std::ranges::find(all, expand("delete clusterroles/$NS-part")));
  EXPECT_FALSE(exists("ClusterRole", "$NS-all"));
}

TEST_F(Deletion, ADamagedRecordDoesNotStopAnUninstallThatRebuildsIt) {
  ASSERT_TRUE(succeeded(apply(config("a") + claim("data"))));
  set_in_head("index", "rubbish");
  EXPECT_THAT(shop("delete", {"--rebuild-record"}), succeeds_saying("1 deleted, 1 kept"));
  EXPECT_THAT(record_secrets(), IsEmpty());
}

TEST_F(Deletion, ForgettingLeavesTheObjectsAndNoTraceOfTheApp) {
  ASSERT_TRUE(succeeded(apply(widget_crd() + widget("w") + workload("web") + config("a") + config("gone"))));
  remove("ConfigMap", "gone");
  const Json before = get("Deployment", "web");

  EXPECT_THAT(shop("forget"), succeeds_saying("1 already gone, 4 kept"));

  EXPECT_EQ(at(get("Deployment", "web"), "metadata.generation"), at(before, "metadata.generation"));
  for (const Json& live : {get("Deployment", "web"), get("ConfigMap", "a"), get("Widget.$GROUP", "w"),
                           get(kCrd, "widgets.$GROUP")}) {
    EXPECT_FALSE(live.is_null());
    EXPECT_THAT(to_json(live), Not(testing::HasSubstr("/shop")));
  }
  EXPECT_THAT(list("Secret"), IsEmpty());
  EXPECT_THAT(list("Lease"), IsEmpty());
  EXPECT_TRUE(succeeded(shop("forget")));
  EXPECT_THAT(shop("delete"), succeeds_saying("nothing to do"));
}

TEST_F(Deletion, TheNextAppInheritsTheFieldsOfAForgottenOne) {
  ASSERT_TRUE(succeeded(apply(config("a", "1", ", labels: {old: x}"))));
  ASSERT_TRUE(succeeded(shop("forget")));
  ASSERT_TRUE(succeeded(keelson({"apply", "--name", "blog", "-f", "-"}, config("a"))));
  EXPECT_THAT(list("ConfigMap", "old"), IsEmpty());
}

}  // namespace
}  // namespace keelson::e2e
