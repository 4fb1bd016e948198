#include "graph/removal.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "graph/operator_of.hpp"
#include "unit/graph/scenes.hpp"

namespace keelson::graph::scenes {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Here "A > B" reads: A goes after B.
void expect_removal_order(const Objects& objects, const std::vector<std::string>& claims,
                          const RemovalFacts& facts = {}) {
  expect_order(infer_removal(objects, facts), objects, claims);
}

Object guarded(const Object& object) { return set(object, "metadata.finalizers", "[example.com/cleanup]"); }

Object metadata_of(const Object& object) {
  return object_of(object.api_version(), object.key.kind, object.key.ns, object.key.name);
}

TEST(RemovalOrder, CrdsAndNamespacesGoLastAndTogether) {
  expect_removal_order(
      {namespace_named("shop"), crd("Widget"), instance("Widget", "shop", "w"), deployment("shop", "web")},
      {"Namespace/shop > Widget/w", "Namespace/shop > Deployment/web", "CRD/widgets > Widget/w",
       "CRD/widgets > Deployment/web", "Namespace/shop !> CRD/widgets", "CRD/widgets !> Namespace/shop"});
}

TEST(RemovalOrder, AnOperatorAndWhatItUsesOutliveItsOperands) {
  expect_removal_order(all_of({controller("shop", "op", "example.com"),
                               {instance("Widget", "shop", "w"), secret("blog", "login"),
                                service("shop", "db"), deployment("shop", "web")}}),
                       {"Deployment/op > Widget/w", "ServiceAccount/op > Deployment/op",
                        "ClusterRole/op > Deployment/op", "ClusterRoleBinding/op > Deployment/op",
                        "Secret/login > Widget/w", "Service/db > Widget/w", "Deployment/web !> Widget/w"});
}

TEST(RemovalOrder, NothingWaitsWithoutCause) {
  const Objects objects{config_map("shop", "c"), secret("shop", "s"), service("shop", "web"),
                        deployment("shop", "web")};
  EXPECT_EQ(edge_count(infer_removal(objects, {})), 0U);
}

TEST(RemovalOrder, AFinalizerOutweighsBeingMounted) {
  Objects objects = all_of({controller("shop", "op", ""), {guarded(secret("shop", "keys"))}});
  objects[0] = mounting(objects[0], "keys");
  expect_removal_order(objects, {"Deployment/op > Secret/keys"});
}

TEST(RemovalOrder, AClaimFollowsItsPodsEvenWithAFinalizer) {
  Objects objects = all_of(
      {controller("shop", "op", "*"), {guarded(claim("shop", "data")), instance("Widget", "shop", "w")}});
  objects[0] = set_pod(objects[0], "volumes", "[{persistentVolumeClaim: {claimName: data}}]");
  expect_removal_order(objects, {"PersistentVolumeClaim/data > Deployment/op", "Deployment/op > Widget/w"});
}

TEST(RemovalOrder, AProvisionerOutlivesClaims) {
  const Object role =
      cluster_role("csi", "[{apiGroups: ['', storage.k8s.io], resources: ['*'], verbs: [delete]}]");
  expect_removal_order(
      {deployment("disks", "csi"), role, bind_role("csi", "disks", "default"), claim("shop", "data")},
      {"Deployment/csi > PersistentVolumeClaim/data"});
}

TEST(RemovalOrder, ResourcesThatRunOperatorsGoAfterTheOthers) {
  expect_removal_order({instance("Kafka", "shop", "k"), instance("Topic", "shop", "t"),
                        object_of("pkg.crossplane.io/v1", "Provider", "", "p")},
                       {"Kafka/k > Topic/t", "Provider/p > Kafka/k"}, {.own_workloads = {0, 2}});
}

TEST(RemovalOrder, AWebhookGoesBetweenItsSubjectsAndItsBackend) {
  expect_removal_order(
      all_of({hook_backend(),
              {webhook("shop", "hook", "example.com", "widgets"), instance("Widget", "shop", "w")}}),
      {"Hooks/hook > Widget/w", "Deployment/hook > Hooks/hook", "Service/hook > Hooks/hook"});
}

TEST(RemovalOrder, AGuardAgainstDeletionGoesBeforeWhatItGuards) {
  const Object guard =
      set_hook(webhook("shop", "hook", "", "secrets"), "rules",
               "[{apiGroups: [''], apiVersions: [v1], operations: [DELETE], resources: [secrets]}]");
  expect_removal_order(all_of({policy(), {guard, secret("shop", "s"), config_map("shop", "c")}}),
                       {"Secret/s > Hooks/hook", "ConfigMap/c !> Hooks/hook",
                        "ConfigMap/c > ValidatingAdmissionPolicyBinding/policy"});
}

TEST(RemovalOrder, AWebhookWithADeadBackendGoesFirst) {
  expect_removal_order({webhook("shop", "hook", "example.com", "widgets"), instance("Widget", "shop", "w"),
                        config_map("shop", "c")},
                       {"Widget/w > Hooks/hook", "ConfigMap/c > Hooks/hook"}, {.dead_backends = {0}});
}

TEST(RemovalOrder, ApisAndConvertersOutliveWhatTheyServe) {
  const Object widget = instance("Widget", "shop", "w");
  expect_removal_order(all_of({hook_backend(), {api_service("example.com", "shop", "hook"), widget}}),
                       {"APIService/v1 > Widget/w", "Deployment/hook > APIService/v1"});
  expect_removal_order(all_of({hook_backend(), {converting_crd(), widget}}), {"Deployment/hook > Widget/w"});
}

TEST(RemovalOrder, AnAggregatedRoleGoesBeforeItsFeeders) {
  expect_removal_order({set(cluster_role("all", "[]"), "aggregationRule.clusterRoleSelectors",
                            "[{matchLabels: {feeds: all}}]"),
                        set(cluster_role("part", "[]"), "metadata.labels", "{feeds: all}")},
                       {"ClusterRole/part > ClusterRole/all"});
}

TEST(RemovalOrder, MetadataAloneGivesTheCautiousOrder) {
  Objects objects =
      all_of({controller("shop", "op", "example.com"),
              {webhook("shop", "op", "example.com", "widgets"), instance("Widget", "shop", "w")}});
  for (Object& object : objects) object = metadata_of(object);
  expect_removal_order(objects,
                       {"Hooks/op > Widget/w", "Deployment/op > Hooks/op", "ClusterRole/op > Deployment/op"});
}

TEST(RemovalOrder, EdgesGrowWithTheBundleNotItsSquare) {
  Objects objects;
  for (int i = 0; i < 100; ++i) {
    const std::string name = format("n{}", i);
    objects = all_of({objects,
                      controller(name, name, "example.com"),
                      {namespace_named(name), instance("Widget", name, name)}});
  }
  EXPECT_LT(edge_count(infer_removal(objects, {})), 4 * objects.size());
}

TEST(OperatorOf, IsTheWritersAndConvertersWithAllThatTheyNeed) {
  const Objects objects = all_of({controller("shop", "op", "example.com", "widgets", "update"),
                                  hook_backend(),
                                  {namespace_named("shop"), converting_crd(), deployment("shop", "web")},
                                  controller("shop", "viewer", "example.com", "widgets", "get")});
  const Json& definition = objects[7].body;
  EXPECT_THAT(Operators{objects}.of(definition, false, true), ElementsAre(0, 1, 2, 3, 6, 7));
  EXPECT_THAT(Operators{objects}.of(definition, true, false), ElementsAre(4, 5, 6));
  EXPECT_THAT(Operators{objects}.of(definition, false, false), IsEmpty());
}

TEST(OperatorOf, KeepsTheWebhooksThatItServes) {
  const Objects objects = all_of({controller("shop", "op", "example.com"),
                                  {service("shop", "op"), webhook("shop", "op", "example.com", "widgets")}});
  EXPECT_THAT(Operators{objects}.of(crd("Widget").body, false, true), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(OperatorOf, KeepsWhatItMayOnlyList) {
  Objects objects =
      all_of({controller("shop", "op", "example.com"), {config_map("shop", "flags"), secret("shop", "key")}});
  for (Object& object : objects) {
    if (Json* rules = find_at(object.body, "rules"))
      rules->as_array().push_back(JsonObject{{"apiGroups", JsonArray{""}},
                                             {"resources", JsonArray{"configmaps"}},
                                             {"verbs", JsonArray{"list", "watch"}}});
  }
  EXPECT_THAT(Operators{objects}.of(crd("Widget").body, false, true), ElementsAre(0, 1, 2, 3, 4));
}

}  // namespace
}  // namespace keelson::graph::scenes
