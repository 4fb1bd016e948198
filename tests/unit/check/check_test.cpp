#include "check/check.hpp"

#include "support/widgets.hpp"
#include "unit/check/samples.hpp"

namespace keelson::check {
namespace {

using namespace samples;
using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

CheckReport checked(std::string_view yaml, const Assumptions& assumptions = {}) {
  return examine({read(yaml)}, assumptions);
}

struct CheckCase {
  std::string_view name;
  std::string yaml;
  std::vector<std::string> codes;
  bool passes = true;
};

void expect_findings(const std::vector<CheckCase>& cases) {
  for (const CheckCase& each : cases) {
    SCOPED_TRACE(each.name);
    const CheckReport report = checked(each.yaml);
    EXPECT_EQ(codes(report.findings), each.codes);
    EXPECT_EQ(report.passed(), each.passes);
    for (const Diagnostic& finding : report.findings) {
      EXPECT_EQ(finding.where.file, "in.yaml");
      EXPECT_GT(finding.where.line, 0);
      EXPECT_FALSE(finding.help.empty());
    }
  }
}

TEST(Check, FailsWhatAFreshClusterWouldRefuse) {
  expect_findings({
      {"every missing kind",
       text({instance("Widget", "", "a"), instance("Gadget", "", "b")}),
       {"missing-kind", "missing-kind"},
       false},
      {"a removed API", text({object_of("batch/v1beta1", "CronJob", "", "a")}), {"removed-api"}, false},
      {"a removed kind",
       text({object_of("policy/v1beta1", "PodSecurityPolicy", "", "a")}),
       {"removed-api"},
       false},
      {"too much data",
       text({config_map("", "a", {{"text", std::string(1100000, 'x')}})}),
       {"too-large", "kubectl-too-large"},
       false},
      {"a kind that an operator registers",
       controller("example.com, apiextensions.k8s.io", "widgets, customresourcedefinitions") +
           text({instance("Widget", "", "a")}),
       {}},
  });
}

TEST(Check, WarnsOfWhatPlainKubectlWouldFailOn) {
  const Objects backend{deployment("default", "hook"), service("default", "hook")};
  const Object hook = webhook("default", "hook", "", "configmaps");
  const Object settings = config_map("default", "settings");
  expect_findings({
      {"a CRD and its instance",
       text({crd("Widget"), instance("Widget", "", "a")}),
       {"kubectl-crd-race", "kubectl-delete-order"}},
      {"an instance and its CRD", text({instance("Widget", "", "a"), crd("Widget")}), {"kubectl-crd-race"}},
      {"a late Namespace", text({config_map("shop", "a"), namespace_named("shop")}), {"kubectl-apply-order"}},
      {"an early Namespace", text({namespace_named("shop"), config_map("shop", "a")}), {}},
      {"a webhook before its subject", text(backend) + text({hook, settings}), {"kubectl-webhook-race"}},
      {"a webhook after its subject", text(backend) + text({settings, hook}), {}},
      {"a webhook that fails open",
       text(backend) + text({set_hook(hook, "failurePolicy", "Ignore"), settings}),
       {}},
      {"a guard that outlives its backend",
       text(backend) + text({settings, guarding_deletes(hook)}),
       {"kubectl-delete-order"}},
      {"a placeholder",
       text(backend) + text({set_hook(hook, "clientConfig.caBundle", "$(CA)")}),
       {"kubectl-ca-placeholder"}},
      {"a large object", text({large_config_map()}), {"kubectl-too-large"}},
      {"no name",
       "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-}}",
       {"kubectl-generate-name"}},
      {"a Namespace that stays", text({namespace_named("kube-system")}), {"kubectl-system-namespace"}},
  });
}

TEST(Check, WarnsOfReferencesOnlyWhenNothingWouldMakeTheTarget) {
  const Object web = deployment("default", "web");
  const std::string mounting = text({set_pod(web, "volumes", "[{name: a, secret: {secretName: tls}}]")});
  expect_findings({
      {"an account", text({set_pod(web, "serviceAccountName", "web")}), {"missing-reference"}},
      {"a namespace, once", text({config_map("shop", "a"), config_map("shop", "b")}), {"missing-reference"}},
      {"a webhook's Service", text({webhook("default", "hook", "", "secrets")}), {"missing-reference"}},
      {"a Secret", mounting, {"missing-reference"}},
      {"a Service, whatever a neighbour may make",
       controller(R"("")", "services") + text({webhook("default", "hook", "", "secrets")}),
       {"missing-reference"}},
      {"a Secret that is there", mounting + text({secret("default", "tls")}), {}},
      {"a Secret that a neighbour may make", mounting + controller(R"("")", "secrets"), {}},
      {"a Secret that a custom resource names",
       mounting + text({set(instance("Widget", "", "a"), "spec.target", "tls"), crd("Widget")}),
       {"kubectl-crd-race"}},
      {"an optional Secret",
       text({set_pod(web, "volumes", "[{name: a, secret: {secretName: tls, optional: true}}]")}),
       {}},
  });
  EXPECT_THAT(checked(text({config_map("shop", "a")}), {.ns = "shop"}).findings, IsEmpty());
  EXPECT_THAT(checked(mounting, {.prerequisites = {secret("default", "tls")}}).findings, IsEmpty());
}

TEST(Check, WarnsOfAWebhookThatBlocksItsOwnPods) {
  const std::string backend = text({deployment("default", "hook"), service("default", "hook")});
  const Object hook = webhook("default", "hook", "", "pods");
  const std::string_view others = "{matchExpressions: [{key: app, operator: NotIn, values: [hook]}]}";
  expect_findings({
      {"it sees them", backend + text({hook}), {"webhook-blocks-backend"}},
      {"they are exempt", backend + text({set_hook(hook, "objectSelector", others)}), {}},
      {"it fails open", backend + text({set_hook(hook, "failurePolicy", "Ignore")}), {}},
  });
}

TEST(Check, PointsAtTheFieldThatBreaksASchema) {
  const CheckReport report = checked(R"(apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
spec:
  size: 6
  sise: 1
)",
                                     {.prerequisites = {strict_crd()}});
  ASSERT_THAT(codes(report.findings), ElementsAre("invalid-instance", "unknown-field"));
  EXPECT_EQ(report.findings[0].where.line, 5);
  EXPECT_THAT(report.findings[0].message, HasSubstr("spec.size must be at most 5"));
  EXPECT_EQ(report.findings[1].where.line, 6);
  EXPECT_THAT(report.findings[1].help, HasSubstr("`size`"));
}

TEST(Check, LetsAMutatingWebhookFillInARequiredField) {
  const std::string empty = text({set(instance("Widget", "", "a"), "spec", "{}")});
  const Object mutator =
      with(webhook("default", "hook", "example.com", "widgets"), "kind", "MutatingWebhookConfiguration");
  EXPECT_FALSE(checked(empty, {.prerequisites = {strict_crd()}}).passed());
  const CheckReport report = checked(empty, {.prerequisites = {strict_crd(), mutator}});
  EXPECT_TRUE(report.passed());
  EXPECT_THAT(codes(report.findings), ElementsAre("invalid-instance"));
}

TEST(Check, TakesPrerequisitesAsManifestsOrGroups) {
  const std::string route = text({object_of("networking.istio.io/v1", "VirtualService", "", "a")});
  EXPECT_THAT(checked(route).findings.at(0).help, HasSubstr("install Istio first"));
  EXPECT_TRUE(checked(route, {.groups = {"networking.istio.io"}}).passed());
  EXPECT_TRUE(checked(route, {.groups = {"istio.io"}}).passed());
  EXPECT_FALSE(checked(route, {.groups = {"io", "security.istio.io"}}).passed());

  const Objects registrar =
      read(controller("example.com, apiextensions.k8s.io", "widgets, customresourcedefinitions"));
  EXPECT_TRUE(checked(text({instance("Widget", "", "a")}), {.prerequisites = registrar}).passed());
  EXPECT_THAT(codes(checked(text({object_of("example.com/v9", "Widget", "", "a")}),
                            {.prerequisites = {crd("Widget")}})
                        .findings),
              ElementsAre("unserved-version"));
}

TEST(Check, JudgesByTheReleaseOfKubernetes) {
  const std::string old = text({object_of("autoscaling/v2beta2", "HorizontalPodAutoscaler", "", "a")});
  EXPECT_THAT(codes(checked(old, {.version = {25}}).findings), ElementsAre("deprecated-api"));
  EXPECT_THAT(codes(checked(old, {.version = {26}}).findings), ElementsAre("removed-api"));

  const std::string young =
      text({object_of("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "", "a")});
  EXPECT_THAT(checked(young, {.version = {29}}).findings.at(0).help, HasSubstr("require Kubernetes 1.30"));
  EXPECT_THAT(checked(young, {.version = {30}}).findings, IsEmpty());
  EXPECT_THAT(codes(checked(young, {.version = {99}}).findings), ElementsAre("newer-kube-version"));
}

TEST(Check, ListsWhatAReleaseHasBegunToNeed) {
  const Object certificate = object_of("cert-manager.io/v1", "Certificate", "", "a");
  const Object widget = instance("Widget", "", "a");
  const Object policy = object_of("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "", "a");
  const CheckReport report =
      examine({read(text({certificate, widget, policy, config_map("shop", "a")}))},
              {.groups = {"cert-manager.io", "example.com"}}, Objects{certificate, crd("Widget"), widget});
  std::vector<std::string> fresh;
  for (const Need& need : report.needs) {
    if (need.is_new) fresh.push_back(need.name);
  }
  EXPECT_THAT(fresh, ElementsAre("1.30", "Widget.example.com/v1", "Namespace shop"));
  EXPECT_EQ(report.needs.size(), 4);
  EXPECT_EQ(report.count(Severity::Note), 3);
  EXPECT_TRUE(report.passed());
}

TEST(Check, KnowsWhatRelease36Adds) {
  namespace widgets = test::widgets;
  const Object definition = make_object(widgets::crd({{.fields = "size: {type: integer, format: int32}"}}));
  const std::string wide = text({definition, make_object(widgets::widget("a", "{size: 2147483648}"))});
  EXPECT_THAT(codes(checked(wide, {.version = {36}}).findings), testing::Contains("invalid-instance"));
  EXPECT_TRUE(checked(wide, {.version = {35}}).passed());

  const Object policy =
      with(object_of("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", "", "a"),
           "spec.matchConstraints.resourceRules",
           JsonArray(1, widgets::yaml("{apiGroups: [example.test], resources: [widgets]}")));
  EXPECT_THAT(checked(text({policy}), {.version = {35}}).findings.at(0).help,
              HasSubstr("require Kubernetes 1.36"));
  Json strict = definition.body;
  make_at(make_at(strict, "spec.versions").at(0), "schema.openAPIV3Schema.properties.spec.required") =
      JsonArray{"size"};
  const Object empty = make_object(widgets::widget("a", "{}"));
  EXPECT_FALSE(checked(text({make_object(strict), empty}), {}).passed());
  EXPECT_TRUE(checked(text({make_object(strict), empty, policy}), {}).passed());
}

TEST(Check, FindsANumberThatABuiltInFieldCannotHold) {
  const Object web = with(deployment("default", "web"), "spec.replicas", 4'294'967'297);
  EXPECT_THAT(codes(checked(text({web}), {}).findings), testing::Contains("invalid-object"));
}

}  // namespace
}  // namespace keelson::check
