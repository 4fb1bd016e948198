#include "e2e/harness.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Adopt : public Test {
 protected:
  // `marks` go into the object's metadata, and `labels` into its selector and Pod template.
  static std::string web(std::string_view marks = {}, std::string_view labels = {}) {
    return format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web, {0}}}
spec:
  selector: {{matchLabels: {{app: web, {1}}}}}
  template:
    metadata: {{labels: {{app: web, {1}}}}}
    spec: {{containers: [{{name: main, image: example.com/web}}]}}
)",
                  marks, labels);
  }

  static std::string extra(std::string_view marks = {}) {
    return format("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: extra, {}}}\n", marks);
  }

  void install_with_helm(const std::string& manifests) {
    std::filesystem::create_directories(folder() / "chart/templates");
    file("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    file("chart/templates/all.yaml", manifests);
    ASSERT_TRUE(succeeded(run("helm", {"install", "shop", "chart", "-n", "$NS"})));
  }

  // Adopts, then applies a bundle that lacks the ConfigMap.
  void expect_clean_handover(Words flags) {
    const Json before = await_condition("Deployment", "web", "Available");
    flags.insert(flags.begin(), {"adopt", "--name", "shop"});
    const Ran adopted = keelson(flags);
    ASSERT_TRUE(succeeded(adopted));
    EXPECT_THAT(split(trim(adopted.out), '\n'),
                testing::UnorderedElementsAre("deployment.apps/web adopted", "configmap/extra adopted"));

    const Ran applied = keelson({"apply", "--name", "shop", "-f", "-"}, web());
    ASSERT_TRUE(succeeded(applied));
    EXPECT_THAT(applied.text(), AllOf(HasSubstr("configmap/extra pruned"), Not(HasSubstr("taking over"))));
    EXPECT_EQ(at(get("Deployment", "web"), "spec.template"), at(before, "spec.template"));
    EXPECT_THAT(list("ReplicaSet.apps"), SizeIs(1));
  }
};

TEST_F(Adopt, AHelmReleaseKeepsItsRecordUntilAskedToRetire) {
  install_with_helm(web() + extra());

  expect_clean_handover({"--helm", "shop"});
  EXPECT_THAT(list("Secret", "owner=helm"), SizeIs(1));

  ASSERT_TRUE(succeeded(keelson({"adopt", "--helm", "shop", "--retire"})));
  EXPECT_THAT(list("Secret", "owner=helm"), IsEmpty());
  EXPECT_TRUE(exists("Deployment", "web"));
}

TEST_F(Adopt, ADryRunWritesNothingAndApplyWarnsOfTheOwner) {
  install_with_helm(extra());

  EXPECT_EQ(keelson({"adopt", "--helm", "shop", "--dry-run"}).out, "configmap/extra adopted (dry run)\n");
  EXPECT_THAT(keelson({"adopt", "--helm", "shpo"}).err, HasSubstr("no-such-release"));
  EXPECT_THAT(writes(), Not(testing::Contains(HasSubstr("keelson"))));
  EXPECT_THAT(keelson({"apply", "-f", "-"}, extra()).err,
              HasSubstr(expand("taking over 1 object from Helm release $NS/shop")));
}

TEST_F(Adopt, AnApplySetLosesItsParent) {
  if (kubernetes_is_before(27)) GTEST_SKIP() << "kubectl has ApplySets from 1.27 on";
  environment["KUBECTL_APPLYSET"] = "true";
  ASSERT_TRUE(
      succeeded(kubectl({"apply", "-n", "$NS", "--prune", "--applyset=set", "-f", "-"}, web() + extra())));

  expect_clean_handover({"--applyset", "set", "--retire"});

  EXPECT_FALSE(exists("Secret", "set"));
  ASSERT_TRUE(succeeded(keelson({"rollback", "--name", "shop"})));
  EXPECT_TRUE(exists("ConfigMap", "extra"));
  EXPECT_THAT(list("ReplicaSet.apps"), SizeIs(1));
}

