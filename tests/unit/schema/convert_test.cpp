#include "schema/convert.hpp"

#include <array>

#include "base/text.hpp"
#include "bundle_text.hpp"

namespace keelson::schema::bundle_text {
namespace {

Manifests conversion_of(std::string_view api_version, std::string_view kind, std::string_view rest) {
  return convert_all(
      objects_in(format("apiVersion: {}\nkind: {}\nmetadata: {{name: a}}\n{}", api_version, kind, rest)));
}

TEST(Convert, ObjectsKeepTheirOldBehaviour) {
  struct Case {
    std::string_view from, kind, spec, to, expected;
  };
  const std::vector<Case> cases{
      {"extensions/v1beta1", "Deployment", "{rollbackTo: {}, template: {metadata: {labels: {a: b}}}}",
       "apps/v1",
       R"({template: {metadata: {labels: {a: b}}}, selector: {matchLabels: {a: b}},
           revisionHistoryLimit: 2147483647, progressDeadlineSeconds: 2147483647,
           strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1, maxSurge: 1}}})"},
      {"apps/v1beta1", "Deployment", "{selector: {}}", "apps/v1", "{selector: {}, revisionHistoryLimit: 2}"},
      {"extensions/v1beta1", "DaemonSet", "{selector: {}, templateGeneration: 1}", "apps/v1",
       "{selector: {}, updateStrategy: {type: OnDelete}}"},
      {"apps/v1beta1", "StatefulSet", "{selector: {}}", "apps/v1",
       "{selector: {}, updateStrategy: {type: OnDelete}}"},
      {"apps/v1beta2", "StatefulSet", "{selector: {}}", "apps/v1", "{selector: {}}"},
      {"extensions/v1beta1", "Ingress",
       R"({backend: {serviceName: a, servicePort: 80},
           rules: [{http: {paths: [{backend: {serviceName: b, servicePort: web}}]}}]})",
       "networking.k8s.io/v1",
       R"({defaultBackend: {service: {name: a, port: {number: 80}}}, rules: [{http: {paths: [
           {pathType: ImplementationSpecific, backend: {service: {name: b, port: {name: web}}}}]}}]})"},
      {"policy/v1beta1", "PodDisruptionBudget", "{selector: {matchLabels: {}}}", "policy/v1", "{}"},
      {"policy/v1beta1", "PodDisruptionBudget", "{selector: {matchLabels: {a: b}}}", "policy/v1",
       "{selector: {matchLabels: {a: b}}}"},
      {"autoscaling/v2beta1", "HorizontalPodAutoscaler",
       R"({scaleTargetRef: {apiVersion: extensions/v1beta1}, metrics: [
           {resource: {name: cpu, targetAverageUtilization: 50}},
           {pods: {metricName: m, targetAverageValue: 1k}},
           {object: {target: {name: o}, metricName: m, targetValue: 2}}]})",
       "autoscaling/v2",
       R"({scaleTargetRef: {apiVersion: apps/v1}, metrics: [
           {resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}},
           {pods: {metric: {name: m}, target: {type: AverageValue, averageValue: 1k}}},
           {object: {describedObject: {name: o}, metric: {name: m}, target: {type: Value, value: 2}}}]})"},
      {"flowcontrol.apiserver.k8s.io/v1beta2", "PriorityLevelConfiguration",
       "{limited: {assuredConcurrencyShares: 5}}", "flowcontrol.apiserver.k8s.io/v1",
       "{limited: {nominalConcurrencyShares: 5}}"},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(test.kind);
    const Manifests result = conversion_of(test.from, test.kind, format("spec: {}", test.spec));
    const Object& object = result.objects.at(0);
    EXPECT_EQ(object.api_version(), test.to);
    EXPECT_EQ(text_at(object.body, "apiVersion"), test.to);
    expect_value(at(object.body, "spec"), test.expected);
    EXPECT_EQ(result.diagnostics.at(0).severity, Severity::Warning);
  }
}

TEST(Convert, WebhooksStillFailOpen) {
  const Manifests result =
      conversion_of("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration",
                    "webhooks: [{name: a.b.c}, {name: a.b.c, failurePolicy: Fail, sideEffects: None}]");
  expect_value(at(result.objects.at(0).body, "webhooks"), R"(
- {name: a.b.c, failurePolicy: Ignore, sideEffects: NoneOnDryRun,
   <<: &old {matchPolicy: Exact, timeoutSeconds: 30, admissionReviewVersions: [v1beta1]}}
- {name: 2.a.b.c, failurePolicy: Fail, sideEffects: None, <<: *old})");
  EXPECT_EQ(result.diagnostics.at(0).notes.size(), 2U);
}

