#include <gmock/gmock.h>

#include "base/text.hpp"
#include "unit/graph/scenes.hpp"

namespace keelson::graph::scenes {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

InstallGraph expect_admission_order(const Objects& objects, const std::vector<std::string>& claims,
                                    const Objects& live = {}) {
  InferenceInputs inputs = fresh_cluster(objects);
  inputs.webhook_configurations = live;
  InstallGraph inferred = infer_install(objects, inputs);
  expect_order(inferred.graph, objects, claims);
  return inferred;
}

TEST(Admission, AConfigurationGoesInEarlyAndItsSubjectsWaitForItToAnswer) {
  const auto inferred = expect_admission_order(
      all_of({hook_backend(),
              {webhook("shop", "hook", "example.com", "widgets"), crd("Widget"),
               instance("Widget", "shop", "w"), config_map("shop", "c")}}),
      {"Widget/w > Hooks/hook answering", "Hooks/hook answering > Hooks/hook",
       "Hooks/hook answering > Service/hook", "Hooks/hook answering > Deployment/hook ready",
       "Hooks/hook !> Deployment/hook", "ConfigMap/c !> Hooks/hook"});
  EXPECT_THAT(inferred.diagnostics, IsEmpty());
  ASSERT_EQ(inferred.webhooks.size(), 1U);
  EXPECT_EQ(inferred.webhooks[0].in_bundle, 2U);
  EXPECT_THAT(inferred.webhooks[0].backends, ElementsAre(1));
  EXPECT_THAT(inferred.webhooks[0].backend_needs, ElementsAre(0, 1));
}

TEST(Admission, RulesAndSelectorsMatchAsOnTheServer) {
  const auto rule = [](std::string_view resources, std::string_view more = "") {
    return format("[{{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [{}], {}}}]",
                  resources, more);
  };
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"rules", rule("widgets"), true},
      {"rules", rule("'*'"), true},
      {"rules", rule("'widgets/*'"), true},
      {"rules", rule("widgets/status"), false},
      {"rules", rule("gadgets"), false},
      {"rules", rule("widgets", "scope: Cluster"), false},
      {"rules", rule("widgets", "scope: Namespaced"), true},
      {"rules", rule("widgets", "operations: [UPDATE]"), true},
      {"rules", rule("widgets", "operations: [DELETE]"), false},
      {"rules", rule("widgets", "apiGroups: [other.com]"), false},
      {"rules", rule("widgets", "apiVersions: [v2]"), true},
      {"rules", rule("widgets", "apiVersions: [v3]"), false},
      {"objectSelector", "{matchLabels: {tier: front}}", true},
      {"objectSelector", "{matchExpressions: [{key: tier, operator: DoesNotExist}]}", false},
      {"namespaceSelector", "{matchLabels: {mesh: 'on'}}", true},
      {"namespaceSelector", "{matchLabels: {mesh: 'off'}}", false},
      {"namespaceSelector",
       "{matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [apps]}]}", false},
  };
  for (const auto& [field, value, seen] : cases) {
    SCOPED_TRACE(format("{}: {}", field, value));
    expect_admission_order(
        all_of({hook_backend(),
                {set_hook(webhook("shop", "hook", "example.com", "widgets"), field, value), converting_crd(),
                 set(namespace_named("apps"), "metadata.labels", "{mesh: 'on'}"),
                 set(instance("Widget", "apps", "w"), "metadata.labels", "{tier: front}")}}),
        {format("Widget/w {} Hooks/hook", seen ? ">" : "!>")});
  }
}

TEST(Admission, AnExactMatchIgnoresOtherVersions) {
  const Object other_version =
      set_hook(webhook("shop", "hook", "example.com", "widgets"), "rules",
               "[{apiGroups: ['*'], apiVersions: [v2], operations: ['*'], resources: ['*']}]");
  expect_admission_order(
      {set_hook(other_version, "matchPolicy", "Exact"), converting_crd(), instance("Widget", "apps", "w")},
      {"Widget/w !> Hooks/hook"});
}

