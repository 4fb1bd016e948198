#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

// Manifests that several suites use. The harness fills in $NS and $GROUP.
namespace keelson::e2e {

// A namespaced CRD with one version, v1. `schema` is the rest of its openAPIV3Schema, after the type.
inline std::string plain_crd(std::string_view kind, std::string_view schema = "") {
  return format(R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}s.$GROUP}}
spec:
  group: $GROUP
  scope: Namespaced
  names:
    kind: {0}
    plural: {1}s
  versions:
  - name: v1
    served: true
    storage: true
    schema: {{openAPIV3Schema: {{type: object, {2}}}}}
)",
                kind, lowercase(kind), schema);
}

// Likewise, with a spec that has these properties.
inline std::string crd_with_spec(std::string_view kind, std::string_view properties) {
  return plain_crd(kind, format("properties: {{spec: {{type: object, properties: {{{}}}}}}}", properties));
}

// It refuses Widgets while its backend is down, and labels those that it sees. If `secret` is given, its Pods
// cannot start without that.
inline std::string widget_webhook(std::string_view secret = "") {
  return format(R"(apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{name: $NS}}
webhooks:
- name: hook.$GROUP
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {{service: {{namespace: $NS, name: hook}}}}
  rules: [{{apiGroups: [$GROUP], apiVersions: [v1], operations: [CREATE], resources: [widgets]}}]
---
apiVersion: v1
kind: Service
metadata: {{name: hook}}
spec: {{selector: {{app: hook}}, ports: [{{port: 443}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: hook}}
spec:
  selector: {{matchLabels: {{app: hook}}}}
  template:
    metadata:
      labels: {{app: hook}}
      annotations: {{sandbox.keelson.dev/strict-mounts: "true", sandbox.keelson.dev/webhook-label: seen=yes}}
    spec:
      containers: [{{name: main, image: "example.com/hook:1"}}]
      volumes: [{}]
)",
                secret.empty() ? "" : format("{{name: tls, secret: {{secretName: {}}}}}", secret));
}

}  // namespace keelson::e2e