// The ReplicaSet inherits the annotation, and must not be taken for a member.
TEST_F(Adopt, AnArgoApplicationIsFoundByItsTrackingIds) {
  put(web("annotations: {argocd.argoproj.io/tracking-id: '$NS:apps/Deployment:$NS/web'}") +
          extra("annotations: {argocd.argoproj.io/tracking-id: '$NS:/ConfigMap:$NS/extra'}"),
      "argocd-controller");

  expect_clean_handover({"--argocd", "$NS"});
}

TEST_F(Adopt, TheLabelsThatKappInjectedStayInTheSelector) {
  const auto marks = [](std::string_view identity) {
    return format("labels: {{kapp.k14s.io/app: $NS}}, annotations: {{kapp.k14s.io/identity: '{}'}}",
                  identity);
  };
  put(web(marks("v1;$NS/apps/Deployment/web;apps/v1"), "kapp.k14s.io/app: $NS") +
          extra(marks("v1;$NS//ConfigMap/extra;v1")) + R"(---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop, labels: {kapp.k14s.io/is-app: ""}}
data: {spec: '{"labelKey":"kapp.k14s.io/app","labelValue":"$NS"}'}
)",
      "kapp");

  expect_clean_handover({"--kapp", "shop", "--retire"});

  EXPECT_FALSE(exists("ConfigMap", "shop"));
}

TEST_F(Adopt, FollowsAStackOnlyWhenAsked) {
  install_with_helm(extra());
  put("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-platform}}");
  file("keelson.yaml", R"({apiVersion: keelson.dev/v1, kind: Stack, name: platform, namespace: $NS-platform,
    sources: [{name: shop, chart: chart, namespace: $NS}]})");

  EXPECT_TRUE(succeeded(keelson({"adopt", "--helm", "shop", "--dry-run"})));
  ASSERT_TRUE(succeeded(keelson({"adopt", "--helm", "$NS/shop", "--stack", "keelson.yaml"})));
  EXPECT_THAT(keelson({"history"}).out, HasSubstr("adoption of"));
}

TEST_F(Adopt, AnEnvironmentNamesTheAppAndIsRecorded) {
  install_with_helm(extra());
  file("keelson.yaml", R"({apiVersion: keelson.dev/v1, kind: Stack, name: platform,
    sources: [{name: shop, chart: chart}], environments: {a: {namespace: $NS}, b: {namespace: $NS}}})");

  ASSERT_TRUE(succeeded(keelson({"adopt", "--helm", "shop", "--env", "a"})));
  EXPECT_THAT(keelson({"history", "--env", "a"}).out, HasSubstr("adoption of"));
  EXPECT_THAT(keelson({"adopt", "--helm", "shop", "--env", "b"}).err, HasSubstr("wrong-environment"));
}

TEST_F(Adopt, AStackTakesAHelmReleaseFromAnotherNamespace) {
  install_with_helm(web());
  put("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-platform}}");
  const Json before = get("Deployment", "web");
  file("keelson.yaml", R"({apiVersion: keelson.dev/v1, kind: Stack, name: platform, namespace: $NS-platform,
    sources: [{name: shop, chart: chart, namespace: $NS}]})");

  ASSERT_TRUE(succeeded(
      keelson({"adopt", "--helm", "$NS/shop", "--name", "platform", "-n", "$NS-platform", "--retire"})));
  EXPECT_THAT(list("Secret", "owner=helm"), IsEmpty());

  const Ran applied = keelson({"apply"});
  ASSERT_TRUE(succeeded(applied));
  EXPECT_THAT(applied.text(), Not(HasSubstr("taking over")));
  EXPECT_EQ(uid_of(get("Deployment", "web")), uid_of(before));
  ASSERT_TRUE(succeeded(keelson({"delete"})));
  EXPECT_FALSE(exists("Deployment", "web"));
}

}  // namespace
}  // namespace keelson::e2e
