#include "check/waits.hpp"

#include <array>

#include "base/text.hpp"
#include "graph/references.hpp"
#include "manifest/namespaces.hpp"

namespace keelson::check {
namespace {

struct ReadyCondition {
  KnownKind kind;
  std::string_view type;
};

constexpr std::array kReadyConditions{
    ReadyCondition{kinds::kCrd, "Established"},
    ReadyCondition{kinds::kApiService, "Available"},
    ReadyCondition{kinds::kJob, "Complete"},
    ReadyCondition{kinds::kCertificate, "Ready"},
    ReadyCondition{{"cert-manager.io", "Issuer"}, "Ready"},
    ReadyCondition{{"cert-manager.io", "ClusterIssuer"}, "Ready"},
};

KubectlVerb wait_until(std::string_view what) { return {"wait", format("--for={}", what)}; }

// If all its Pods may be unavailable, it is Available with none.
bool is_available_without_pods(const Json& deployment) {
  const Json& most = at(deployment, "spec.strategy.rollingUpdate.maxUnavailable");
  return text_at(most) == "100%" || integer_at(most) >= integer_at(deployment, "spec.replicas").value_or(1);
}

}  // namespace

std::optional<KubectlVerb> wait_for_ready(const Object& object) {
  const ObjectKey& key = object.key;
  for (const ReadyCondition& known : kReadyConditions) {
    if (known.kind == key) return wait_until(format("condition={}", known.type));
  }
  KubectlVerb rollout{"rollout", "status"};
  if (key == kinds::kDeployment) {
    return is_available_without_pods(object.body) ? rollout : wait_until("condition=Available");
  }
  if (key == kinds::kPod) {
    const auto policy = text_at(object.body, "spec.restartPolicy");
    return wait_until(policy.empty() || policy == "Always" ? "condition=Ready"
                                                           : "jsonpath={.status.phase}=Succeeded");
  }
  if (key != kinds::kStatefulSet && key != kinds::kDaemonSet) return std::nullopt;
  if (text_at(object.body, "spec.updateStrategy.type") != "OnDelete") return rollout;
  return wait_until(key == kinds::kDaemonSet ? "jsonpath={.status.numberAvailable}"
                                             : "jsonpath={.status.readyReplicas}");
}

std::optional<KubectlVerb> wait_for_injected_ca(const Object& configuration) {
  const JsonArray& webhooks = items_at(configuration.body, "webhooks");
  for (std::size_t i = 0; i < webhooks.size(); ++i) {
    const Json& client = at(webhooks[i], "clientConfig");
    if (text_at(webhooks[i], "failurePolicy") == "Ignore" && graph::called_service(client) &&
        text_at(client, "caBundle").empty()) {
      return wait_until(format("jsonpath={{.webhooks[{}].clientConfig.caBundle}}", i));
    }
  }
  return std::nullopt;
}

std::optional<graph::ObjectId> namespace_that_makes_account(const graph::Bundle& bundle, const Object& pod) {
  if (pod.key != kinds::kPod) return std::nullopt;
  const ObjectKey account = graph::account_of(pod);
  const ObjectKey ns = kinds::kNamespace.key("", pod.key.ns);
  if (account.name != "default" || bundle.find(account) || is_immortal_namespace(ns)) return std::nullopt;
  return bundle.find(ns);
}

}  // namespace keelson::check