TEST(Admission, LabelsOfNamespacesOnTheClusterCount) {
  const Objects objects{
      set_hook(webhook("shop", "hook", "", "pods"), "namespaceSelector", "{matchLabels: {mesh: 'on'}}"),
      deployment("apps", "meshed"), deployment("blog", "plain")};
  InferenceInputs inputs = fresh_cluster(objects);
  inputs.namespaces = {set(namespace_named("apps"), "metadata.labels", "{mesh: 'on'}")};
  expect_order(infer_install(objects, inputs).graph, objects,
               {"Deployment/meshed > Hooks/hook answering", "Deployment/plain !> Hooks/hook"});
}

TEST(Admission, AWebhookThatSeesItsOwnPodsFollowsTheirReadiness) {
  const auto inferred = expect_admission_order(
      all_of({hook_backend(), {webhook("shop", "hook", "", "pods"), deployment("shop", "web")}}),
      {"Hooks/hook > Deployment/hook ready", "Deployment/web > Hooks/hook answering"});
  EXPECT_THAT(codes_of(inferred.diagnostics), ElementsAre("held-back"));
}

TEST(Admission, AWebhookThatSeesItsOwnNamespaceFollowsOnlyThat) {
  expect_admission_order(
      all_of({hook_backend(),
              {webhook("shop", "hook", "", "namespaces"), namespace_named("shop"), namespace_named("blog")}}),
      {"Hooks/hook > Namespace/shop", "Hooks/hook !> Deployment/hook",
       "Namespace/blog > Hooks/hook answering"});
}

TEST(Admission, AWebhookThatFailsOpenIsWaitedForButNotHeldBack) {
  expect_admission_order(all_of({hook_backend(),
                                 {set_hook(webhook("shop", "hook", "", "pods"), "failurePolicy", "Ignore"),
                                  deployment("shop", "web")}}),
                         {"Hooks/hook !> Deployment/hook", "Deployment/web > Deployment/hook ready"});
}

TEST(Admission, ABackendNeedsItsCertificateAndCertManager) {
  const Objects certified = all_of(
      {controller("certs", "manager", "cert-manager.io"),
       {service("shop", "hook"), mounting(deployment("shop", "hook"), "tls"), certificate("shop", "tls"),
        service("certs", "z"), deployment("certs", "z"), webhook("certs", "z", "cert-manager.io", "*")}});
  expect_admission_order(all_of({certified, {webhook("shop", "hook", "", "secrets")}}),
                         {"Hooks/hook > Certificate/tls ready"});
  expect_admission_order(all_of({certified, {webhook("shop", "hook", "", "pods")}}),
                         {"Hooks/hook > Deployment/manager ready", "Hooks/hook > Deployment/z ready",
                          "Certificate/tls > Hooks/z answering", "Hooks/z !> Certificate/tls"});
}

TEST(Admission, ABackendIsNotStarvedOfWhatItReadsOrRunsOn) {
  const Object network = set_pod(set(deployment("kube-system", "cni"), "kind", "DaemonSet"),
                                 "priorityClassName", "system-node-critical");
  expect_admission_order(all_of({controller("shop", "hook", "", "configmaps", "get"),
                                 {service("shop", "hook"), webhook("shop", "hook", "", "*"),
                                  config_map("shop", "own"), config_map("blog", "other"), network}}),
                         {"Hooks/hook > ConfigMap/own", "Hooks/hook > DaemonSet/cni ready",
                          "ConfigMap/other > Hooks/hook answering"});
}

TEST(Admission, AJobWithTheBackendsLabelsIsNoBackend) {
  expect_admission_order(
      all_of({hook_backend(),
              {job("shop", "hook"), webhook("shop", "hook", "", "secrets"), secret("blog", "s")}}),
      {"Secret/s > Deployment/hook ready", "Secret/s !> Job/hook"});
}