TEST(Convert, WhatHasNoFaithfulFormIsRefusedWithItsRelease) {
  const std::vector<std::array<std::string_view, 4>> cases{
      {"policy/v1beta1", "PodSecurityPolicy", "", "1.25"},
      {"extensions/v1beta1", "Deployment", "spec: {}", "1.16"},
      {"certificates.k8s.io/v1beta1", "CertificateSigningRequest", "spec: {}", "1.22"},
      {"discovery.k8s.io/v1beta1", "EndpointSlice", "endpoints: [{topology: {rack: a}}]", "1.25"},
  };
  for (const auto& [api_version, kind, rest, release] : cases) {
    const Manifests result = conversion_of(api_version, kind, rest);
    EXPECT_EQ(result.objects.at(0).api_version(), api_version);
    EXPECT_EQ(result.diagnostics.at(0).severity, Severity::Error);
    EXPECT_TRUE(contains(result.diagnostics.at(0).message, release)) << kind;
  }
}

TEST(Convert, CurrentVersionsAndLookalikesAreLeftAlone) {
  EXPECT_TRUE(conversion_of("batch/v1", "CronJob", "").diagnostics.empty());
  EXPECT_TRUE(conversion_of("example.com/v1beta1", "CronJob", "").diagnostics.empty());
  EXPECT_TRUE(conversion_of("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", "")
                  .diagnostics.empty());
}

Json converted_definition(std::string_view spec) {
  return conversion_of("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", format("spec: {}", spec))
      .objects.at(0)
      .body;
}

TEST(Convert, ACrdsSettingsMoveIntoItsVersions) {
  const Json crd = converted_definition(R"({group: a.k8s.io, version: v1, versions: [{name: v1}, {name: v2}],
    subresources: {status: {}}, additionalPrinterColumns: [{JSONPath: .a}],
    conversion: {strategy: Webhook, webhookClientConfig: {url: u}}})");
  expect_value(at(crd, "spec"), R"(
group: a.k8s.io
scope: Namespaced
conversion: {strategy: Webhook, webhook: {clientConfig: {url: u}, conversionReviewVersions: [v1beta1]}}
versions:
- &first
  name: v1
  subresources: {status: {}}
  additionalPrinterColumns: [{jsonPath: .a}]
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- {<<: *first, name: v2})");
  EXPECT_TRUE(annotation(crd, "api-approved.kubernetes.io").starts_with("unapproved"));
}

TEST(Convert, AnySchemaBecomesStructuralAndPrunesNothing) {
  const std::string keep = "x-kubernetes-preserve-unknown-fields: true";
  const std::string any = keep + ", nullable: true";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{type: string, unheardOf: 1}", "{type: string}"},
      {"{type: array}", "{type: array, items: {" + any + "}}"},
      {"{properties: {b: {type: object}}}", "{" + any + ", properties: {b: {type: object, " + keep + "}}}"},
      {"{type: object, additionalProperties: true}", "{type: object, " + keep + "}"},
      {"{oneOf: [{type: string}, {type: integer}]}", "{x-kubernetes-int-or-string: true}"},
      {"{oneOf: [{type: string}, {type: object}]}", "{" + any + "}"},
      {"{type: object, anyOf: [{type: object, description: d, properties: {b: {minimum: 1}}}]}",
       "{type: object, " + keep + ", properties: {b: {" + any +
           "}}, anyOf: [{properties: {b: {minimum: 1}}}]}"},
  };
  for (const auto& [before, after] : cases) {
    const Json crd = converted_definition(
        "{version: v1, validation: {openAPIV3Schema: {properties: {a: " + before + "}}}}");
    expect_value(at(items_at(crd, "spec.versions").at(0), "schema.openAPIV3Schema.properties.a"), after);
  }
}

TEST(Convert, ACrdThatPrunedStillPrunes) {
  const Json crd = converted_definition(
      "{version: v1, preserveUnknownFields: false, validation: {openAPIV3Schema: {type: object}}}");
  expect_value(at(crd, "spec.versions"),
               "[{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]");
}

}  // namespace
}  // namespace keelson::schema::bundle_text