TEST(Admission, OfTwoThatSeeEachOtherTheMutatorGoesFirst) {
  const auto watching = [](std::string_view ns, std::string_view other) {
    return set_hook(webhook(ns, ns, "", "pods"), "namespaceSelector",
                    format("{{matchLabels: {{kubernetes.io/metadata.name: {}}}}}", other));
  };
  expect_admission_order(
      {watching("a", "b"), set(watching("b", "a"), "kind", "MutatingWebhookConfiguration"), service("a", "a"),
       service("b", "b"), deployment("a", "a"), deployment("b", "b")},
      {"Deployment/a > Hooks/b answering", "Hooks/a > Deployment/b ready", "Hooks/b !> Deployment/a"});
}

TEST(Admission, TwoBackendsOfOneConfigurationMakeNoFalseCycle) {
  Object both =
      set_hook(webhook("shop", "hook", "", "pods"), "objectSelector", "{matchLabels: {app: second}}");
  make_at(both.body, "webhooks")
      .as_array()
      .push_back(items_at(webhook("shop", "second", "", "secrets").body, "webhooks")[0]);
  const auto inferred = expect_admission_order(
      all_of({hook_backend(),
              {both, service("shop", "second"), deployment("shop", "second"), secret("shop", "s")}}),
      {"Deployment/second > Deployment/hook ready", "Deployment/second > Hooks/hook",
       "Secret/s > Deployment/second ready"});
  EXPECT_THAT(inferred.diagnostics, IsEmpty());
}

TEST(Admission, SubjectsOfAWebhookOnTheClusterWaitWhileItsBackendRestarts) {
  const auto inferred =
      expect_admission_order({service("shop", "hook"), mounting(deployment("shop", "hook"), "own"),
                              secret("shop", "own"), secret("shop", "other")},
                             {"Secret/other > Deployment/hook ready", "Secret/own !> Deployment/hook"},
                             {webhook("shop", "hook", "", "secrets"), webhook("far", "away", "", "secrets")});
  ASSERT_EQ(inferred.webhooks.size(), 2U);
  EXPECT_FALSE(inferred.webhooks[0].in_bundle);
  EXPECT_THAT(inferred.webhooks[0].backend_needs, ElementsAre(0, 1, 2));
  EXPECT_THAT(inferred.webhooks[1].backends, IsEmpty());
}

TEST(Admission, APolicyIsInForceBeforeItsSubjectsAndAfterItsParameters) {
  Objects objects = all_of(
      {policy(), {config_map("shop", "limits"), config_map("shop", "c"), config_map("shop", "spared")}});
  objects[0] = set(objects[0], "spec.paramKind", "{apiVersion: v1, kind: ConfigMap}");
  objects[1] =
      set(set(objects[1], "spec.paramRef", "{name: limits}"), "spec.matchResources.excludeResourceRules",
          "[{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*'], resourceNames: "
          "[spared]}]");
  expect_admission_order(objects, {"ConfigMap/c > ValidatingAdmissionPolicyBinding/policy answering",
                                   "ConfigMap/c > ValidatingAdmissionPolicy/policy",
                                   "ValidatingAdmissionPolicyBinding/policy > ConfigMap/limits",
                                   "ConfigMap/spared !> ValidatingAdmissionPolicy/policy"});
}

TEST(Admission, AMutatingPolicyIsOrderedAsAValidatingOne) {
  Objects objects = all_of({policy(), {config_map("shop", "c")}});
  objects[0] = make_object(set(objects[0], "kind", "MutatingAdmissionPolicy").body);
  objects[1] = make_object(set(objects[1], "kind", "MutatingAdmissionPolicyBinding").body);
  expect_admission_order(objects, {"ConfigMap/c > MutatingAdmissionPolicyBinding/policy answering",
                                   "MutatingAdmissionPolicyBinding/policy > MutatingAdmissionPolicy/policy"});
}

}  // namespace
}  // namespace keelson::graph::scenes
